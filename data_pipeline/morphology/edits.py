"""Changes to a translation that leave the choice of wording to a model."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_pipeline.morphology.words import Span

MOST_OPTIONS = 600
"""For one slot. Only a phrase of three or more words that all inflect has more."""


class Site(NamedTuple):
    """Where a term stands in a translation, or is to stand. An empty span is a gap."""

    span: Span
    is_plural: bool = False
    """The source has the term in the plural."""
    compound: Span | None = None
    """The span with the words beside it that translate the rest of the source's compound."""
    is_fixed: bool = False
    """The term must stay as it is typed."""
    is_uncountable: bool = False
    """The source is a noun such as `information`, whose translation may be in either number."""
    is_singular: bool = False
    """The source is one thing, and does not describe another noun as in `customer list`."""
    is_label: bool = False
    """The source has a capital inside its sentence, as the name of a button does."""


class Edit(NamedTuple):
    """A stretch of text, and what may take its place."""

    span: Span
    options: tuple[str, ...]

    def overlaps(self, other: "Edit") -> bool:
        return self.span[0] < other.span[1] and other.span[0] < self.span[1]

    def widened(self, span: Span, text: str) -> "Edit":
        before, after = text[span[0] : self.span[0]], text[self.span[1] : span[1]]
        return Edit(span, tuple(before + option + after for option in self.options))


def distinct(options: Iterable[str]) -> tuple[str, ...]:
    return tuple(itertools.islice(dict.fromkeys(options), MOST_OPTIONS))


def combinations(parts: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Each way to take one option of every part, joined."""
    return distinct(map("".join, itertools.islice(itertools.product(*parts), MOST_OPTIONS)))


def either(edits: Sequence[Edit], text: str) -> Edit:
    """One edit that offers the options of all."""
    span = min(edit.span[0] for edit in edits), max(edit.span[1] for edit in edits)
    rounds = itertools.zip_longest(*(edit.widened(span, text).options for edit in edits))
    return Edit(span, distinct(o for own in rounds for o in own if o is not None))


def slots_of(text: str, edits: Iterable[Edit]) -> list[tuple[str, ...]]:
    """The edited text as slots with a space between them. The edits must not overlap."""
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
    tidy = (distinct(" ".join(own.split()) for own in combinations(parts)) for parts in slots)
    return [slot for slot in tidy if any(slot)]
