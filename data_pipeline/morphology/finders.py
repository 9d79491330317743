"""Finds a term where the text does not have one of its listed forms as whole words."""

from collections.abc import Iterator, Sequence

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import (
    Span,
    Word,
    capitalized,
    occurrences,
    split_characters,
    split_words,
)


def in_unspaced_text(phrase: str, words: Sequence[Word]) -> Iterator[Span]:
    """The spans of `文件` in `打开文件夹`. A Latin word must still be whole: no `API` in `APIs`."""
    parts = [part.text for part in split_characters(split_words(phrase))]
    characters = split_characters(words)
    texts = [character.text for character in characters]
    for wanted in (parts, [capitalized(parts[0]), *parts[1:]]):
        for first in occurrences(wanted, texts):
            yield characters[first].start, characters[first + len(parts) - 1].end


def negated(prefix: str, forms: Sequence[Sequence[str]], words: Sequence[Word]) -> Iterator[Span]:
    """The spans of a verb with its negation: "do not save" still uses the term "save".

    `forms` has those of each word of the term. The search is never offered the negated ones.
    """
    for first in range(len(words) - len(forms) + 1):
        verb, *others = run = words[first : first + len(forms)]
        lower = verb.text.lower()
        is_negated = lower.startswith(prefix) and lower.removeprefix(prefix) in forms[0]
        if is_negated and all(w.text in own for w, own in zip(others, forms[1:], strict=True)):
            yield verb.start, run[-1].end


def by_lemma(phrase: str, lemmatizer: Lemmatizer, words: Sequence[Word]) -> Iterator[Span]:
    """The spans of the words that have the phrase's lemmas."""
    wanted, lemmas = (
        [lemma.lower() for lemma in lemmatizer.lemmatize([word.text for word in text])]
        for text in (split_words(phrase), words)
    )
    for first in occurrences(wanted, lemmas):
        yield words[first].start, words[first + len(wanted) - 1].end
