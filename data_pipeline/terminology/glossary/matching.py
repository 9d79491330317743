"""Finds a glossary's terms in a sentence: by lemma, the longest first."""

import collections
import dataclasses
import functools
import logging
import re
from collections.abc import Iterator, Sequence, Set

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, split_words, text_of
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import context_of, plain_marks
from data_pipeline.terminology.glossary.candidates import Candidate, Match, Option
from data_pipeline.terminology.glossary.entries import Entry, synonyms_in
from data_pipeline.terminology.glossary.global_bans import GlobalBans
from data_pipeline.terminology.glossary.index import SourceIndex, is_acronym
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.names import Names
from data_pipeline.terminology.glossary.parts_of_speech import Expected, PartsOfSpeech, TaggedText
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import MAX_TERMS, Request, SkippedMatch, Term

logger = logging.getLogger(__name__)

MAX_LISTED_BANS = 50
"""The search pays for each ban, so only this many without a source go into every request."""
MOST_TARGETS = 5
"""Of a longer list of senses one nearly always suits, so their parts of speech are not inferred."""
_ENTRIES_SAMPLED = 200


class Matcher:
    """A glossary, indexed so that `apply` can add the terms of a sentence to its request."""

    def __init__(
        self, glossary: Glossary, source: Lemmatizer, target: Lemmatizer, phrases: Phrases
    ) -> None:
        self.language, self._target, self._phrases = source.language, target, phrases
        self._index = SourceIndex(list(map(_with_plain_source, glossary.entries)), source)
        self._names, self._parts = Names(glossary, source, target), PartsOfSpeech(source, target)
        self._contraction = re.compile(source.rules.contraction, re.IGNORECASE)
        self._candidates = functools.lru_cache(2**15)(self._candidates_for)
        self._hits = functools.lru_cache(4)(self._index.hits)  # `apply` follows `may_match`.
        self._warn_once = functools.lru_cache(2**12)(logger.warning)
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
            room = min(MAX_LISTED_BANS, MAX_TERMS - len(request.avoid) - len(bans))
            bans = self.enforceable(
                request, [*bans, *(everywhere if len(everywhere) <= room else ())]
            )
            return dataclasses.replace(request, avoid=(*request.avoid, *bans)) if bans else request
        except InputError as error:
            raise error.at(request.place) from None

    def may_match(self, text: str) -> bool:
        """Whether any entry's source is in the text. It is far quicker than `apply`."""
        return bool(self._hits(tuple(split_words(plain_marks(clean(text))))))

    def enforceable(self, request: Request, bans: Sequence[str]) -> list[str]:
        """Those of the bans that the request lacks, and that none of its terms would break."""
        new = (ban for ban in dict.fromkeys(bans) if ban not in request.avoid)
        return [ban for ban in new if not self._is_overruled(ban, request.terms, request.place)]

    def _matches(self, text: str) -> tuple[list[Match], list[SkippedMatch]]:
        plain = plain_marks(text)
        words = split_words(plain)
        tagged = TaggedText(words, self._parts)
        matches, skipped, taken = dict[range, Match](), dict[range, SkippedMatch](), set[int]()
        spans_by_lemmas = collections.defaultdict(list)
        for span, lemmas, keys in self._hits(tuple(words)):
            if not taken.isdisjoint(span):
                continue
            spans_by_lemmas[lemmas].append(span)
            is_contracted = self._contraction.match(plain, words[span[-1]].end)
            for candidate in self._candidates(
                text_of(text, words, span), lemmas, keys, span.start == 0
            ):
                outcome = "part of a contraction" if is_contracted else candidate.at(tagged, span)
                if isinstance(outcome, Match):
                    matches[span] = outcome
                    taken.update(span)
                    break
                skipped.setdefault(span, candidate.skipped(outcome))
        # If a word is a term in one place and not in another, the term must say which is meant.
        for spans in (spans for spans in spans_by_lemmas.values() if len(spans) > 1):
            terms = {span: matches[span].term if span in matches else None for span in spans}
            if len({term and term.targets for term in terms.values()}) > 1:
                for span, term in terms.items():
                    if term:
                        context = context_of(text, words[span.start].start)
                        placed = dataclasses.replace(term, context=context)
                        matches[span] = matches[span]._replace(term=placed)
        return (
            [matches[span] for span in sorted(matches, key=min)],
            [skipped[span] for span in sorted(skipped, key=min) if span not in matches],
        )

    def _candidates_for(
        self, found: str, lemmas: tuple[str, ...], keys: tuple[str, ...], opens: bool
    ) -> list[Candidate]:
        """The nearest entries first. Those that the spelling rules out come after their equals."""
        candidates, plain = [], plain_marks(found)
        options = functools.partial(self._options, found=found, opens=opens)
        for equals in self._index.entries(plain, lemmas, keys):
            reasons = [self._conflict(entry, plain, lemmas) for entry in equals]
            for reason in sorted(dict.fromkeys(reasons), key=bool):
                entries = [e for e, own in zip(equals, reasons, strict=True) if own == reason]
                candidates.append(Candidate(found, entries, options, reason))
        return candidates

    def _options(self, entry: Entry, *, found: str, opens: bool) -> Iterator[Option]:
        is_name = self._names.is_name(entry)
        is_inferred = not is_name and len(entry.targets) <= MOST_TARGETS
        is_as_typed = entry.source.lower().startswith(found.lower())
        for cell in (*entry.targets, *entry.avoid):
            given, is_ban = entry.parts_of_speech.get(cell, ()), cell not in entry.targets
            for text in synonyms_in(cell, entry.source):
                is_checked = given or (is_inferred and not is_ban)
                parts = self._parts.expected(entry.source, text, given) if is_checked else ()
                keeps_case = is_name or entry.case_sensitive
                yield Option(
                    text if keeps_case else self._in_running_text(text, entry, found, opens),
                    Expected(parts, is_as_typed),
                    is_ban,
                    cell in (entry.preferred or entry.targets),
                    entry.inflect,
                )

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
                self._warn_once(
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
