"""Defines `Concept`, which every glossary format is parsed into, and the parsers' messages."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_pipeline.support.errors import InputError

logger = logging.getLogger(__name__)

LINES_NAMED = 10

UNKNOWN_STATUS = "has a status that is not known, so its target counts as allowed"
UNKNOWN_PART_OF_SPEECH = "has a part of speech that is not known, so it is ignored"


class Concept(NamedTuple):
    """One row or entry: any of `sources` translates as any of `targets`, never as `avoid`.

    Without `sources`, its `avoid` holds in every sentence.
    """

    sources: Sequence[str]
    targets: Sequence[str]
    avoid: Sequence[str]
    inflect: bool
    place: str
    is_preferred: bool = False
    """Its targets rank above those of other concepts with the same source."""
    is_admitted: bool = False
    """Its targets are allowed, but rank below those of other concepts with the same source."""
    parts_of_speech: tuple[str, ...] = ()
    case_sensitive: bool | None = None
    skip_reason: str = "the term or its translation is empty"
    """What the warning says if it is not complete."""

    @property
    def is_complete(self) -> bool:
        return bool(self.avoid or (self.sources and self.targets))


def untranslated(concept: Concept) -> list[Concept]:
    """A do-not-translate concept: each source is its own target, in that one form.

    A translation that is given all the same is used, as tools also mark locked terms read-only.
    """
    if not concept.sources or not set(concept.targets) <= set(concept.sources):
        return [concept]
    return [concept._replace(sources=[s], targets=[s], inflect=False) for s in concept.sources]


def without_global_bans(concept: Concept) -> Concept:
    """For a concept with a term in a third language: its bans are about that term alone."""
    if concept.sources or not concept.avoid:
        return concept
    reason = "its ban has a term in another language but no source term; add one"
    return concept._replace(avoid=(), skip_reason=reason)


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
