"""Interprets the column headings and status values of a glossary, by `labels.toml`."""

import functools
import re
import unicodedata
from collections.abc import Set
from typing import NamedTuple

import babel

from data_pipeline.support.language_tags import base_language, standard_tag
from data_pipeline.support.package_data import read_table

_LABELS = read_table(__package__, "labels")
_LONGEST_HEADING = 5
_FLAGS: dict[tuple[str | None, str | None], str] = {
    ("avoid", "yes"): "banned",
    ("preferred", "yes"): "preferred",
    ("translatable", "no"): "untranslatable",
    ("untranslatable", "yes"): "untranslatable",
    ("case_sensitive", "yes"): "case_sensitive",
    ("case_sensitive", "no"): "case_insensitive",
}
_TAG = re.compile(r"[a-z]{2,3}([-_]([a-z]{2}|[a-z]{4}|\d{3}))*", re.IGNORECASE)


class Heading(NamedTuple):
    """The meaning of a column heading: `Status (cs)` has language `cs` and role `status`."""

    language: str | None
    """A standard tag."""
    role: str | None


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


@functools.cache
def _meanings(section: str) -> dict[str, str]:
    return {_folded(word): key for key, words in _LABELS[section].items() for word in words}


def value_meaning(text: str) -> str | None:
    return _meanings("values").get(_folded(text)) if text else None


def flag_meaning(role: str | None, text: str) -> str | None:
    """The status that a yes or no amounts to: `true` under `forbidden` is `banned`."""
    return _FLAGS.get((role, value_meaning(text)))


def case_sensitivity(meanings: Set[str | None]) -> bool | None:
    if "case_sensitive" in meanings:
        return True
    return False if "case_insensitive" in meanings else None


def parts_of_speech_in(text: str) -> tuple[str, ...]:
    """Reads `Verb`, `n.` or `noun / verb`. Empty if the text is anything else."""
    names = _meanings("parts_of_speech")
    found = [names.get(_folded(part), "") for part in re.split("[,;/|]| or ", text)]
    return tuple(dict.fromkeys(found)) if all(found) else ()


def column_role(text: str) -> str | None:
    """What a column or a TBX field of this name holds."""
    return _meanings("columns").get(_folded(text))


@functools.cache
def _language_names(pair: tuple[str, str]) -> dict[str, str]:
    """Maps language names to codes, for languages that have a two-letter code.

    The other languages are so many that ordinary words would be mistaken for them.
    """
    names = {_folded(name): code for name, code in _LABELS["languages"].items()}
    for locale in filter(babel.localedata.exists, ("en", *map(base_language, pair))):
        known = babel.Locale(locale).languages.items()
        names |= {_folded(name): code for code, name in known if len(code) == 2}
    return names


def language_code(text: str, pair: tuple[str, str]) -> str | None:
    """The standard tag for a code such as `EN-US`. None for anything else."""
    return _language_of(text, pair) if _TAG.fullmatch(text) else None


def _language_of(text: str, pair: tuple[str, str]) -> str | None:
    names, tag = _language_names(pair), standard_tag(text)
    is_tag = _TAG.fullmatch(text) and base_language(tag) in {
        *names.values(),
        *map(base_language, pair),
    }
    return names.get(_folded(text)) or (tag if is_tag else None)


def read_heading(cell: str, pair: tuple[str, str]) -> Heading:
    """Reads `cs-CZ`, `čeština`, `English (US)`, `Term [en]` or `Status (cs)`."""
    roles = _meanings("columns")
    whole = Heading(_language_of(cell, pair), roles.get(_folded(cell)))
    if any(whole):
        return whole
    parts = re.findall(r"[^\s()\[\]:_]+", cell)
    for index, part in enumerate(parts[:_LONGEST_HEADING]):
        if language := _language_of(part, pair):
            rest = _folded("".join(parts[:index] + parts[index + 1 :]))
            if rest in roles or _language_of(rest, pair) == language:
                return Heading(language, roles.get(rest))
            # memoQ writes `English_United_States`.
            if index == 0 and (cell.endswith(")") or "_" in cell) and rest in _regions():
                return Heading(language, None)
    return Heading(None, None)


@functools.cache
def _regions() -> set[str]:
    territories = babel.Locale("en").territories
    return {"uk", "usa", *map(_folded, [*territories, *territories.values()])}
