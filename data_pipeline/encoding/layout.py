"""Where terms stand in the encoder's input.

    suffix     Price rises .  <sep>  obec  <c>   plán  ovat  </s>
    positions  0     1     2  1024   1025  1026  1027  1028  1029    (unshifted: 3, 4, ...)
    roles      0     0     0  1      1     1     1     1     1

    prefix     obec  <c>  plán  ovat  <sep>  Price  rises  .  </s>
    roles      1     1    1     1     1      0      0      0  0

    factors    Price  cena  rises  růst  <or>  stoupat  .  </s>
    roles      2      1     2      1     1     1        0  0

`<or>` joins alternatives in any layout. Without terms, `</s>` simply follows the text.
`stream/attach.py` builds the same layouts from TensorFlow ops.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.words import clean, split_words

INTEGRATIONS = ("suffix", "prefix", "factors")
POSITION_SHIFT = 1024
TEXT_ROLE, TERM_ROLE, SOURCE_TERM_ROLE = ROLES = range(3)
MAX_ALTERNATIVES_READ = 3
"""The most that a model meets in training."""


@dataclass(frozen=True)
class Layout:
    integration: str = "suffix"
    shift: bool = True
    """Only a suffix is ever shifted."""
    alternatives: bool = False
    """The model has learned to read `<or>`."""


class Hint(NamedTuple):
    """A term as the model reads it."""

    spellings: tuple[str, ...]
    source_words: range | None = None
    """Only factors need this."""


class EncoderInput(NamedTuple):
    pieces: list[int]
    positions: list[int]
    roles: list[int]


_Run = tuple[list[int], int]
"""Pieces that have one role."""


def lay_out(
    vocabulary: Vocabulary, source: str, terms: Sequence[str | Hint], layout: Layout = Layout()
) -> EncoderInput:
    hints = [Hint((term,)) if isinstance(term, str) else term for term in terms]
    spelled = [
        _joined(list(map(vocabulary.encode_phrase, hint.spellings)), vocabulary.or_id)
        for hint in hints
    ]
    text = vocabulary.opening_ids + vocabulary.encode(source)
    listed = _joined(spelled, vocabulary.between_terms_id)
    separator, end = [vocabulary.separator_id] * bool(hints), [vocabulary.end_id]
    if layout.integration == "factors":
        runs = [*_inline(vocabulary, source, hints, spelled), (end, TEXT_ROLE)]
    elif layout.integration == "prefix" or not hints:
        runs = [(listed + separator, TERM_ROLE), (text + end, TEXT_ROLE)]
    else:
        runs = [(text, TEXT_ROLE), (separator + listed + end, TERM_ROLE)]
    roles = [role for pieces, role in runs for _ in pieces]
    shift = POSITION_SHIFT - len(text) if layout.integration == "suffix" and layout.shift else 0
    return EncoderInput(
        pieces=[piece for pieces, _ in runs for piece in pieces],
        positions=[index + shift * (role == TERM_ROLE) for index, role in enumerate(roles)],
        roles=roles,
    )


def _joined(parts: Sequence[list[int]], marker: int) -> list[int]:
    return [piece for part in parts for piece in (marker, *part)][1:]


def _inline(
    vocabulary: Vocabulary, source: str, hints: Sequence[Hint], spelled: Sequence[list[int]]
) -> list[_Run]:
    places = [hint.source_words or range(0) for hint in hints]
    after = {place[-1]: pieces for place, pieces in zip(places, spelled, strict=True)}
    runs: list[_Run] = [(vocabulary.opening_ids, TEXT_ROLE)]
    words = ((word.text, word.spaced) for word in split_words(clean(source)))
    for index, pieces in enumerate(vocabulary.encode_source_words(words)):
        role = SOURCE_TERM_ROLE if any(index in place for place in places) else TEXT_ROLE
        runs += [(pieces, role), (after.get(index, []), TERM_ROLE)]
    return runs
