"""Finds a glossary's terms in a sentence: by lemma, the longest first."""

import collections
import dataclasses
import functools
import logging
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_pipeline.bulk import without_cycle_collection
from data_pipeline.errors import InputError
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Word, clean, split_words
from data_pipeline.terminology.glossary.entries import LONGEST_ACRONYM, Entry
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term

logger = logging.getLogger(__name__)

_ENTRIES_SAMPLED = 200

Indexed = tuple[Entry, list[Word]]
"""An entry and the words of its source term."""


class Match(NamedTuple):
    term: Term | None
    bans: list[str]
    text: str


class Matcher:
    @without_cycle_collection()
    def __init__(
        self, glossary: Glossary, source: Lemmatizer, target: Lemmatizer, phrases: Phrases
    ) -> None:
        self._source, self._target, self._phrases = source, target, phrases
        self._index: dict[str, list[Indexed]] = collections.defaultdict(list)
        self._prefixes: set[str] = set()
        self._resolve = functools.lru_cache(2**15)(self._match_for)
        lemmas = {lemma for _, lemma in source.lexicon()}
        _warn_if_swapped(glossary, lemmas)
        for entry in glossary.entries:
            words = split_words(entry.source)
            # `meeting` is a word in its own right, and must not match `meet`.
            own = entry.source.lower()
            spellings = [[own]] if len(words) == 1 and own in lemmas else self._spellings(words)
            for keys in {tuple(_growing_keys(words, spelling, 0)) for spelling in spellings}:
                self._index[keys[-1]].append((entry, words))
                self._prefixes.update(keys[:-1])

    def apply(self, request: Request) -> Request:
        """Adds the glossary's terms and bans. A term that the request gives itself comes first."""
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

    def _spellings(self, words: Sequence[Word]) -> list[list[str]]:
        """As written and as lemmas, in lower case. The written form covers a tagger's slips."""
        written = [
            unicodedata.normalize("NFKC", _without_plural(word.text)).lower() for word in words
        ]
        return [written, self._source.lemmatize(written)]

    def _matches(self, text: str) -> list[Match]:
        words = split_words(text)
        spellings = self._spellings(words)
        keys: dict[tuple[int, int], tuple[str, ...]] = collections.defaultdict(tuple)
        for first in range(len(words)):
            for spelling in spellings:
                for end, key in enumerate(_growing_keys(words, spelling, first), first + 1):
                    if key in self._index:
                        keys[first, end] += (key,)
                    if key not in self._prefixes:
                        break
        matches, taken = {}, set[int]()
        for first, end in sorted(keys, key=lambda span: (span[0] - span[1], span)):
            if taken.isdisjoint(range(first, end)):
                found = text[words[first].start : words[end - 1].end]
                if match := self._resolve(
                    found, tuple(spellings[1][first:end]), keys[first, end], first == 0
                ):
                    matches[first] = match
                    taken.update(range(first, end))
        return [matches[first] for first in sorted(matches)]

    def _match_for(
        self, found: str, lemmas: tuple[str, ...], keys: tuple[str, ...], opens: bool
    ) -> Match | None:
        candidates = [indexed for key in dict.fromkeys(keys) for indexed in self._index[key]]
        entries = _closest(candidates, split_words(found), list(lemmas))
        targets = [self._in_running_text(t, e, found, opens) for e in entries for t in e.targets]
        bans = [self._in_running_text(ban, e, found, opens) for e in entries for ban in e.avoid]
        term = Term(tuple(targets), found, all(e.inflect for e in entries)) if targets else None
        return Match(term, bans, found) if entries else None

    def _in_running_text(self, target: str, entry: Entry, found: str, opens: bool) -> str:
        """`Helmet → Přilba` gives `přilba`, unless the text has the capital too or it is a name."""
        shouted = entry.source.isupper() and not any(map(_is_acronym, entry.source.split()))
        if shouted and target.isupper() and target != entry.source and not found.isupper():
            return target.lower()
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


def _warn_if_swapped(glossary: Glossary, source_lemmas: set[str]) -> None:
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


def _is_acronym(word: str) -> bool:
    return word.isupper() and 1 < len(word) <= LONGEST_ACRONYM


def _growing_keys(words: Sequence[Word], spelling: Sequence[str], first: int) -> Iterator[str]:
    key = spelling[first]
    yield key
    for index in range(first + 1, len(words)):
        key += " " * words[index].spaced + spelling[index]
        yield key


def _without_plural(word: str) -> str:
    """`NIC` for `NICs`, which lemmatisers do not know."""
    return word[:-1] if len(word) > 2 and word[-1].islower() and word[:-1].isupper() else word


def _closest(candidates: list[Indexed], words: Sequence[Word], lemmas: list[str]) -> list[Entry]:
    """Of `glass` and `glasses`, or `Bill` and `bill`, the entries nearest to what is written."""
    written = [word.text for word in words]
    ranked: dict[int, dict[str, Entry]] = collections.defaultdict(dict)
    for entry, own in candidates:
        typed = [word.text for word in own]
        pairs = zip(typed, written, strict=False)
        if all(not _is_acronym(a) or a == _without_plural(b) for a, b in pairs):
            lowered = [word.lower() for word in typed]
            nearness = [
                typed == written,
                lowered == [w.lower() for w in written],
                lowered == lemmas,
                True,
            ]
            ranked[nearness.index(True)][entry.source] = entry
    return list(ranked[min(ranked)].values()) if ranked else []
