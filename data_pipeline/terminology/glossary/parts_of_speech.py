"""Compares the part of speech of a glossary's entry with that of a word in a sentence."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from data_pipeline.morphology.citation_forms import plain_parts_of_speech
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.taggers import Probabilities, Tagger, label_at, tagger_for
from data_pipeline.morphology.words import Word, is_punctuation
from data_pipeline.support.language_tags import base_language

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


class Expected(NamedTuple):
    """The parts of speech that a word must be one of, for a target to apply. Empty for any."""

    parts: tuple[str, ...]
    is_as_typed: bool
    """The word is written as in the entry, and not in a form derived from that."""


class PartsOfSpeech:
    """The parts of speech of a language pair's entries, and the tagger of its source language."""

    def __init__(self, source: Lemmatizer, target: Lemmatizer) -> None:
        self._source, self._target = source, target
        self.language = base_language(source.language)

    @functools.cached_property
    def tagger(self) -> Tagger | None:
        return tagger_for(self._source)

    def expected(self, source: str, target: str, given: Sequence[str]) -> tuple[str, ...]:
        """What the source must be for the target to apply. Empty if it applies in any case."""
        if "other" in given:
            return ()
        if not source.isalnum():
            # Only a noun or verb phrase has a word of its own kind: `by default` has no adverb.
            return tuple(given) if set(given) <= {"noun", "verb"} else ()
        parts = tuple(given) or self._plain(source, target)
        if given or not parts or not self.tagger:
            return parts
        possible = self.tagger.possible_parts(source)
        # In `approved` → `schválit`, the entry changes the part of speech on purpose.
        if possible is not None and possible.isdisjoint(_suited(parts, True)):
            return ()
        return parts

    def is_participle(self, source: str) -> bool:
        """Whether the source is a word like `modified`, which stands for no other verb form."""
        return bool(source.isalpha() and self.tagger and self.tagger.is_participle(source))

    def _plain(self, source: str, target: str) -> tuple[str, ...]:
        # In `Save` → `Uložit`, the capital is only that of a heading.
        if source[0].isupper() and self._target.lemmatize([target], sentence=True)[0].islower():
            target = target[0].lower() + target[1:]
        return plain_parts_of_speech(target, self._target)


class TaggedText:
    """A text whose sentences are tagged when a word of theirs is first asked about."""

    def __init__(self, words: Sequence[Word], parts: PartsOfSpeech) -> None:
        self._words, self._parts = words, parts
        self._sentences: dict[int, tuple[int, Callable[[int], Probabilities]]] = {}

    def may_be(self, span: range, expected: Expected) -> bool:
        """Whether the first or the last of the words may be of an expected part of speech."""
        suited, last = _suited(*expected), self._at(span[-1])
        if _is_likely(last, suited) or (len(span) > 1 and _is_likely(self._at(span[0]), suited)):
            return True
        # A noun that modifies another does the work of an adjective.
        if "adjective" in expected.parts and not self._is_break(span.stop):
            modifies = last.get("noun", 0) * self._at(span.stop).get("noun", 0)
            if modifies >= LEAST_PROBABILITY:
                return True
        label = label_at(self._words, span.start, self._parts.language)
        return bool(label) and _is_likely(self._tagged(label)(0), suited)

    def conflict(self, span: range, expected: Expected) -> str:
        """The reason to give if `may_be` is false."""
        tags = self._at(span[-1 if "verb" in expected.parts else 0])
        found = max(tags, key=tags.__getitem__).replace("other", "function word")
        return f"{_with_article(found)} here; the entry is {_with_article(expected.parts[0])}"

    def _at(self, index: int) -> Probabilities:
        if index not in self._sentences:
            start, end = index, index + 1
            while not self._is_break(start - 1):
                start -= 1
            while not self._is_break(end):
                end += 1
            tagged = (start, self._tagged(range(start, end)))
            self._sentences |= dict.fromkeys(range(start, end), tagged)
        start, probabilities = self._sentences[index]
        return probabilities(index - start)

    def _tagged(self, span: range) -> Callable[[int], Probabilities]:
        words, tagger = self._words[span.start : span.stop], self._parts.tagger
        # A word alone, such as the button `Display`, may be anything.
        if not tagger or sum(not is_punctuation(word.text) for word in words) < 2:
            return lambda _: {}
        closing = self._words[span.stop : span.stop + self._is_break(span.stop)]
        return tagger.tag([*words, *closing])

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


def _is_likely(tags: Probabilities, suited: set[str]) -> bool:
    return not tags or sum([tags[tag] for tag in suited if tag in tags]) >= LEAST_PROBABILITY


def _with_article(part: str) -> str:
    return f"an {part}" if part[0] == "a" else f"a {part}"
