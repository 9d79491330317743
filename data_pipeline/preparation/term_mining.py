"""Finds pairs of terms in parallel text by word alignment, like those that a glossary would list.

    Enter the file name.    Geben Sie den Dateinamen ein.

gives enter → eingeben, file → Datei, name → Name or file name → Dateiname. Each term comes with a
few substitutes, such as Bezeichner, and with the word that the reference would then have.
"""

import collections
import functools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.taggers import tagger_for
from data_pipeline.morphology.words import Word
from data_pipeline.preparation.annotation import AnnotatedPair, Match, Sentence
from data_pipeline.preparation.german_term_words import GermanTermWords
from data_pipeline.preparation.substitutes import Sense, Substitutes
from data_pipeline.preparation.swaps import WordType
from data_pipeline.preparation.term_words import SHORTEST_TERM, Part, TermWords
from data_pipeline.preparation.word_alignment import align
from data_pipeline.support.language_tags import base_language
from data_pipeline.terminology.glossary.loading import Glossary

TERM_WORDS: dict[str, type[TermWords]] = {"de": GermanTermWords}
KEPT = {"noun": 1.0, "verb": 0.4, "adjective": 0.2}
"""The chance that an aligned word is a candidate, by its part of speech."""
PHRASE_RATE = 0.35
"""The chance that a noun takes the word before it along, if their translations are neighbours."""
MOST_TERMS = 3
SUBSTITUTES, TRIES = 2, 8
MIN_DICE = 0.04
GLOSSARY_SAMPLE = 3000
_LONGEST_PLURAL_ENDING = 2
_VERB_FORMS = ("gerund", "participle")


class _Link(NamedTuple):
    """A source word and the part of the translation that it is aligned with."""

    source: int
    part: Part
    sense: Sense


