"""Finds which of a glossary's bans without a source occur in a translation."""

import collections
import unicodedata
from collections.abc import Sequence

from data_pipeline.morphology.words import clean, split_words
from data_pipeline.terminology.phrases import Phrases

_SHORTEST_STEM = 3
_LONGEST_ENDING = 3
_LONGEST_WORD = 60


class GlobalBans:
    """Bans that hold in every sentence, indexed so that only the likely ones need inflecting."""

    def __init__(self, bans: Sequence[str], phrases: Phrases) -> None:
        self.all, self._phrases = bans, phrases
        self._index: dict[str, list[str]] = collections.defaultdict(list)
        for ban in bans:
            word = max((word.text for word in split_words(ban)), key=len)
            folded = _folded(word)[:_LONGEST_WORD]
            stem = folded[: max(_SHORTEST_STEM, len(folded) - _LONGEST_ENDING)]
            # The lemma of `wählen Sie aus` is only the end of `auswählen`.
            ends = (f"-{folded[start:]}" for start in range(len(folded) - _SHORTEST_STEM))
            for key in {stem, f"-{self._lemma(word)}", *ends}:
                self._index[key].append(ban)

    def broken_by(self, text: str) -> list[str]:
        keys, text = set[str](), clean(text)
        for word in {word.text for word in split_words(text)} if self.all else ():
            folded = _folded(word)[:_LONGEST_WORD]
            keys.add(f"-{self._lemma(word)}")
            keys.update(folded[i:j] for j in range(len(folded) + 1) for i in range(j))
        likely = {ban for key in keys for ban in self._index.get(key, ())}
        return [ban for ban in sorted(likely) if self._phrases.is_banned(text, [ban])]

    def _lemma(self, word: str) -> str:
        return _folded(self._phrases.lemmatizer.lemmatize([word])[0])


def _folded(word: str) -> str:
    """Without capitals and accents, which inflection may change."""
    letters = unicodedata.normalize("NFD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)) or word
