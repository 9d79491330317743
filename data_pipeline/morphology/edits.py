"""Edits to a translation. Each offers several wordings, among which a model chooses."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_pipeline.morphology.words import Span

MOST_OPTIONS = 600
"""The most options in one slot. Only a phrase of three or more inflecting words has more."""


class Site(NamedTuple):
    """The span of a translation where a term is or should go, and facts about its source.

    An empty span is an insertion point.
    """

    span: Span
    is_plural: bool = False
    """The source has the term in the plural."""
    compound: Span | None = None
    """If the source term is part of a compound, the span that translates the whole compound."""
    is_fixed: bool = False
    """The term must stay as it is typed."""
    is_uncountable: bool = False
    """The source is a noun such as `information`, whose translation may be in either number."""
    is_singular: bool = False
    """The source is singular, and does not modify another noun as in `customer list`."""
    is_label: bool = False
    """The source has a capital inside its sentence, as the name of a button does."""
    is_post_edit: bool = False
    """The text is someone's finished translation, whose number and hyphens are to be kept."""


class Edit(NamedTuple):
    """A span of text, and the options that may replace it."""

    span: Span
    options: tuple[str, ...]

    def overlaps(self, other: "Edit") -> bool:
        return self.span[0] < other.span[1] and other.span[0] < self.span[1]

    def widened(self, span: Span, text: str) -> "Edit":
        """The same edit over a larger span: the added text becomes part of every option."""
        before, after = text[span[0] : self.span[0]], text[self.span[1] : span[1]]
        return Edit(span, tuple(before + option + after for option in self.options))


def distinct(options: Iterable[str]) -> tuple[str, ...]:
    """The options without duplicates, in order, and at most `MOST_OPTIONS` of them."""
    return tuple(itertools.islice(dict.fromkeys(options), MOST_OPTIONS))


def combinations(parts: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Each way to take one option of every part, joined."""
    return distinct(map("".join, itertools.islice(itertools.product(*parts), MOST_OPTIONS)))


def either(edits: Sequence[Edit], text: str) -> Edit:
    """Merges alternative edits into one edit that offers the options of all."""
    span = min(edit.span[0] for edit in edits), max(edit.span[1] for edit in edits)
    rounds = itertools.zip_longest(*(edit.widened(span, text).options for edit in edits))
    return Edit(span, distinct(o for row in rounds for o in row if o is not None))


def slots_of(text: str, edits: Iterable[Edit]) -> list[tuple[str, ...]]:
    """The edited text as a list of slots, each a tuple of options. Edits must not overlap.

    One option from each slot, joined by spaces, makes a sentence. `a big dog` with an edit of `dog`
    gives `[("a",), ("big",), ("cat", "cats")]`.
    """
    slots: list[list[Sequence[str]]] = [[]]

    def keep(stretch: str) -> None:
        first, *others = stretch.split(" ")
        slots[-1].append([first])
        slots.extend([[word]] for word in others)

    done = 0
    for (start, end), options in sorted(edits, key=lambda edit: edit.span):
        keep(text[done:start])
        slots[-1].append(options)
        done = end
    keep(text[done:])
    tidy = (distinct(" ".join(option.split()) for option in combinations(parts)) for parts in slots)
    return [slot for slot in tidy if any(slot)]
