"""Reads the cells of a table's rows as concepts."""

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
)
from data_pipeline.terminology.glossary.labels import (
    case_sensitivity,
    flag_meaning,
    parts_of_speech_in,
    value_meaning,
)

logger = logging.getLogger(__name__)

_NO_TRANSLATION = re.compile(r"[-–—?]+|n/a|tbd|todo|#(n/a|ref!|value!|name\?)", re.IGNORECASE)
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
    groups, concepts = columns.by_target(), []
    for place, cells in rows:
        filled = [group for group in groups[1:] if _cells(cells, group.target)]
        for group in (
            filled if filled and not _cells(cells, groups[0].target) else [groups[0], *filled]
        ):
            concepts += _concepts(cells, group, place)
    return concepts


def _cells(cells: list[str], indices: Sequence[int]) -> list[str]:
    return [cells[index] for index in indices if index < len(cells) and cells[index]]


def _statuses(cells: list[str]) -> set[str | None]:
    words = (word for cell in cells for word in re.split("[,;]", cell) if word.strip())
    return {value_meaning(word) for word in words if not parts_of_speech_in(word)}


def _concepts(cells: list[str], columns: Columns, place: str) -> list[Concept]:
    sources, targets = _cells(cells, columns.source), _cells(cells, columns.target)
    is_plain = len(cells) == len(sources) + len(targets)
    targets = [cell for cell in targets if cell in sources or not _NO_TRANSLATION.fullmatch(cell)]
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
    if "banned" in meanings or "yes" in map(value_meaning, avoid):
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
