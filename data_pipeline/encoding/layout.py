"""Builds the encoder's input for one sentence, by the templates of `integrations.py`.

    suffix     Price rises .  <sep>  obec  <c>   plán  ovat  </s>
    positions  0     1     2  1024   1025  1026  1027  1028  1029    (unshifted: 3, 4, ...)
    roles      0     0     0  1      1     1     1     1     1

    prefix     obec  <c>  plán  ovat  <sep>  Price  rises  .  </s>
    roles      1     1    1     1     1      0      0      0  0

    factors    Price  cena  rises  růst  <or>  stoupat  .  </s>
    roles      2      1     2      1     1     1        0  0

`<or>` joins alternatives in any layout. Without terms, `</s>` simply follows the text.
For training, `stream/attach.py` fills in the same templates for a whole shard at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from data_pipeline.encoding.integrations import (
    INTEGRATIONS,
    SOURCE,
    TARGET,
    TERMS,
    Integration,
    literal_pieces,
)
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.words import clean, split_words

POSITION_SHIFT = 1024
TEXT_ROLE, TERM_ROLE, SOURCE_TERM_ROLE = ROLES = range(3)
MAX_ALTERNATIVES_READ = 3
"""The most alternatives that a term has in training."""


_Labelled = list[tuple[int, int]]
"""Pieces, each with its role."""


@dataclass(frozen=True)
class Layout:
    """The way in which one model reads its terms."""

    integration: str = "suffix"
    """A name in `INTEGRATIONS`."""
    shift: bool = True
    """Whatever follows the text starts at `POSITION_SHIFT`."""
    alternatives: bool = False
    """The model has learned to read `<or>`."""
    stored: Integration | None = None
    """The templates from a model folder, if they are not what `INTEGRATIONS` has by that name."""

    @property
    def templates(self) -> Integration:
        return self.stored or INTEGRATIONS[self.integration]


class InputTerm(NamedTuple):
    """A term as the model reads it."""

    spellings: tuple[str, ...]
    """Its alternatives, each in the form that the model expects."""
    source_words: range | None = None
    """The indices of its words in the sentence, for an integration that `needs_sources`."""


class EncoderInput(NamedTuple):
    """One sentence's pieces, with the position and the role of each."""

    pieces: list[int]
    positions: list[int]
    roles: list[int]


def lay_out(
    vocabulary: Vocabulary, source: str, terms: Sequence[str | InputTerm], layout: Layout = Layout()
) -> EncoderInput:
    """The encoder's input for a sentence and its terms. A plain string is a term's spelling."""
    templates = layout.templates
    words = [vocabulary.encode(source)]
    if templates.needs_sources:
        spaced = ((word.text, word.spaced) for word in split_words(clean(source)))
        words = vocabulary.encode_source_words(spaced)

    def fill(template: str, fields: Mapping[str, _Labelled]) -> _Labelled:
        parts = (
            fields[item] if item in fields else _labelled(literal_pieces(item, vocabulary))
            for item in template.split()
        )
        return list(chain(*parts))

    text, entries = [_labelled(word, TEXT_ROLE) for word in words], []
    for term in (InputTerm((term,)) if isinstance(term, str) else term for term in terms):
        indices = list(term.source_words or ()) if templates.needs_sources else []
        spellings = [_labelled(vocabulary.encode_phrase(spelling)) for spelling in term.spellings]
        fields = {
            SOURCE: [(piece, SOURCE_TERM_ROLE) for index in indices for piece in words[index]],
            TARGET: _joined(spellings, vocabulary.or_id),
        }
        entries.append(fill(templates.term, fields))
        for index in indices if templates.inline else ():
            text[index] = fill(templates.inline, fields) if index == indices[-1] else []
    listed = {TERMS: _joined(entries, vocabulary.between_terms_id)}
    before, after = (fill(t, listed) if terms else [] for t in (templates.before, templates.after))
    head = [*before, *_labelled(vocabulary.opening_ids, TEXT_ROLE), *chain(*text)]
    tail = [*after, (vocabulary.end_id, TERM_ROLE if after else TEXT_ROLE)]
    start = POSITION_SHIFT if after and layout.shift else len(head)
    pieces, roles = zip(*head, *tail, strict=True)
    return EncoderInput([*pieces], [*range(len(head)), *range(start, start + len(tail))], [*roles])


def _labelled(pieces: Sequence[int], role: int = TERM_ROLE) -> _Labelled:
    return [(piece, role) for piece in pieces]


def _joined(parts: Sequence[_Labelled], marker: int) -> _Labelled:
    return [pair for part in parts for pair in ((marker, TERM_ROLE), *part)][1:]
