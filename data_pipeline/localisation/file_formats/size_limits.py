"""Limits on the size of a target, as XLIFF and Weblate's flags give them."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import regex

MEASURES: dict[str, Callable[[str], int]] = {
    "characters": len,
    "glyphs": lambda text: len(regex.findall(r"\X", text)),
    "bytes": lambda text: len(text.encode()),
    "bytes of UTF-16": lambda text: len(text.encode("utf-16-le")),
    "bytes of UTF-32": lambda text: 4 * len(text),
}


class SizeLimit(NamedTuple):
    """The most that a target may hold, such as `SizeLimit("maxwidth", 20, "characters")`."""

    name: str
    """As the file calls it."""
    most: int
    measure: str
    """A key of `MEASURES`, or the file's word for what cannot be measured, such as `pixel`."""

    @property
    def is_measurable(self) -> bool:
        return self.measure in MEASURES

    def unmet(self, text: str) -> list[str]:
        size = MEASURES[self.measure](text) if self.is_measurable else 0
        message = f"{self.name}: {size} {self.measure} where {self.most} fit"
        return [message] if size > self.most else []


def limit_of(name: str, value: str | None, measure: str) -> list[SizeLimit]:
    """The limit, if `value` is a number or a range such as `1,20`. Nothing for `*` or None."""
    most = re.fullmatch(r"(?:\d+,)?\s*(\d{1,9})", (value or "").strip())
    return [SizeLimit(name, int(most[1]), measure)] if most else []


def split_flags(lines: Iterable[str]) -> tuple[str, ...]:
    """The flags in lines such as `#, c-format, max-length:20`."""
    flags = (flag.strip() for line in lines for flag in line.removeprefix("#").split(","))
    return tuple(filter(None, flags))


def limits_in_flags(flags: Iterable[str]) -> list[SizeLimit]:
    values = (flag.partition(":")[2] for flag in flags if flag.startswith("max-length:"))
    return [limit for value in values for limit in limit_of("max-length", value, "characters")]
