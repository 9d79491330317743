"""Finds a glossary's terms in a sentence: by lemma, the longest first."""

import collections
import dataclasses
import functools
import logging
import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, split_words, text_of
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import context_of, plain_marks
from data_pipeline.terminology.glossary.entries import Entry, synonyms_in
from data_pipeline.terminology.glossary.global_bans import GlobalBans
from data_pipeline.terminology.glossary.index import SourceIndex, is_acronym
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.names import Names
from data_pipeline.terminology.glossary.parts_of_speech import PartsOfSpeech, TaggedText
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import MAX_TERMS, Request, SkippedMatch, Term

logger = logging.getLogger(__name__)

MAX_LISTED_BANS = 20
"""The search pays for each ban, so only this many without a source go into every request."""
_ENTRIES_SAMPLED = 200


class Match(NamedTuple):
    """What the glossary asks for one phrase of a sentence: a required term, bans, or both."""

    term: Term | None
    bans: list[str]
    text: str


class _Option(NamedTuple):
    """A target or ban of an entry, spelled for running text, and the parts of speech it needs."""

    text: str
    parts_of_speech: tuple[str, ...]
    is_preferred: bool
    entry: Entry


class _Candidate(NamedTuple):
    """The entries that are equally near to a phrase, before the sentence around it is read."""

    targets: list[_Option]
    bans: list[_Option]
    whole: Match | None
    """The match if every option applies. None if the entries are ruled out for `reason`."""
    reason: str | None = None


class Matcher:
    """A glossary, indexed so that `apply` can add the terms of a sentence to its request."""

    def __init__(
        self, glossary: Glossary, source: Lemmatizer, target: Lemmatizer, phrases: Phrases
    ) -> None:
        self._target, self._phrases = target, phrases
        self._index = SourceIndex(list(map(_with_plain_source, glossary.entries)), source)
        self._names, self._parts = Names(glossary, source, target), PartsOfSpeech(source, target)
        self._contraction = re.compile(source.rules.contraction, re.IGNORECASE)
        self._candidates = functools.lru_cache(2**15)(self._candidates_for)
        self.global_bans = GlobalBans(glossary.avoid, phrases)
        _warn_if_swapped(glossary, self._index.known_lemmas)

    def apply(self, request: Request) -> Request:
        """Adds the glossary's terms and bans. Terms already in the request take priority.

        If there are more than `MAX_LISTED_BANS` bans without a source, it leaves those out: the
        caller must look for them in the translation, with `global_bans`.
        """
        try:
            matches, skipped = self._matches(clean(request.source))
            terms, bans = _terms_and_bans(request, matches)
            given = {plain_marks(term.source or "").lower() for term in request.terms}
            skipped = [skip for skip in skipped if plain_marks(skip.source).lower() not in given]
            request = dataclasses.replace(request, terms=tuple(terms), skipped=tuple(skipped))
            everywhere = self.global_bans.all
            has_room = len(request.avoid) + len(bans) + len(everywhere) <= MAX_TERMS
            is_listed = has_room and len(everywhere) <= MAX_LISTED_BANS
            return self.with_bans(request, [*bans, *(everywhere if is_listed else ())])
        except InputError as error:
            raise error.at(request.place) from None

    def with_bans(self, request: Request, bans: Sequence[str]) -> Request:
        """Adds the bans, except any that one of the request's terms would break."""
        new = (ban for ban in dict.fromkeys(bans) if ban not in request.avoid)
        kept = [ban for ban in new if not self._is_overruled(ban, request.terms, request.place)]
        return dataclasses.replace(request, avoid=(*request.avoid, *kept)) if kept else request

    def _matches(self, text: str) -> tuple[list[Match], list[SkippedMatch]]:
        plain = plain_marks(text)
        words = split_words(plain)
        tagged = TaggedText(words, self._parts)
        matches, skipped, taken = dict[range, Match](), dict[range, SkippedMatch](), set[int]()
        outcomes = collections.defaultdict(set)
        hits = self._index.hits(words)
        for span, lemmas, keys in hits:
            if not taken.isdisjoint(span):
                continue
            found = text_of(text, words, span)
            is_contracted = self._contraction.match(plain, words[span[-1]].end)
            for candidate in self._candidates(found, lemmas, keys, span.start == 0):
                reason = "part of a contraction" if is_contracted else candidate.reason
                outcome = reason or _in_context(candidate, tagged, span, found)
                if isinstance(outcome, Match):
                    matches[span] = outcome
                    taken.update(span)
                    break
                options = candidate.targets or candidate.bans
                label = " | ".join(dict.fromkeys(option.text for option in options))
                label = label if candidate.targets else f"avoid: {label}"
                skipped.setdefault(span, SkippedMatch(found, label, outcome))
            outcomes[lemmas].add(
                matches[span].term.targets if span in matches and matches[span].term else ()
            )
        # If a word is a term in one place and not in another, the term must say which is meant.
        for span, lemmas, _ in hits:
            if len(outcomes[lemmas]) > 1 and span in matches and (term := matches[span].term):
                context = context_of(text, words[span.start].start)
                matches[span] = matches[span]._replace(
                    term=dataclasses.replace(term, context=context)
                )
        return (
            [matches[span] for span in sorted(matches, key=min)],
            [skipped[span] for span in sorted(skipped, key=min) if span not in matches],
        )

    def _candidates_for(
        self, found: str, lemmas: tuple[str, ...], keys: tuple[str, ...], opens: bool
    ) -> list[_Candidate]:
        """The nearest entries first. Those that the spelling rules out come after their equals."""

        def options(texts: Sequence[str], entry: Entry) -> Iterator[_Option]:
            for cell in texts:
                given = entry.parts_of_speech.get(cell, ())
                is_checked = given or (cell in entry.targets and not self._names.is_name(entry))
                for text in synonyms_in(cell, entry.source):
                    yield _Option(
                        self._in_running_text(text, entry, found, opens),
                        self._parts.expected(entry.source, text, given) if is_checked else (),
                        cell in (entry.preferred or entry.targets),
                        entry,
                    )

        candidates, plain = [], plain_marks(found)
        for equals in self._index.entries(plain, lemmas, keys):
            reasons = [self._conflict(entry, plain, lemmas) for entry in equals]
            for reason in sorted(dict.fromkeys(reasons), key=bool):
                entries = [e for e, own in zip(equals, reasons, strict=True) if own == reason]
                targets = [option for entry in entries for option in options(entry.targets, entry)]
                bans = [option for entry in entries for option in options(entry.avoid, entry)]
                whole = None if reason else _match(targets, bans, found)
                candidates.append(_Candidate(targets, bans, whole, reason))
        return candidates

    def _conflict(self, entry: Entry, found: str, lemmas: tuple[str, ...]) -> str | None:
        """Why the words are not the entry's, whatever the sentence around them."""
        is_as_typed = found.lower().startswith(entry.source.lower())
        if not is_as_typed and self._parts.is_participle(entry.source):
            return f"another form here; the entry is the participle {entry.source}"
        return self._names.conflict(entry, found, lemmas)

    def _in_running_text(self, target: str, entry: Entry, found: str, opens: bool) -> str:
        """The target without the capitals that it has only as a glossary heading.

        `Helmet → Přilba` gives `přilba`, unless it is a name or the source is capitalised
        mid-sentence.
        """
        if entry.case_sensitive or self._names.is_name(entry):
            return target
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


