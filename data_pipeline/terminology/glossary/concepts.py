"""What every glossary format is read into."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_pipeline.errors import InputError


class Concept(NamedTuple):
    """One row or entry: any of `sources` translates as any of `targets`, never as `avoid`."""

    sources: Sequence[str]
    targets: Sequence[str]
    avoid: Sequence[str]
    inflect: bool
    place: str


def wrong_languages(place: object, pair: tuple[str, str], found: Iterable[str]) -> InputError:
    return InputError(
        f"{place}: has no entry with both {pair[0]} and {pair[1]}; its languages are "
        f"{', '.join(sorted(set(found))) or 'none'}; use a glossary for this pair"
    )
