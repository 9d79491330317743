"""Compares numbers across the formats of different languages."""

import collections
from collections.abc import Sequence

import regex

_SIGN = r"(?:(?<![^\s(])[-−])?"
_PLAIN = rf"\d{{4}}-\d\d-\d\d|{_SIGN}\d+(?:[.,:/'’]\d+)*"
_SPACED = rf"{_SIGN}(?<![\d.,])\d{{1,3}}(?:\s\d{{3}})+\b(?:[.,]\d+)?"
NUMBER = f"{_SPACED}|{_PLAIN}"
_THOUSANDS = regex.compile(r"[.,'’\s](?=\d{3}(?!\d))")
_DATE_OR_LIST = regex.compile(
    r"\d+/\d+/\d+|\d\d?\.\d\d?\.\d{4}|\d{4}-\d\d-\d\d|\d+(,\d\d?){2,}|\d+(\s\d+)+"
)
_TIME_OF_DAY = regex.compile(r"(?i)\s?(?P<half>[ap])\.?m\b")


def value_of(number: str) -> str:
    """A number in one format: `1,000.50`, `1.000,5` and `1 000,5` all give `1000.5`."""
    joined = _THOUSANDS.sub("", number)
    # In `1.000.5` one sign has both roles, so it is not that number.
    if any(sign in joined for sign in _THOUSANDS.findall(number)):
        joined = number
    joined = regex.sub(r"\d", lambda digit: str(int(digit[0])), joined)
    value = joined.replace(",", ".").replace("−", "-")
    return value.rstrip("0").rstrip(".") if value.count(".") == 1 else value


class Numbers:
    """The numbers of a translation, in which to look for those of its source."""

    def __init__(self, text: str) -> None:
        # "2019 250" may be one number or two.
        written = regex.findall(_PLAIN, text) + regex.findall(_SPACED, text)
        self.counts = collections.Counter(map(value_of, written))
        self._parts = set(_parts(text))

    def has_parts(self, number: str, following: str) -> bool:
        """Whether it is a date, a time, a decade or a list, and all of its parts are there."""
        first, *others = _parts(number)
        time = _TIME_OF_DAY.match(following)
        if time or ":" in number:
            hours = {first, (first + 12) % 24} if time and time["half"] in "pP" else {first}
            # Zero minutes are often left out.
            return not hours.isdisjoint(self._parts) and self._parts >= set(others) - {0}
        if following.startswith("s") and regex.fullmatch(r"(19|20)\d0", number):
            return first % 100 in self._parts
        return bool(_DATE_OR_LIST.fullmatch(number)) and self._parts >= {first, *others}


def _parts(text: str) -> list[int]:
    # Python refuses to read over 4,300 digits at once.
    return list(map(int, regex.findall(r"\d{1,1000}", text)))


def with_numbers_as_typed(text: str, source: str, lost: Sequence[str]) -> str:
    """Corrects a number that has the digits of a lost one, but wrong signs: `25` for `2.5`."""
    by_digits = {_digits(item): item for item in lost if regex.fullmatch(_PLAIN, item)}
    given = Numbers(source).counts

    def corrected(number: regex.Match[str]) -> str:
        is_right = value_of(number[0]) in given
        return number[0] if is_right else by_digits.get(_digits(number[0]), number[0])

    return regex.sub(rf"(?<!\w)(?:{_PLAIN})", corrected, text)


def _digits(number: str) -> str:
    return regex.sub(r"\D", "", number)
