"""Snowball stemming, which the paper tries as a cheap alternative to lemmas (appendix B.4)."""

import Stemmer as snowball

from data_pipeline.morphology.words import in_case_of, respell, split_words
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import base_language


class Stemmer:
    """The Snowball stemmer of one language."""

    def __init__(self, language: str) -> None:
        try:
            self._stemmer = snowball.Stemmer(base_language(language))
        except KeyError:
            raise InputError(
                f"there is no Snowball stemmer for '{language}'; use lemmas instead of stems"
            ) from None
        self.signature = f"snowball:{snowball.version()}|lang:{base_language(language)}"

    def stem(self, word: str) -> str:
        """The word's stem, in the word's letter case."""
        return in_case_of(word, self._stemmer.stemWord(word.lower()) or word)

    def stems(self, phrase: str) -> str:
        words = split_words(phrase)
        return respell(words, [self.stem(word.text) for word in words])
