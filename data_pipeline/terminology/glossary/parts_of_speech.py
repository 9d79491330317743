"""Compares the part of speech of a glossary's entry with that of a word in a sentence."""

import functools
from collections.abc import Sequence

from data_pipeline.morphology.citation_forms import plain_parts_of_speech
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.taggers import Probabilities, Tagger, label_at, tagger_for
from data_pipeline.morphology.words import Word, is_punctuation, split_words

LEAST_PROBABILITY = 0.3
"""An entry is skipped if the word is less likely than this to be its part of speech."""

_SUITED_TAGS = {
    "noun": {"noun"},
    "verb": {"verb", "gerund", "participle"},
    "adjective": {"adjective", "gerund", "participle"},
    "adverb": {"adverb", "adjective"},
}
_BREAKS = frozenset('.!?:;|…–—•"“”„«»()[]')
"""After these, a new sentence or a quoted label may start."""


class PartsOfSpeech:
    """The parts of speech of a language pair's entries, and the tagger of its source language."""

    def __init__(self, source: Lemmatizer, target: Lemmatizer) -> None:
        self._source, self._target = source, target
        self.language = source.language

    @functools.cached_property
    def tagger(self) -> Tagger | None:
        return tagger_for(self._source)

    def expected(self, source: str, target: str, given: Sequence[str]) -> tuple[str, ...]:
        """What the source must be for the target to apply. Empty if it applies in any case."""
        if "other" in given:
            return ()
        words = split_words(source)
        if len(words) > 1:
            # Only a noun or verb phrase has a word of its own kind: `by default` has no adverb.
            return tuple(given) if set(given) <= {"noun", "verb"} else ()
        parts = tuple(given) or self._plain(source, target)
        if not parts or not self.tagger:
            return ()
        possible = self.tagger.possible_parts(source)
        # In `approved` → `schválit`, the entry changes the part of speech on purpose.
        if possible is not None and not given and possible.isdisjoint(_suited(parts, True)):
            return ()
        return parts

    def is_participle(self, source: str) -> bool:
        """Whether the source is a word like `modified`, which stands for no other verb form."""
        if not (source.isalpha() and self.tagger):
            return False
        possible = self.tagger.possible_parts(source) or set()
        return "participle" in possible and "verb" not in possible

    def _plain(self, source: str, target: str) -> tuple[str, ...]:
        # In `Save` → `Uložit`, the capital is only that of a heading.
        if source[0].isupper() and self._target.lemmatize([target], sentence=True)[0].islower():
            target = target[0].lower() + target[1:]
        return plain_parts_of_speech(target, self._target)


class TaggedText:
    """A text whose sentences are tagged when a word of theirs is first asked about."""

    def __init__(self, words: Sequence[Word], parts: PartsOfSpeech) -> None:
        self._words, self._parts = words, parts
        self._tags: dict[int, Probabilities] = {}

    def conflict(self, span: range, expected: Sequence[str], is_as_typed: bool) -> str | None:
        """Why the words are not of an expected part of speech. None if they may be."""
        if not expected:
            return None
        suited = _suited(tuple(expected), is_as_typed)
        readings = [self._at(span[0]), self._at(span[-1])]
        if not all(readings):
            return None
        likelihood = max(_total(tags, suited) for tags in readings)
        # A noun that modifies another does the work of an adjective.
        if "adjective" in expected and not self._is_break(span.stop):
            likelihood += readings[-1].get("noun", 0) * self._at(span.stop).get("noun", 0)
        if likelihood >= LEAST_PROBABILITY:
            return None
        if label := label_at(self._words, span.start, self._parts.language):
            first = self._tagged(label)[0]
            if not first or _total(first, suited) >= LEAST_PROBABILITY:
                return None
        tags = readings[-1 if "verb" in expected else 0]
        found = max(tags, key=tags.__getitem__).replace("other", "function word")
        return f"{_with_article(found)} here; the entry is {_with_article(expected[0])}"

    def _at(self, index: int) -> Probabilities:
        if index not in self._tags:
            start, end = index, index + 1
            while not self._is_break(start - 1):
                start -= 1
            while not self._is_break(end):
                end += 1
            self._tags.update(zip(range(start, end), self._tagged(range(start, end)), strict=True))
        return self._tags[index]

    def _tagged(self, span: range) -> Sequence[Probabilities]:
        words, tagger = self._words[span.start : span.stop], self._parts.tagger
        # A word alone, such as the button `Display`, may be anything.
        if not tagger or sum(not is_punctuation(word.text) for word in words) < 2:
            return [{}] * len(words)
        closing = self._words[span.stop : span.stop + self._is_break(span.stop)]
        return tagger.tag([*words, *closing])[: len(words)]

    def _is_break(self, index: int) -> bool:
        if not 0 <= index < len(self._words):
            return True
        word = self._words[index]
        return word.text in _BREAKS or (word.text == "-" and word.spaced)


@functools.cache
def _suited(parts: tuple[str, ...], is_as_typed: bool) -> set[str]:
    """The tags that suit the parts. The noun `billing` may be a gerund, but not the noun `bill`."""
    tags = {tag for part in parts for tag in _SUITED_TAGS[part]}
    return tags | {"gerund", "participle"} if is_as_typed else tags


def _total(tags: Probabilities, suited: set[str]) -> float:
    return sum(probability for tag, probability in tags.items() if tag in suited)


def _with_article(part: str) -> str:
    return f"an {part}" if part[0] == "a" else f"a {part}"
