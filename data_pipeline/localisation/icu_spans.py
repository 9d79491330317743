"""Finds where each wording of an ICU message is written, so that it can be edited in place.

`icu.py` parses and validates a message, but its parser does not say where the text is.
"""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import regex

from data_pipeline.morphology.words import Span

Selectors = frozenset[tuple[str, str]]
"""The choices that lead to a branch, such as `("count", "one")`."""

_TOKEN = regex.compile(
    r"''|'[{}#|<>](?:[^']|'')*'"
    r"|\{\s*(?P<name>\w+)\s*,\s*(?:plural|select|selectordinal)\s*,(?:\s*offset:\s*\d+)?"
    r"|(?P<argument>\{(?:[^{}]|(?&argument))*\})|(?P<closing>\})"
)
_BRANCH = regex.compile(r"\s*([^\s{}]+)\s*\{")


class Wording(NamedTuple):
    """One way through a message: the choices made, and the spans that are not read on the way."""

    selectors: Selectors = frozenset()
    skipped: tuple[Span, ...] = ()


def wordings(message: str) -> list[Wording]:
    """The message must have passed `icu.expand`, which limits its depth and its branches."""
    return _read(message, 0)[0]


def nearest_selectors(offered: Collection[Selectors], wanted: Selectors) -> Selectors:
    """The source's branch for one of the translation, whose language may have more plural forms."""

    def likeness(own: Selectors) -> tuple[int, int]:
        return len(own & wanted), sum(choice == "other" for _, choice in own)

    return wanted if wanted in offered else max(offered, key=likeness)


def _read(message: str, at: int) -> tuple[list[Wording], int]:
    """The wordings of the text from `at` to its closing brace, and the offset of that brace."""
    found = [Wording()]
    while (token := _TOKEN.search(message, at)) and not token["closing"]:
        at, branches = token.end(), []
        while token["name"] and (opening := _BRANCH.match(message, at)):
            inner, end = _read(message, opening.end())
            branches += [(opening, end, wording) for wording in inner]
            at = end + 1
        if branches:
            at = message.find("}", at) + 1 or len(message)
            found = [
                Wording(
                    before.selectors | {(token["name"], opening[1])} | own.selectors,
                    (*before.skipped, (token.start(), opening.end()), *own.skipped, (end, at)),
                )
                for before, (opening, end, own) in itertools.product(found, branches)
            ]
    return found, token.start() if token else len(message)
