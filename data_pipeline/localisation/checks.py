"""Compares a translation with its source for what any translation must keep. It needs no model."""

import collections
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import regex

from data_pipeline.localisation.markup import protected_spans

EMPTY, REPEATS, TOO_SHORT = "empty", "repeats itself", "far too short"
SHORTEST_RATIO = 0.4
"""The shortest length of a translation, as a share of its source's."""
SHORTEST_COMPARED = 30
"""A source with fewer characters may well translate as one word."""
LONGEST_REPEAT = 30
"""The longest phrase, in words, whose repetition is noticed."""

_NUMBER = r"\d+(?:[.,:/'’]\d+)*"
_SPACED_NUMBER = r"(?<![\d.,])\d{1,3}(?:\s\d{3})+\b(?:[.,]\d+)?"
_THOUSANDS = regex.compile(r"[.,'’\s](?=\d{3}(?!\d))")
_ITEM = regex.compile(
    r"(?P<identifier>\b(?=\w{3})(?=\w*?[^\W_]_[^\W_]|\p{Latin}+\d)[A-Za-z]\w*)"
    rf"|(?<![\p{{Latin}}\d_])(?P<number>{_SPACED_NUMBER}|{_NUMBER})\p{{Latin}}*"
    r"|(?=[\p{So}\p{Sc}\p{Sm}%§])\X"
)
_COUNTS = regex.compile(r"\s?\p{L}")
_AFTERNOON = regex.compile(r"(?i)\s?p\.?m\b")


def lost_items(
    source: str, text: str, spelled: Mapping[str, str], format_flags: Sequence[str] = ()
) -> list[str]:
    """The source's placeholders, addresses, numbers, identifiers and symbols that `text` lacks.

    A number may be in a local format. `spelled` has the target language's words for small numbers
    and for signs such as `%`. An item that is lost twice is listed twice.
    """
    spans = protected_spans(source, format_flags)
    codes = collections.Counter(source[start:end] for start, end in spans)
    lost = [code for code, count in codes.items() for _ in range(count - text.count(code))]
    for code in sorted(codes, key=len, reverse=True):
        source, text = source.replace(code, " "), text.replace(code, " ")
    values = collections.Counter(map(_value, regex.findall(_NUMBER, text)))
    values.update(map(_value, regex.findall(_SPACED_NUMBER, text)))
    seen = collections.Counter[object]()
    for item in _ITEM.finditer(source):
        if number := item["number"]:
            seen[value := _value(number)] += 1
            # "2 books" may become "zwei Bücher", but "Step 2" keeps its digit.
            counts = _COUNTS.match(source, item.end("number"))
            found = values[value] + _times_spelled(number if counts else "", text, spelled)
            is_kept = found >= seen[value] or _is_reordered(item, values)
        else:
            seen[plain := _plain(item[0])] += 1
            is_kept = (
                _plain(text).count(plain) + _times_spelled(plain, text, spelled) >= seen[plain]
            )
        if not is_kept:
            lost.append(item[0])
    return lost


def with_numbers_as_typed(text: str, source: str, lost: Sequence[str]) -> str:
    """Corrects a number that has the digits of a lost one but wrong separators: `25` for `2.5`."""
    by_digits = {
        regex.sub(r"\D", "", item): item for item in lost if regex.fullmatch(_NUMBER, item)
    }
    given = set(map(_value, regex.findall(_NUMBER, source)))

    def corrected(number: regex.Match[str]) -> str:
        digits = regex.sub(r"\D", "", number[0])
        return number[0] if _value(number[0]) in given else by_digits.get(digits, number[0])

    return regex.sub(rf"\b{_NUMBER}", corrected, text)


def _plain(text: str) -> str:
    """Without what models change harmlessly: letter case, and the selector that colours emoji."""
    return text.lower().replace("\ufe0f", "")


def _value(number: str) -> tuple[int, ...]:
    """A number in any format: `1,000.5`, `1.000,5` and `1 000,5` all give (1000, 5)."""
    joined = _THOUSANDS.sub("", number)
    # In `1.000.5` one sign has both roles, so it is not that number.
    if any(sign in joined for sign in _THOUSANDS.findall(number)):
        joined = number
    # Python refuses to read over 4,300 digits at once.
    return tuple(map(int, regex.findall(r"\d{1,1000}", joined)))


def _times_spelled(item: str, text: str, spelled: Mapping[str, str]) -> int:
    return len(regex.findall(rf"(?i)\b(?:{spelled[item]})", text)) if item in spelled else 0


def _is_reordered(item: regex.Match[str], values: Mapping[tuple[int, ...], int]) -> bool:
    """Whether the item is a date, a time or a list, and the translation has all of its parts."""
    number, is_afternoon = item["number"], _AFTERNOON.match(item.string, item.end("number"))
    if not (is_afternoon or regex.search(r"[:/\s]|\d\.\d+\.\d|\d,\d\d?,\d", number)):
        return False
    written = {part for value in values for part in value}
    first, *others = map(int, regex.findall(r"\d{1,1000}", number))
    has_first = first in written or bool(is_afternoon and first + 12 in written)
    # Zero minutes are often left out.
    return has_first and written >= set(others) - {0}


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
