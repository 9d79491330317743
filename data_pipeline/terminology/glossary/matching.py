"""Finds a glossary's terms in a sentence: by lemma, the longest first."""

import dataclasses
import functools
import logging
from collections.abc import Sequence, Set
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, split_words, text_of
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.index import SourceIndex, is_acronym
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term

logger = logging.getLogger(__name__)

_ENTRIES_SAMPLED = 200


class Match(NamedTuple):
    """What the glossary asks for one phrase of a sentence: a required term, bans, or both."""

    term: Term | None
    bans: list[str]
    text: str


class Matcher:
    """A glossary, indexed so that `apply` can add the terms of a sentence to its request."""

    def __init__(
        self, glossary: Glossary, source: Lemmatizer, target: Lemmatizer, phrases: Phrases
    ) -> None:
        self._target, self._phrases = target, phrases
        self._index = SourceIndex(glossary.entries, source)
        self._resolve = functools.lru_cache(2**15)(self._match_for)
        _warn_if_swapped(glossary, self._index.known_lemmas)

    def apply(self, request: Request) -> Request:
        """Adds the glossary's terms and bans. Terms already in the request take priority."""
        try:
            terms, bans = self._terms_and_bans(request)
            kept = [
                ban
                for ban in dict.fromkeys(bans)
                if not self._is_overruled(ban, terms, request.place)
            ]
            return dataclasses.replace(request, terms=tuple(terms), avoid=(*request.avoid, *kept))
        except InputError as error:
            raise error.at(request.place) from None

    def _terms_and_bans(self, request: Request) -> tuple[list[Term], list[str]]:
        terms, given, bans = list(request.terms), list(request.terms), []
        for term, more_bans, text in self._matches(clean(request.source)):
            bans += more_bans
            targets = term.targets if term else ()
            same = [
                t
                for t in given
                if (t.source or "").lower() == text.lower() or set(t.targets) & set(targets)
            ]
            if same:
                given.remove(same[0])
            elif term:
                terms.append(term)
        return terms, bans

    def _matches(self, text: str) -> list[Match]:
        words = split_words(text)
        matches, taken = {}, set[int]()
        for span, lemmas, keys in self._index.hits(words):
            if taken.isdisjoint(span) and (
                match := self._resolve(text_of(text, words, span), lemmas, keys, span.start == 0)
            ):
                matches[span.start] = match
                taken.update(span)
        return [matches[first] for first in sorted(matches)]

    def _match_for(
        self, found: str, lemmas: tuple[str, ...], keys: tuple[str, ...], opens: bool
    ) -> Match | None:
        entries, *_ = self._index.entries(found, lemmas, keys) or [[]]
        targets = [self._in_running_text(t, e, found, opens) for e in entries for t in e.targets]
        bans = [self._in_running_text(ban, e, found, opens) for e in entries for ban in e.avoid]
        best = [(t, e) for e in entries for t in e.preferred or e.targets]
        preferred = tuple(self._in_running_text(t, e, found, opens) for t, e in best)
        preferred = preferred if len(preferred) < len(targets) else ()
        inflect = all(e.inflect for e in entries)
        term = Term(tuple(targets), found, inflect, preferred=preferred) if targets else None
        return Match(term, bans, found) if entries else None

    def _in_running_text(self, target: str, entry: Entry, found: str, opens: bool) -> str:
        """The target without the capitals that it has only as a glossary heading.

        `Helmet → Přilba` gives `přilba`, unless it is a name or the source is capitalised
        mid-sentence.
        """
        all_caps = entry.source.isupper() and not any(map(is_acronym, entry.source.split()))
        if all_caps and target.isupper() and target != entry.source and not found.isupper():
            return target.lower()
        if self._phrases.grammar.capitalises_nouns:
            return target
        if entry.source[0].isupper() and target[0].isupper() and (found[0].islower() or opens):
            opening = split_words(target)[0].text
            if (
                entry.inflect
                and opening.istitle()
                and self._target.lemmatize([opening], sentence=True)[0].islower()
            ):
                return target[0].lower() + target[1:]
        return target

    def _is_overruled(self, ban: str, required: Sequence[Term], place: str) -> bool:
        for term in required:
            if all(self._phrases.rules_out(ban, target) for target in term.targets):
                logger.warning(
                    "%s: the glossary bans '%s' here, but '%s' is required and wins",
                    place,
                    ban,
                    term.label,
                )
                return True
        return False


def _warn_if_swapped(glossary: Glossary, source_lemmas: Set[str]) -> None:
    sample = glossary.entries[:: 1 + len(glossary.entries) // _ENTRIES_SAMPLED]
    left = sum(entry.source.lower() in source_lemmas for entry in sample)
    right = sum(
        any(target.lower() in source_lemmas for target in entry.targets) for entry in sample
    )
    if right > max(2 * left, len(sample) / 2):
        logger.warning(
            "the glossary's translations look like %s words; "
            "if its columns are swapped, add a header of language codes",
            glossary.languages[0],
        )
