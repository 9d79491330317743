"""Reads the cells of a table's rows as concepts."""

import collections
import logging
import re
from collections.abc import Sequence

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.columns import Columns
from data_pipeline.terminology.glossary.concepts import (
    UNKNOWN_PART_OF_SPEECH,
    UNKNOWN_STATUS,
    Concept,
    untranslated,
    warn_about,
    without_global_bans,
)
from data_pipeline.terminology.glossary.labels import (
    case_sensitivity,
    flag_meaning,
    parts_of_speech_in,
    value_meaning,
)

logger = logging.getLogger(__name__)

_NO_TRANSLATION = re.compile(r"[-–—?]+|n/a|tbd|todo|#(n/a|ref!|value!|name\?)", re.IGNORECASE)
_WILDCARD = re.compile(r"\*|(?<=\w)\|")
_NOTHING_TO_BAN = "its ban has no translation; put the word to ban in the target column"
_FLAG_COLUMNS = ("case_sensitive", "translatable", "untranslatable", "preferred")
_OF_SOURCE = {"untranslatable", "case_sensitive", "case_insensitive"}


def read_concepts(rows: Sequence[tuple[str, list[str]]], columns: Columns) -> list[Concept]:
    """The concepts of the rows, each of which comes with its place for messages."""
    if columns.status:
        unknown = [at for at, cells in rows if None in _statuses(_cells(cells, columns.status))]
        warn_about(unknown, UNKNOWN_STATUS)
    if indices := columns.part_of_speech:
        unknown = [at for at, row in rows if not all(map(parts_of_speech_in, _cells(row, indices)))]
        warn_about(unknown, UNKNOWN_PART_OF_SPEECH)
    if columns.wildcards:
        rows = _without_wildcards(rows, columns.wildcards)
    rows_by_id = collections.defaultdict(list)
    for index, (place, cells) in enumerate(rows):
        rows_by_id["".join(_cells(cells, columns.concept_id)) or index].append((place, cells))
    groups, concepts = columns.by_target(), list[Concept]()
    for related in rows_by_id.values():
        found = [
            concept
            for place, cells in related
            for group in _filled(groups, cells)
            for concept in _concepts(cells, group, place)
        ]
        if len(related) > 1:
            found = _with_shared_sources(found)
        # A column `No` is read as Norwegian, but its numbers are not terms.
        others = "".join(text for _, row in related for text in _cells(row, columns.other_terms))
        concepts += map(without_global_bans, found) if any(map(str.isalpha, others)) else found
    return concepts


def is_translation(cell: str, sources: Sequence[str]) -> bool:
    """Whether a target cell is more than a mark for a missing translation, such as `TBD`."""
    return cell in sources or not _NO_TRANSLATION.fullmatch(cell)


def _without_wildcards(
    rows: Sequence[tuple[str, list[str]]], terms: Sequence[int]
) -> list[tuple[str, list[str]]]:
    plain = [
        (
            at,
            [_WILDCARD.sub("", cell).strip() if i in terms else cell for i, cell in enumerate(row)],
        )
        for at, row in rows
    ]
    warn_about(
        [old[0] for old, new in zip(rows, plain, strict=True) if old != new],
        "the wildcards * and | are left out; check that whole words remain",
    )
    return plain


def _filled(groups: list[Columns], cells: list[str]) -> list[Columns]:
    """The groups of columns in which the row has a target, or else the first."""
    return [group for group in groups if _cells(cells, group.target)] or groups[:1]


def _with_shared_sources(concepts: list[Concept]) -> list[Concept]:
    """Joins the rows of one concept: each row's targets and bans hold for every row's source."""
    with_source = [concept for concept in concepts if concept.sources]
    with_target = [concept for concept in concepts if concept.targets or concept.avoid]
    if not (with_source and with_target):
        return concepts
    return [
        target._replace(
            sources=source.sources,
            parts_of_speech=target.parts_of_speech or source.parts_of_speech,
            case_sensitive=source.case_sensitive,
        )
        for source in {tuple(concept.sources): concept for concept in with_source}.values()
        for target in with_target
        # A term that is not translated stands only for itself.
        if target.inflect or target.sources != target.targets or target.sources == source.sources
    ]


def _cells(cells: list[str], indices: Sequence[int]) -> list[str]:
    return [cells[index] for index in indices if index < len(cells) and cells[index]]


def _statuses(cells: list[str]) -> set[str | None]:
    words = (word for cell in cells for word in re.split("[,;]", cell) if word.strip())
    return {value_meaning(word) for word in words if not parts_of_speech_in(word)}


def _concepts(cells: list[str], columns: Columns, place: str) -> list[Concept]:
    sources, targets = _cells(cells, columns.source), _cells(cells, columns.target)
    is_plain = len(cells) == len(sources) + len(targets)
    targets = [cell for cell in targets if is_translation(cell, sources)]
    if is_plain:  # A fast path for nearly every row of a large dictionary.
        return [Concept(sources, targets, (), True, place)]
    meanings, inflect = _meanings(cells, columns, place), _cells(cells, columns.inflect)
    if unclear := [cell for cell in inflect if value_meaning(cell) not in ("yes", "no", "fixed")]:
        raise InputError(
            f"{place}: '{unclear[0]}' does not say whether to inflect; write yes or no"
        )
    inflects = "fixed" not in meanings and all(value_meaning(cell) == "yes" for cell in inflect)
    # An "avoid" cell either says yes, which bans the row's target, or lists other words to ban.
    avoid = _cells(cells, columns.avoid)
    listed = [
        cell
        for cell in avoid
        if value_meaning(cell) not in ("yes", "no") and not _NO_TRANSLATION.fullmatch(cell)
    ]
    bans = [text for cell in listed for text in re.split(r" ?[,;] ?| [/|] ", cell) if text]
    if is_ban := "banned" in meanings or "yes" in map(value_meaning, avoid):
        targets, bans = [], targets + bans
    labels = _cells(cells, [*columns.part_of_speech, *columns.notes, *columns.status])
    concept = Concept(
        sources,
        targets,
        bans,
        inflects,
        place,
        is_preferred="preferred" in meanings,
        is_admitted="admitted" in meanings,
        parts_of_speech=next(filter(None, map(parts_of_speech_in, labels)), ()),
        case_sensitive=case_sensitivity(meanings),
    )
    if is_ban and not bans:
        concept = concept._replace(skip_reason=_NOTHING_TO_BAN)
    return untranslated(concept) if "untranslatable" in meanings else [concept]


def _meanings(cells: list[str], columns: Columns, place: str) -> set[str | None]:
    """All that a row's statuses, notes and yes-or-no cells say."""
    meanings = _statuses(_cells(cells, columns.status))
    if columns.source_status:
        meanings -= {"case_sensitive", "case_insensitive"}
        meanings |= _statuses(_cells(cells, columns.source_status)) & _OF_SOURCE
    for note in _cells(cells, columns.notes):
        if None not in (noted := _statuses([note])):
            meanings |= noted
    meanings |= {*map(value_meaning, _cells(cells, columns.comment))} & _OF_SOURCE
    for role in _FLAG_COLUMNS:
        for cell in _cells(cells, getattr(columns, role)):
            meaning = flag_meaning(role, cell) or value_meaning(cell)
            if meaning is None and not _NO_TRANSLATION.fullmatch(cell):
                logger.warning("%s: '%s' is ignored; write yes or no in that column", place, cell)
            meanings.add(meaning)
    return meanings
