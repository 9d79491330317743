"""Defines `Term` and `Request`: a sentence to translate, with its required and banned phrases."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError

if TYPE_CHECKING:
    from data_pipeline.terminology.glossary.entries import Entry

MAX_TERMS = 100
"""The most terms in one line of input. Bans have the same limit."""
MAX_ALTERNATIVES = 100
MAX_TERM_CHARACTERS = 200
_SURROGATE = re.compile("[\ud800-\udfff]")


def checked_phrase(text: object) -> str:
    if not isinstance(text, str) or not clean(text):
        raise InputError(f"a term is {text!r:.60}; write it as text that is not empty")
    if _SURROGATE.search(text):
        raise InputError(f"the term {text!a:.60} has a lone surrogate; decode it as it was saved")
    if len(text) > MAX_TERM_CHARACTERS:
        raise InputError(
            f"the term '{text[:30]}…' is over {MAX_TERM_CHARACTERS} characters; shorten it"
        )
    return clean(text)


@dataclass(frozen=True)
class Term:
    """A target word or phrase that must appear. Any one of several `targets` will do.

    `Term(("přilba", "helma"), source="helmet")` asks for either word, in any inflected form.

    If `preferred` is set, a translation is written with those targets, and the others only pass a
    check. It is left out of the `repr`, from which the checksums of test sets are made.
    """

    targets: tuple[str, ...]
    source: str | None = None
    inflect: bool = True
    reference_form: str | None = field(default=None, compare=False)
    """The form in a test set's reference. A model sees it only with the term form `reference`."""
    preferred: tuple[str, ...] = field(default=(), repr=False)
    context: tuple[str, str] | None = field(default=None, repr=False, compare=False)
    """The text before `source` and from it on, if only that occurrence of it is meant."""
    entry: "Entry | None" = field(default=None, repr=False, compare=False)
    """The glossary's entry, if the term came from one."""

    def __post_init__(self) -> None:
        given = (self.targets,) if isinstance(self.targets, str) else self.targets
        if not 0 < len(given) <= MAX_ALTERNATIVES:
            raise InputError(f"a term has {len(given)} targets; give from 1 to {MAX_ALTERNATIVES}")
        object.__setattr__(self, "targets", tuple(dict.fromkeys(map(checked_phrase, given))))
        wanted = (self.preferred,) if isinstance(self.preferred, str) else self.preferred
        object.__setattr__(self, "preferred", tuple(map(checked_phrase, wanted)))
        if unknown := [text for text in self.preferred if text not in self.targets]:
            raise InputError(f"'{unknown[0]}' is preferred but not a target; add it as one")

    @property
    def label(self) -> str:
        return " | ".join(self.targets)


class SkippedMatch(NamedTuple):
    """A glossary entry whose source is in the sentence, but is not meant there.

    For "URLs to display": SkippedMatch("display", "displej", "a verb here; the entry is a noun").
    """

    source: str
    target: str
    reason: str


@dataclass(frozen=True)
class Request:
    """A source sentence, with the terms that its translation must contain and phrases to avoid."""

    source: str
    terms: tuple[Term, ...] = ()
    avoid: tuple[str, ...] = ()
    place: str = "the sentence"
    """Where it came from, for messages: `input.txt:3`."""
    stand_ins: tuple[str, ...] = ()
    """Words that stand for the source's placeholders. Every mode enforces them."""
    skipped: tuple[SkippedMatch, ...] = field(default=(), repr=False)
    format_flags: tuple[str, ...] = field(default=(), repr=False)
    """What its file says of the source's syntax, as PO does with `c-format`."""
    id: object = field(default=None, repr=False, compare=False)
    """The `id` of its JSON line, if it has one."""
    positional: tuple[str, ...] = field(default=(), repr=False)
    """The stand-ins that must keep their order, as those of `%s` and `%d` must."""
    counts: tuple[tuple[str, int], ...] = field(default=(), repr=False)
    """Placeholders that the model sees as a number, which selects a plural form: `("%d", 5)`."""

    def __post_init__(self) -> None:
        for name, items in (("terms", self.terms), ("bans", self.avoid)):
            if len(items) > MAX_TERMS:
                raise InputError(
                    f"has {len(items)} {name}, over the limit of {MAX_TERMS}; split the line"
                )
        object.__setattr__(self, "avoid", tuple(dict.fromkeys(map(checked_phrase, self.avoid))))

    @property
    def targets(self) -> list[str]:
        return [target for term in self.terms for target in term.targets]
