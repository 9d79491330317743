"""Recognises output that has broken down: empty, far too short, or in a loop."""

import unicodedata
from collections.abc import Iterator

import regex

EMPTY, REPEATS, TOO_SHORT = "empty", "repeats itself", "far too short"
SHORTEST_RATIO = 0.4
"""The shortest length of a translation, as a share of its source's."""
SHORTEST_COMPARED = 30
"""A source with fewer characters may well translate as one word."""
LONGEST_REPEAT = 30
"""The longest phrase, in words, whose repetition is noticed."""


def degenerations(source: str, text: str) -> Iterator[str]:
    """The ways in which a model's output has broken down: `EMPTY`, `REPEATS` and `TOO_SHORT`."""
    if any(map(str.isalpha, source)) and not any(map(str.isalnum, text)):
        yield EMPTY
    elif (length := _length(source)) >= SHORTEST_COMPARED and _length(
        text
    ) < SHORTEST_RATIO * length:
        yield TOO_SHORT
    if _has_loop(text, shortest_word=4) and not _has_loop(source, shortest_word=1):
        yield REPEATS


def _length(text: str) -> int:
    """A Chinese, Japanese or Korean character says about as much as three letters."""
    return sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)


def _has_loop(text: str, shortest_word: int) -> bool:
    """Whether a word stands three times in a row, or a phrase of four words or more twice.

    A word below `shortest_word` has to stand four times: German has "die, die die".
    """
    words = regex.findall(r"\w+", text.lower())
    for size in range(1, LONGEST_REPEAT + 1):
        needed, run = size * (2 if size < 4 else 1), 0
        for word, earlier in zip(words[size:], words, strict=False):
            run = run + 1 if word == earlier else 0
            if run >= needed + (size == 1 and len(word) < shortest_word):
                return True
    return bool(regex.search(r"(\p{L}{2,20})\1{3}", text))
