"""What a column's heading or a term's status means."""

import functools
import re
import unicodedata
from collections.abc import Iterable

import babel
import babel.core

from data_pipeline.morphology.language_rules import base_language
from data_pipeline.package_data import read_table

_LABELS = read_table(__package__, "labels")
_TAG = re.compile(r"[a-z]{2,3}([-_]([a-z]{2}|[a-z]{4}|\d{3}))*", re.IGNORECASE)


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


@functools.cache
def _meanings(section: str) -> dict[str, str]:
    return {_folded(word): key for key, words in _LABELS[section].items() for word in words}


def column_role(heading: str) -> str | None:
    return _meanings("columns").get(_folded(heading))


def value_meaning(text: str) -> str | None:
    return _meanings("values").get(_folded(text)) if text else None


def standard_tag(tag: str) -> str:
    """`cs-cz` for `cs_CZ`, and `cs` for `ces` or `cze`."""
    base, *rest = re.split("[-_]", tag.strip().lower())
    if len(base) == 3:
        base = base_language(babel.core.get_global("language_aliases").get(base, base))
    return "-".join([base, *rest])


def same_language(tags: Iterable[str], wanted: str) -> set[str]:
    """Those of the standard `tags` that serve: a named region exactly, or else any region."""
    tags, wanted = set(tags), standard_tag(wanted)
    if "-" in wanted and wanted in tags:
        return {wanted}
    return {tag for tag in tags if base_language(tag) == base_language(wanted)}


@functools.cache
def _language_names(pair: tuple[str, str]) -> dict[str, str]:
    """Only languages with a two-letter code: among all the rest, any word is some language's."""
    names = {_folded(name): code for name, code in _LABELS["languages"].items()}
    for locale in filter(babel.localedata.exists, ("en", *map(base_language, pair))):
        known = babel.Locale(locale).languages.items()
        names |= {_folded(name): code for code, name in known if len(code) == 2}
    return names


def column_language(heading: str, pair: tuple[str, str]) -> str | None:
    """The standard tag for `cs-CZ`, `ces`, `Czech`, `čeština`, `English (US)` or `Term [en]`."""
    names = _language_names(pair)
    outside = re.sub(r"\s*[(\[].*[)\]]$", "", heading)
    parts = [part for part in re.split(r"[\s()\[\]:_]+", heading) if part and not column_role(part)]
    for text in (heading, outside, "-".join(parts)):
        if _folded(text) in names:
            return names[_folded(text)]
        tag = standard_tag(text)
        if _TAG.fullmatch(text) and base_language(tag) in {
            *names.values(),
            *map(base_language, pair),
        }:
            return tag
    return None
