"""Works out which columns of a table hold the source terms, the targets and their statuses."""

from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import same_language
from data_pipeline.terminology.glossary.concepts import wrong_languages
from data_pipeline.terminology.glossary.labels import read_heading

SIDES = ("source", "target")


class Columns(NamedTuple):
    """The indices of a glossary table's columns, grouped by what they hold."""

    source: Sequence[int]
    target: Sequence[int]
    status: Sequence[int] = ()
    avoid: Sequence[int] = ()
    inflect: Sequence[int] = ()
    notes: Sequence[int] = ()
    """Columns without a heading. A cell in one is used only if its whole text is a status."""


def columns_named(cells: Sequence[str], pair: tuple[str, str]) -> Columns | None:
    """The columns that a header row names. None if it lacks a source or a target column."""
    headings = [read_heading(cell, pair) for cell in cells]
    tags = [tag for tag, _ in headings if tag]
    found: dict[str, list[int]] = {}
    for side, language in zip(SIDES, pair, strict=True):
        wanted = same_language(tags, language)
        found[side] = [
            i for i, (tag, role) in enumerate(headings) if tag in wanted and role in (None, *SIDES)
        ] or [i for i, heading in enumerate(headings) if heading == (None, side)]
    if not all(found.values()):
        return None

    term_columns = [
        i for i, (tag, role) in enumerate(headings) if role in SIDES or (tag and not role)
    ]
    for kind in ("status", "avoid", "inflect"):
        about_target = [
            i
            for i, (tag, role) in enumerate(headings)
            if role == kind and (not tag or same_language([tag], pair[1]))
        ]
        # If every language has such a column, each belongs to the terms on its left.
        found[kind] = [
            i
            for i in about_target
            if len(about_target) == 1
            or max((t for t in term_columns if t < i), default=-1) in found["target"]
        ] or about_target
    return Columns(**found)


def columns_by_position(
    rows: Sequence[Sequence[str]], pair: tuple[str, str], place: str
) -> Columns:
    """For a table without a header: the first two columns with words are source and target.

    `place` is the location of the first row, for error messages.
    """
    headings = [read_heading(cell, pair) for cell in rows[0]]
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
    source, target = worded[:2] if len(worded) > 1 else (0, 1)
    return Columns([source], [target], notes=range(target + 1, target + 10))
