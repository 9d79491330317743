"""What mining terms needs to know about the target language: its words, and how to replace one."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import capitalized
from data_pipeline.preparation.annotation import Sentence
from data_pipeline.preparation.swaps import inflection_of

SHORTEST_TERM = 3


class Part(NamedTuple):
    """A word of a sentence, or a part of a compound, that may be the translation of a term."""

    word: int
    lemma: str
    start: int
    end: int
    """`start` and `end` count the letters within the word."""


class TermWords:
    """The rules for a language without any of its own: whole words, inflected by their endings."""

    def __init__(self, lemmatizer: Lemmatizer) -> None:
        self._lemmatizer = lemmatizer

    def parts(self, sentence: Sentence) -> list[Part]:
        return [
            Part(index, word.lemma, 0, len(word.form))
            for index, word in enumerate(sentence)
            if word.form.isalpha() and len(word.form) >= SHORTEST_TERM and not word.form.isupper()
        ]

    def as_term(self, sentence: Sentence, part: Part, is_plural: bool) -> Part:
        """The part with the lemma that a glossary would give, knowing its source's number."""
        return part

    def can_be(self, lemma: str, part_of_speech: str) -> bool:
        return True

    def kind(self, lemma: str) -> Hashable:
        """Lemmas of one kind and part of speech are likely to fit in each other's place."""
        return lemma[-2:]

    def related(self, lemma: str, source_lemma: str) -> Sequence[str]:
        """Other lemmas that a glossary might prescribe, going by the spelling alone."""
        return ()

    def replaced(self, sentence: Sentence, part: Part, lemma: str, is_plural: bool) -> str | None:
        """The word with `lemma` in place of the part, inflected alike. None if it does not fit."""
        old, new = sentence[part.word].form, lemma.lower()
        inflection = inflection_of(old.lower(), part.lemma.lower())
        if not inflection or not new.endswith(inflection.lemma_tail):
            return None
        form = new.removesuffix(inflection.removed) + inflection.added
        if form != new and self._lemmatizer.lemmatize([form]) != [new]:
            return None
        return form if old.islower() else capitalized(form)
