"""Finds the span of the source sentence that each term translates: the term's anchor."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Span, clean, occurrences, overlaps, split_words
from data_pipeline.terminology.patterns import Occurrence, Requirement, locate
from data_pipeline.terminology.terms import Request, Term

_SHORTEST_PART = 3
"""A shorter source term is looked for only at the start of a longer word."""
_CODE = re.compile(r"[\d_]|[a-z][A-Z]")

_CONTEXT = 40
"""This many characters on each side tell the occurrences of a word apart."""
_PLAIN_MARKS = str.maketrans("\u2010\u2011\u2019\ufe0f\u20e3", "--'  ")

Containers = Sequence[int | None]
"""The `Anchor.container` of each term of a request."""


class Anchor(NamedTuple):
    """The span of a term's source in the sentence, and grammatical facts about it.

    `span` is None if the term has no source, or the sentence does not contain it.
    """

    span: Span | None = None
    is_plural: bool = False
    repeats: tuple[Span, ...] = ()
    """Further occurrences of the source that belong to no other term."""
    container: int | None = None
    """The index of an overlapping term whose target contains this one's, and so satisfies both."""
    is_shared: bool = False
    """The words belong to another term, or to a code such as `project44`, so must not change."""
    is_uncountable: bool = False
    is_singular: bool = False
    """`is_uncountable` and `is_singular` mean the same as in `morphology.edits.Site`."""
    has_possessive: bool = False


def anchor_terms(terms: Sequence[Term], source: str, lemmatizer: Lemmatizer) -> list[Anchor]:
    """The anchor of each term in `source`, which must have been through `clean`.

    Longer source terms claim their words first. Given `task` → `Aufgabe` and `task log` →
    `Aufgabenprotokoll`, the second is the container of the first, unless `task` also occurs
    separately in the sentence.
    """
    if not any(term.source for term in terms):
        return [Anchor()] * len(terms)
    text = _Source(source, lemmatizer)
    phrases = [clean(term.source or "") for term in terms]
    found = [
        text.meant(text.find(phrase, phrases.count(phrase)), term.context)
        for term, phrase in zip(terms, phrases, strict=True)
    ]
    anchors, claims = [Anchor()] * len(terms), dict[int, Span]()
    for index in sorted(range(len(terms)), key=lambda index: -len(terms[index].source or "")):
        term = terms[index]
        free = [span for span in found[index] if not overlaps(span, claims.values())]
        longer = [s for other in claims for s in found[other] if s not in found[index]]
        apart = [span for span in free if not overlaps(span, longer)]
        overlapping = [
            other
            for other, span in claims.items()
            if overlaps(span, found[index]) and terms[other].source != term.source
        ]
        container = next((other for other in overlapping if _contains(terms[other], term)), None)
        if container is not None and not apart:
            anchors[index] = Anchor(claims[container], container=container)
        elif free:
            claims[index] = span = (apart or free)[0]
            anchors[index] = text.anchor(span, term.source or "")
        elif found[index]:
            anchors[index] = Anchor(found[index][0], is_shared=True)
    taken = list(claims.values())
    for index in claims:
        anchor = anchors[index]
        spare = [span for span in found[index] if not overlaps(span, taken)]
        repeats = tuple(span for span in spare if text.is_plural(span) == anchor.is_plural)
        anchors[index], taken = anchor._replace(repeats=repeats), taken + spare
    return anchors


def containers_of(terms: Sequence[Term], source: str, lemmatizer: Lemmatizer) -> Containers:
    """The `Anchor.container` of each term. Most sentences have none, which is quick to see."""
    folded = [(term, [target.casefold() for target in term.targets]) for term in terms]
    if not any(
        any(text[:-1] in outer[0] for text in inner) and a.source != b.source and _contains(a, b)
        for (a, outer), (b, inner) in itertools.permutations(folded, 2)
    ):
        return [None] * len(terms)
    return [anchor.container for anchor in anchor_terms(terms, clean(source), lemmatizer)]


def plain_marks(text: str) -> str:
    """The text at the same length, with ASCII hyphens and apostrophes and without emoji marks."""
    return text if text.isascii() else text.translate(_PLAIN_MARKS)


def context_of(text: str, start: int) -> tuple[str, str]:
    """The `Term.context` of the occurrence that begins at `start`."""
    text = plain_marks(text)
    return text[max(0, start - _CONTEXT) : start], text[start : start + _CONTEXT]


def without_nested(request: Request, containers: Containers) -> Request:
    """The request without the terms that have a container."""
    pairs = zip(request.terms, containers, strict=True)
    top_level = tuple(term for term, container in pairs if container is None)
    return dataclasses.replace(request, terms=top_level)


