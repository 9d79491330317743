"""Works out which columns of a table hold the source terms, the targets and their statuses."""

from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import base_language, same_language
from data_pipeline.terminology.glossary.concepts import wrong_languages
from data_pipeline.terminology.glossary.labels import (
    column_role,
    language_code,
    read_heading,
    value_meaning,
)

SIDES = ("source", "target")


class Columns(NamedTuple):
    """The indices of a glossary table's columns, grouped by what they hold."""

    source: Sequence[int]
    target: Sequence[int]
    status: Sequence[int] = ()
    avoid: Sequence[int] = ()
    inflect: Sequence[int] = ()
    notes: Sequence[int] = ()
    """Columns without a heading. A cell in one is used only if its whole text is a label."""
    part_of_speech: Sequence[int] = ()
    case_sensitive: Sequence[int] = ()
    translatable: Sequence[int] = ()
    untranslatable: Sequence[int] = ()
    preferred: Sequence[int] = ()
    comment: Sequence[int] = ()
    source_status: Sequence[int] = ()
    """The source term's own status, which bans nothing but may say how the term is matched."""
    concept_id: Sequence[int] = ()
    other_terms: Sequence[int] = ()
    """Terms that are neither sources nor in the target language."""
    wildcards: Sequence[int] = ()
    """Terms in memoQ's notation, in which `*` is any letters and `|` ends a stem."""

    def by_target(self) -> list["Columns"]:
        """One `Columns` for each target column, if each is followed by a status of its own."""
        kinds = ("status", "avoid", "preferred")

        def owner(column: int) -> int:
            return max((t for t in self.target if t < column), default=-1)

        owners = {owner(i) for kind in kinds for i in getattr(self, kind)}
        if len(self.target) < 2 or owners != set(self.target):
            return [self]
        return [
            self._replace(
                target=[target],
                **{kind: [i for i in getattr(self, kind) if owner(i) == target] for kind in kinds},
            )
            for target in self.target
        ]


def columns_named(
    cells: Sequence[str], pair: tuple[str, str], *, one_sided: bool = False
) -> Columns | None:
    """The columns that a header row names. None if it lacks a source or a target column.

    With `one_sided`, one of the two is enough, as in a list of bans or of names to keep.
    """
    headings = [read_heading(cell, pair) for cell in cells]
    tags = [tag for tag, _ in headings if tag]
    found: dict[str, list[int]] = {}
    for side, language in zip(SIDES, pair, strict=True):
        wanted = same_language(tags, language)
        found[side] = [
            i for i, (tag, role) in enumerate(headings) if tag in wanted and role in (None, *SIDES)
        ] or [i for i, heading in enumerate(headings) if heading == (None, side)]
    term_columns = [
        i for i, (tag, role) in enumerate(headings) if role in SIDES or (tag and not role)
    ]
    is_list = (
        one_sided
        and len(term_columns) == len(found["source"] + found["target"]) == 1
        and all(any(heading) for heading, cell in zip(headings, cells, strict=True) if cell)
        and any(
            role in ("status", "avoid", "translatable", "untranslatable") for _, role in headings
        )
    )
    if not (is_list or all(found.values())):
        return None

    def about(side: str, kind: str, *, or_any: bool = True) -> list[int]:
        language = pair[SIDES.index(side)]
        named = [
            i
            for i, (tag, role) in enumerate(headings)
            if role == kind and (not tag or same_language([tag], language))
        ]
        # If every language has such a column, each belongs to the terms on its left.
        owned = [
            i
            for i in named
            if headings[i].language
            or max((t for t in term_columns if t < i), default=-1) in found[side]
        ]
        return owned or (named if or_any else [])

    for kind in ("status", "avoid", "inflect", "preferred"):
        found[kind] = about("target", kind)
    for kind in ("case_sensitive", "translatable", "untranslatable"):
        found[kind] = about("source", kind) or about("target", kind)
    found["part_of_speech"] = about("source", "part_of_speech") + about("target", "part_of_speech")
    found["comment"] = [i for i, heading in enumerate(headings) if heading.role == "comment"]
    found["source_status"] = about("source", "status", or_any=False)
    terms = found["source"] + found["target"]
    # `ID` is also the code of Indonesian, so it is not in the table of labels.
    ids = [i for i, heading in enumerate(headings) if heading.role == "concept_id"]
    plain_ids = [i for i, cell in enumerate(cells) if cell.lower() == "id" and i not in terms]
    found["concept_id"] = (ids or plain_ids)[:1]
    found["other_terms"] = [
        i
        for i in term_columns
        if i not in (*terms, *plain_ids)
        and (tag := headings[i].language)
        and base_language(tag) != base_language(pair[1])
    ]
    found["wildcards"] = terms if "Term_Info" in cells else []
    return Columns(**found)


def language_columns(rows: Sequence[Sequence[str]], pair: tuple[str, str]) -> int | None:
    """The first of two columns that give each row's languages: 2 for `helmet,Helm,EN,DE`."""
    width = max(map(len, rows), default=0)
    for first in range(width - 1) if width > 3 else ():
        are_codes = [bool(languages_in(row[first : first + 2], pair)) for row in rows]
        # A header such as `id,note,en,cs` has codes too, but the rows below it do not.
        are_codes[0] &= not any(map(column_role, rows[0]))
        below = are_codes[are_codes.index(True) :] if True in are_codes else []
        if 2 * sum(below) > len(below) and 2 * len(below) >= len(rows):
            return first
    return None


def languages_in(cells: Sequence[str], pair: tuple[str, str]) -> list[str]:
    """The tags of two cells, if they are the codes of two languages."""
    tags = [tag for cell in cells if (tag := language_code(cell, pair))]
    return tags if len(set(tags)) == 2 else []


def columns_by_position(
    rows: Sequence[Sequence[str]], pair: tuple[str, str], place: str
) -> Columns:
    """For a table without a header: the first two columns with words are source and target.

    `place` is the location of the first row, for error messages.
    """
    # In `dog,pes,forbidden`, the last cell is a status, and `pes` is not the code of Persian.
    headings = [read_heading(cell, pair) for cell in rows[0] if not _is_status([cell])]
    languages = {tag for tag, _ in headings if tag}
    if len(languages) > 1 or (languages and any(role and not tag for tag, role in headings)):
        error = wrong_languages(place, pair, languages)
        raise InputError(
            f"{error}, or put the header {','.join(pair)} above this row if it is a term"
        )
    width = max(map(len, rows))
    worded = [
        i
        for i in range(width)
        if any(cell.strip("0123456789.") for row in rows for cell in row[i : i + 1])
    ]
    # In `Firefox,,do not translate`, the target column is empty and the next is a status.
    if len(worded) > 1 and worded[1] > 1 and all(_is_status(row[worded[1] :]) for row in rows):
        worded = [worded[1] - 2, worded[1] - 1]
    source, target = worded[:2] if len(worded) > 1 else (0, 1)
    return Columns([source], [target], notes=range(target + 1, target + 10))


def _is_status(cells: Sequence[str]) -> bool:
    return all(value_meaning(cell) in ("banned", "untranslatable") for cell in cells[:1])