class TermMiner:
    """A finder of terms and their substitutes. A glossary's own pairs come first."""

    def __init__(
        self, lemmatizers: tuple[Lemmatizer, Lemmatizer], glossary: Glossary | None = None
    ) -> None:
        source, target = lemmatizers
        self._tagger, self._glossary = tagger_for(source), glossary
        self._words = TERM_WORDS.get(base_language(target.language), TermWords)(target)

    def with_terms(
        self, pairs: Sequence[AnnotatedPair], first: int | None = None
    ) -> list[AnnotatedPair]:
        """The pairs with their `matches`, whose target words have the term's lemmas.

        Given `first`, only that many are returned. The others only help to align them.
        """
        parts = [self._words.parts(pair.target) for pair in pairs]
        lemmas = [
            ([word.lemma.lower() for word in pair.source], [part.lemma for part in found])
            for pair, found in zip(pairs, parts, strict=True)
        ]
        pairs = pairs[:first]
        aligned = zip(pairs, parts, align(lemmas, MIN_DICE), strict=False)
        links = [list(self._links(*row)) for row in aligned]
        senses = [link.sense for found in links for link in found]
        substitutes = Substitutes([*senses, *self._glossary_senses()], self._words)
        return [self._with_terms(*row, substitutes) for row in zip(pairs, links, strict=True)]

    def _links(
        self, pair: AnnotatedPair, parts: Sequence[Part], aligned: dict[int, int]
    ) -> Iterator[_Link]:
        words = [Word(word.form, 0, 0, word.spaced) for word in pair.source]
        tags = self._tagger.tag(words) if self._tagger and aligned else None
        for index, number in sorted(aligned.items()):
            word, part = pair.source[index], parts[number]
            if not word.form.isalpha() or len(word.form) < SHORTEST_TERM:
                continue
            # A compound that translates two source words is no translation of either alone.
            others = (parts[other] for other in aligned.values() if parts[other].word == part.word)
            if any(
                other != part and part.start <= other.start < other.end <= part.end
                for other in others
            ):
                continue
            # Without a tagger, longer words are taken for nouns.
            chances = tags(index) if tags else {"noun" if word.form[4:] else "other": 1}
            name = max(chances, key=chances.__getitem__, default="other")
            name = "verb" if name in _VERB_FORMS else name
            if name in KEPT and self._words.can_be(part.lemma, name):
                part = self._words.as_term(pair.target, part, _is_plural(word))
                yield _Link(index, part, Sense(word.lemma.lower(), part.lemma, name))

    def _glossary_senses(self) -> Iterator[Sense]:
        """The glossary's one-word translations, so that those the text lacks are practised too."""
        entries = list(self._glossary.entries) if self._glossary else []
        for entry in random.Random(0).sample(entries, min(len(entries), GLOSSARY_SAMPLE)):
            for target in filter(str.isalpha, entry.targets):
                names = (name for name in KEPT if self._words.can_be(target, name))
                yield Sense(entry.source.lower(), target, next(names, "other"))

    def _with_terms(
        self, pair: AnnotatedPair, links: Sequence[_Link], substitutes: Substitutes
    ) -> AnnotatedPair:
        chooser = random.Random(" ".join(word.form for word in pair.source))
        by_source, target = {link.source: link for link in links}, list(pair.target)
        counts = collections.Counter(link.sense.source for link in links)
        draw = functools.partial(self._substitutes, pair, substitutes, chooser)
        matches = []
        for match in pair.matches:
            link = by_source.get(match.source_words[-1])
            is_head = link and link.part.word == match.target_words[-1]
            matches.append(match._replace(substitutes=draw(link)) if link and is_head else match)
        for link in chooser.sample(links, len(links)):
            if len(matches) >= MOST_TERMS or chooser.random() >= KEPT[link.sense.part_of_speech]:
                continue
            first = by_source.get(link.source - 1)
            if not (
                first and _form_a_phrase(first, link, target) and chooser.random() < PHRASE_RATE
            ):
                first = link
            ends = sorted((first.part.word, link.part.word))
            match = Match(range(first.source, link.source + 1), range(ends[0], ends[1] + 1), ())
            if any(_overlap(match, other) for other in matches):
                continue
            is_compound = first is not link and len(match.target_words) == 1
            word = target[link.part.word]
            start = word.form[: link.part.start] if is_compound else ""
            target[link.part.word] = word._replace(lemma=_joined(start, link.part.lemma))
            # A word that occurs twice keeps its translation, or the reference would be at odds.
            if counts[link.sense.source] == 1 and link.part.word == ends[1]:
                others = (new._replace(lemma=_joined(start, new.lemma)) for new in draw(link))
                fitting = [new for new in others if not (start and "-" in new.form)]
                match = match._replace(substitutes=fitting)
            matches.append(match)
        matches.sort(key=lambda match: match.source_words.start)
        return pair._replace(target=target, matches=matches)

    def _substitutes(
        self, pair: AnnotatedPair, substitutes: Substitutes, chooser: random.Random, link: _Link
    ) -> list[WordType]:
        word, found = pair.target[link.part.word], list[WordType]()
        is_plural = _is_plural(pair.source[link.source])
        for _ in range(TRIES):
            lemma = substitutes.draw(link.sense, chooser)
            if lemma not in (link.part.lemma, word.form) and (
                form := self._words.replaced(pair.target, link.part, lemma, is_plural)
            ):
                found.append(WordType(form, lemma, word.spaced))
            if len(found) == SUBSTITUTES:
                break
        return found


def _is_plural(noun: WordType) -> bool:
    added = len(noun.form) - len(noun.lemma)
    return noun.form.lower() != noun.lemma.lower() and added <= _LONGEST_PLURAL_ENDING


def _form_a_phrase(first: _Link, last: _Link, target: Sentence) -> bool:
    """Whether a noun and the word before it become one compound, or neighbouring whole words."""
    if last.sense.part_of_speech != "noun" or first.sense.part_of_speech == "verb":
        return False
    parts = (first.part, last.part)
    if first.part.word == last.part.word:
        return first.part.start == 0 and first.part.end == last.part.start
    between = target[min(p.word for p in parts) + 1 : max(p.word for p in parts)]
    are_whole = all(part.end - part.start == len(target[part.word].form) for part in parts)
    return are_whole and [word.form for word in between] in ([], ["-"])


def _joined(start: str, lemma: str) -> str:
    return start + lemma.lower() if start else lemma


def _overlap(one: Match, other: Match) -> bool:
    sides = ((one.source_words, other.source_words), (one.target_words, other.target_words))
    return any(set(ours) & set(theirs) for ours, theirs in sides)