def locate_nested(
    terms: Sequence[Term], required: Sequence[Requirement], containers: Containers, text: str
) -> list[Occurrence | None]:
    """Like `locate`, but a term that has a container gets the span of its container."""
    containers = containers or [None] * len(terms)
    top_level = [index for index, container in enumerate(containers) if container is None]
    found = dict(zip(top_level, locate([required[i] for i in top_level], text), strict=True))

    def inside(term: Term, outer: Occurrence | None) -> Occurrence | None:
        written = text[slice(*outer.span)].casefold() if outer else ""
        has = [target.casefold().removesuffix("e") in written for target in term.targets]
        # Pick the first alternative that the container's text includes, or else the first one.
        return outer and Occurrence(outer.span, has.index(max(has)))

    return [
        found[index] if container is None else inside(terms[index], found[container])
        for index, container in enumerate(containers)
    ]


def _contains(outer: Term, inner: Term) -> bool:
    """Whether every target of the outer term contains a target of the inner term."""
    targets = [form.casefold() if inner.inflect else form for form in inner.targets]
    if not inner.inflect and outer.inflect:
        return False
    # Ignore a final -e, which a compound may drop: Quelltabelle contains Quelle.
    stems = [t.removesuffix("e") if inner.inflect and len(t) > 4 else t for t in targets]
    return all(
        any(stem in (form.casefold() if inner.inflect else form) for stem in stems)
        for form in outer.targets
    )


class _Source:
    """A source sentence, split into words and lemmatised, in which to look for terms."""

    def __init__(self, text: str, lemmatizer: Lemmatizer) -> None:
        text = plain_marks(text)
        self._text, self._words, self._lemmatizer = text, split_words(text), lemmatizer
        self._typed = [word.text for word in self._words]
        self._lemmas = self._lemmatized(self._typed)

    def _lemmatized(self, words: Sequence[str]) -> list[str]:
        return self._lemmatizer.lemmatize([word.lower() for word in words])

    def find(self, phrase: str, needed: int = 1) -> list[Span]:
        """The spans of the phrase, best first: as typed, in any letter case, then by lemma.

        The phrase's own lemmas are tried only if it has fewer than `needed` spans without them.
        If there are none, it is looked for inside longer words.
        """
        phrase = plain_marks(phrase).strip()
        wanted = [word.text for word in split_words(phrase)]
        lower = [word.lower() for word in wanted]
        lower_text = [word.lower() for word in self._typed]
        starts = [*occurrences(wanted, self._typed)]
        if not (starts and phrase.isupper()):  # US is not us.
            starts += [*occurrences(lower, lower_text), *occurrences(lower, self._lemmas)]
        if not starts or (len(set(starts)) < needed and not phrase.isupper()):
            starts += occurrences(self._lemmatized(wanted), self._lemmas)
        spans = [(self._words[i].start, self._words[i + len(wanted) - 1].end) for i in starts]
        if not spans and phrase:
            # Spaces and hyphens may differ, and the text may lack a plural's last letter.
            may_be_plural = len(phrase) > 4 and lower[-1][-1] == "s"
            loosely = r"[\s-]*".join(map(re.escape, lower)) + "?" * may_be_plural
            start = r"\w*" if len(phrase) >= _SHORTEST_PART else r"\b"
            spans = [m.span() for m in re.finditer(rf"(?i){start}{loosely}\w*", self._text)]
        return list(dict.fromkeys(spans))

    def meant(self, spans: list[Span], context: tuple[str, str] | None) -> list[Span]:
        """The spans whose surroundings are most like `context`."""
        if not (context and spans):
            return spans

        def likeness(span: Span) -> int:
            before, after = context_of(self._text, span[0])
            pairs = ([before[::-1], context[0][::-1]], [after, context[1]])
            return sum(len(commonprefix(pair)) for pair in pairs)

        best = max(map(likeness, spans))
        return [span for span in spans if likeness(span) == best]

    def anchor(self, span: Span, phrase: str) -> Anchor:
        rules, written = self._lemmatizer.rules, self._text[slice(*span)]
        is_code = (
            written.lower() != phrase.lower() and _CODE.search(written) and not _CODE.search(phrase)
        )
        is_uncountable = written.lower().rpartition(" ")[2] in rules.uncountable
        following = next((word.text.lower() for word in self._words if word.start >= span[1]), ".")
        stands_alone = following in ".,;:!?)" or bool(re.search(rules.after_noun, following))
        before = self._text[: span[0]].lower().split()[-2:]
        is_plural = self.is_plural(span)
        return Anchor(
            span,
            is_plural,
            is_shared=bool(is_code),
            is_uncountable=is_uncountable,
            has_possessive=any(word in rules.possessives for word in before),
            is_singular=stands_alone and not (is_plural or is_uncountable) and rules.knows_plurals,
        )

    def is_plural(self, span: Span) -> bool:
        """Whether the span is plural, judged by its last word or by the word before `of`."""
        inside = [i for i, w in enumerate(self._words) if w.start < span[1] and span[0] < w.end]
        head = next((i - 1 for i in inside[1:] if self._typed[i] == "of"), inside[-1])
        word = self._typed[head].lower()
        return word != self._lemmas[head] and bool(re.search(self._lemmatizer.rules.plural, word))
