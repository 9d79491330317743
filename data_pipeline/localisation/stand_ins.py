"""Chooses the words that a model sees in place of placeholders, so that no real text has them.

A stand-in is a letter and a number, such as `X1`. That of a count is the count itself, so that the
model writes the plural form that goes with it: `%d files` is read as `5 files`.
"""

import string
from collections.abc import Sequence, Set

import regex

from data_pipeline.localisation.arguments import goes_by_position
from data_pipeline.localisation.markup import PLACEHOLDER, blanked
from data_pipeline.morphology.words import Span

Counts = Sequence[tuple[str, int]]
"""Placeholders, each with the number that the model sees for it: `[("%d", 5)]`."""

_NUMBER = regex.compile(r"\w+([.,:/]\d\w*)*")
_LETTER_AND_DIGIT = regex.compile(r"\d(?<=\p{L}\d)")
_COUNTED = regex.compile(r"\s*(?!(of|out)\b)\p{L}")


def unused_letter(text: str) -> str:
    """A letter that no code in the text starts with: not X, if it mentions the `BMW X1`."""
    if not _LETTER_AND_DIGIT.search(text):
        return "X"
    used = set(regex.findall(r"\b([A-Z])\d+\b", PLACEHOLDER.sub(" ", text).upper() + " " + text))
    return next((letter for letter in "XYZ" + string.ascii_uppercase if letter not in used), "Ω")


def count_spans(text: str, spans: Sequence[Span], counts: Counts) -> list[Span]:
    """Where the text has counts that are not among the protected `spans`, as ICU's `#` is not."""
    if not counts:
        return []
    found = regex.finditer(r"\L<codes>", blanked(text, spans), codes=[code for code, _ in counts])
    return [match.span() for match in found]


def colliding_numbers(text: str, spans: Sequence[Span], counts: Counts) -> list[Span]:
    """The text's own numbers that could be taken for a count: for 5, both `5` and `2.5`."""
    wanted = {str(number) for code, number in counts if code in text}
    found = _NUMBER.finditer(blanked(text, spans)) if wanted else ()
    return [match.span() for match in found if wanted & {*regex.findall(r"\w+", match[0])}]


def counting(text: str, spans: Sequence[Span]) -> Span:
    """Which of several arguments selects the plural form: the first that stands before a noun."""
    return next((span for span in spans if _COUNTED.match(text, span[1])), spans[0])


def numbers_for(text: str, spans: Sequence[Span], counts: Counts) -> dict[Span, str]:
    """The number for each of the spans that is a count. No two placeholders share a number."""
    numbers = dict[Span, str]()
    for code, number in counts:
        own = [span for span in spans if text[slice(*span)] == code]
        if own and str(number) not in numbers.values():
            # Each %d is another argument, but each # is the same one.
            own = [counting(text, own)] if goes_by_position(code) else own
            numbers |= dict.fromkeys(own, str(number))
    return numbers


def without_strays(output: str, given: str, letter: str, stand_ins: Set[str]) -> str:
    """Drops what the model made of the stand-ins: `X7`, `x1`, `X`, `Xmi` or `FileX1`.

    `given` is the masked source and the terms. Their words are kept.
    """
    known = set(regex.findall(r"\w+", given))
    codes = [word.lower() for word in known - stand_ins if regex.search(r"\p{L}\d", word)]
    stray = rf"(?i:\b{letter}+\d\w*)|{letter}\d+\w*"
    if stand_ins:
        # Few real words start with X, and their sources have an x too.
        is_rare = letter == "X" and not regex.search(r"(?i)\bx\p{L}", given)
        stray += r"|\bX\w*" if is_rare else rf"|\b{letter}+\b"

    def kept(word: regex.Match[str]) -> str:
        # A word may hold a real code of the source, as `MX500s` does.
        if word["text"] in known or any(code in word["text"].lower() for code in codes):
            return word[0]
        rest = regex.sub(stray, "", word["text"])
        return word[0].replace(word["text"], rest) if rest else " " * word[0].endswith("-")

    cleaned = regex.sub(r"[ -]?(?P<text>\w+)-?", kept, output)
    return cleaned if cleaned == output else cleaned.lstrip(" -")
