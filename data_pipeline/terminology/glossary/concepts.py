"""Defines `Concept`, which every glossary format is parsed into, and the parsers' messages."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_pipeline.support.errors import InputError

logger = logging.getLogger(__name__)

LINES_NAMED = 10

UNKNOWN_STATUS = "has a status that is not known, so its target counts as allowed"


class Concept(NamedTuple):
    """One row or entry: any of `sources` translates as any of `targets`, never as `avoid`."""

    sources: Sequence[str]
    targets: Sequence[str]
    avoid: Sequence[str]
    inflect: bool
    place: str
    is_preferred: bool = False
    """Its targets rank above those of other concepts with the same source."""
    is_admitted: bool = False
    """Its targets are allowed, but rank below those of other concepts with the same source."""

    @property
    def is_complete(self) -> bool:
        return bool(self.sources and (self.targets or self.avoid))


def ranked(concept: Concept, preferred: Sequence[str]) -> list[Concept]:
    """Splits a concept into its preferred targets and the rest. If none is preferred, all are."""
    others = [target for target in concept.targets if target not in preferred]
    if not preferred or not others:
        return [concept._replace(is_preferred=True)]
    return [
        concept._replace(targets=preferred, is_preferred=True),
        concept._replace(targets=others),
    ]


def warn_about(places: Sequence[str], what: str) -> None:
    """Logs a single warning for all the `places` (`file:line`), if there are any."""
    if places:
        lines = ", ".join(place.rpartition(":")[2] for place in places[1:LINES_NAMED])
        others = f" (and {len(places) - 1} more: line {lines}{' …' * (len(places) > LINES_NAMED)})"
        logger.warning("%s: %s%s", places[0], what, others if lines else "")


def wrong_languages(place: object, pair: tuple[str, str], found: Iterable[str]) -> InputError:
    return InputError(
        f"{place}: has no entry with both {pair[0]} and {pair[1]}; its languages are "
        f"{', '.join(sorted(set(found))) or 'none'}; use a glossary for this pair"
    )
