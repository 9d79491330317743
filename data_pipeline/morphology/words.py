"""Splits text into words, and handles their spacing and letter case.

Throughout the project, a word is a run of letters and digits, or any one other character that is
not a space.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

# U+FE0F, which ends some emoji, matches \w but must not be joined to the word after it.
_WORD = regex.compile(r"\ufe0f|\w+|\S")
_CHARACTER = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d_]+|\X")
_ALPHANUMERIC = regex.compile(r"\w")

Span = tuple[int, int]
"""The characters from the first index up to the second."""


class Word(NamedTuple):
    """A word or punctuation mark with its character offsets in the text."""

    text: str
    start: int
    end: int
    spaced: bool
    """False for a word that is joined to the one before it, like the `+` of `C++`."""


def clean(text: str) -> str:
    """NFC, with single spaces between words, and without soft hyphens or zero-width spaces."""
    visible = text.replace("\u00ad", "").replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def split_words(text: str) -> list[Word]:
    words, previous_end = [], -1
    for match in _WORD.finditer(text):
        start, end = match.span()
        words.append(Word(match[0], start, end, start != previous_end))
        previous_end = end
    return words


def split_characters(words: Sequence[Word]) -> list[Word]:
    """Splits the words further: each character of a script without spaces becomes a word."""
    return [
        Word(part[0], word.start + start, word.start + end, word.spaced and not start)
        for word in words
        for part in _CHARACTER.finditer(word.text)
        for start, end in [part.span()]
    ]


def text_of(text: str, words: Sequence[Word], indices: range) -> str:
    """The stretch of `text` that those of its `words` cover."""
    return text[words[indices.start].start : words[indices.stop - 1].end]


def overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def is_punctuation(word: str) -> bool:
    return not _ALPHANUMERIC.match(word)


def respell(words: Sequence[Word], spellings: Sequence[str]) -> str:
    """The phrase with each word replaced, spaced as it was."""
    pairs = zip(words, spellings, strict=True)
    return "".join(" " * word.spaced + spelling for word, spelling in pairs).lstrip()


def capitalized(word: str) -> str:
    """The word with an initial capital. One that has capitals, like `iPhone`, is unchanged."""
    return word[:1].upper() + word[1:] if word.islower() else word


def with_capital(phrase: str) -> str:
    """The phrase with its first word capitalised, as at the start of a sentence."""
    first, *others = phrase.partition(" ")
    return capitalized(first) + "".join(others)


def in_case_of(model: str, word: str) -> str:
    """`word` in the letter case of `model`, which is another form of it."""
    if model.islower() or model.lower() == word.lower():
        return word.lower() if model.islower() else model
    if len(model) > 1 and model.isupper():
        return word.upper()
    pairs = zip(model, word.lower(), strict=False)
    head = "".join(b.upper() if a.isupper() else b for a, b in pairs)
    return head + word.lower()[len(model) :]


def occurrences(phrase: Sequence[str], words: Sequence[str]) -> Iterator[int]:
    """Each index at which `words` contains `phrase`."""
    for start in range(len(words) - len(phrase) + 1):
        if phrase and words[start] == phrase[0] and words[start : start + len(phrase)] == phrase:
            yield start