def _with_plain_source(entry: Entry) -> Entry:
    plain = plain_marks(entry.source)
    return entry if plain == entry.source else dataclasses.replace(entry, source=plain)


def _in_context(candidate: _Candidate, tagged: TaggedText, span: range, found: str) -> Match | str:
    """The match with the options that suit the words' part of speech, or why none does."""
    reasons: dict[tuple[str, ...], str | None] = {(): None}
    for option in (options := [*candidate.targets, *candidate.bans]):
        if option.parts_of_speech not in reasons:
            is_as_typed = option.entry.source.lower().startswith(found.lower())
            reasons[option.parts_of_speech] = tagged.conflict(
                span, option.parts_of_speech, is_as_typed
            )
    if candidate.whole and not any(reasons.values()):
        return candidate.whole
    targets, bans = (
        [option for option in listed if not reasons[option.parts_of_speech]]
        for listed in (candidate.targets, candidate.bans)
    )
    if targets or (bans and not candidate.targets):
        return _match(targets, bans, found)
    return str(reasons[options[0].parts_of_speech])


def _match(targets: Sequence[_Option], bans: Sequence[_Option], found: str) -> Match:
    preferred = tuple(option.text for option in targets if option.is_preferred)
    preferred = preferred if len(preferred) < len(targets) else ()
    texts, inflect = tuple(t.text for t in targets), all(t.entry.inflect for t in targets)
    term = Term(texts, found, inflect, preferred=preferred) if targets else None
    return Match(term, [ban.text for ban in bans], found)


def _terms_and_bans(request: Request, matches: Sequence[Match]) -> tuple[list[Term], list[str]]:
    terms, given, bans = list(request.terms), list(request.terms), []
    for term, more_bans, text in matches:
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
