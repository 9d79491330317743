"""Compares a translation with its source for what any translation must keep. It needs no model."""

import collections
import functools
from collections.abc import Mapping, Sequence

import regex

from data_pipeline.localisation.markup import protected_spans
from data_pipeline.localisation.numbers import NUMBER, Numbers, value_of

_ITEM = regex.compile(
    r"\b(?=\w*?[^\W_]_[^\W_]|\p{Latin}+\d)[A-Za-z]\w*"
    rf"|(?<![\p{{Latin}}\d_])(?P<number>{NUMBER})\p{{Latin}}*"
    r"|(?=[\p{So}\p{Sc}\p{Sm}\p{No}%§])\X"
)
"""A code such as `x86`, a number with its unit, or a symbol."""
_SIGN_OF_ITEM = regex.compile(r"[\d_\p{S}\p{No}%§]")
_COUNTS = regex.compile(r"\s?\p{L}")


def lost_items(
    source: str, text: str, spelled: Mapping[str, str], format_flags: Sequence[str] = ()
) -> list[str]:
    """The source's placeholders, addresses, numbers, codes and symbols that `text` lacks.

    A number may be in a local format. `spelled` has the target language's words for small numbers
    and for signs such as `%`. An item that is lost twice is listed twice.
    """
    spans = protected_spans(source, format_flags)
    codes = collections.Counter(source[start:end] for start, end in spans)
    lost = [code for code, count in codes.items() for _ in range(count - text.count(code))]
    for code in sorted(codes, key=len, reverse=True):
        source, text = source.replace(code, " "), text.replace(code, " ")
    if not _SIGN_OF_ITEM.search(source):
        return lost
    numbers, times_written = Numbers(text), functools.cache(_plain(text).count)

    @functools.cache
    def times_spelled(item: str) -> int:
        return len(regex.findall(rf"(?i)\b(?:{spelled[item]})", text)) if item in spelled else 0

    seen = collections.Counter[str]()
    for item in _ITEM.finditer(source):
        number = item["number"]
        seen[key := value_of(number) if number else _plain(item[0])] += 1
        if number:
            following = source[item.end("number") : item.end("number") + 8]
            # "2 books" may become "zwei Bücher", but "Step 2" keeps its digit.
            found = numbers.counts[key] + times_spelled(number) * bool(_COUNTS.match(following))
            is_kept = found >= seen[key] or numbers.has_parts(number, following)
        else:
            # The letter of a code as short as Q3 may be a word's: "3. Quartal".
            is_expanded = len(key) == 2 and key[1] in numbers.counts
            is_kept = is_expanded or times_written(key) + times_spelled(key) >= seen[key]
        if not is_kept:
            lost.append(item[0])
    return lost


def _plain(text: str) -> str:
    """Without what models change harmlessly: letter case, and the selector that colours emoji."""
    return text.lower().replace("\ufe0f", "")
