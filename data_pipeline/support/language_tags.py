"""Compares language tags such as `cs`, `cs-CZ` and `ces`."""

import re
from collections.abc import Iterable, Sequence

import babel.core

from data_pipeline.support.errors import InputError


def base_language(tag: str) -> str:
    """`cs` for `cs-CZ`."""
    return re.split("[-_]", tag)[0].lower()


def standard_tag(tag: str) -> str:
    """`cs-cz` for `cs_CZ`, and `cs` for `ces` or `cze`."""
    base, *rest = re.split("[-_]", tag.strip().lower())
    if len(base) == 3:
        base = base_language(babel.core.get_global("language_aliases").get(base, base))
    return "-".join([base, *rest])


def standard_language(tag: str) -> str:
    """`cs` for `cs_CZ`, `ces` or `cze`."""
    return base_language(standard_tag(tag))


def same_language(tags: Iterable[str], wanted: str) -> set[str]:
    """The `tags` (in standard form) that match the language `wanted`.

    If `wanted` names a region and `tags` has it, only that tag matches. Otherwise any region does.
    """
    tags, wanted = set(tags), standard_tag(wanted)
    if "-" in wanted and wanted in tags:
        return {wanted}
    return {tag for tag in tags if base_language(tag) == base_language(wanted)}


def require_languages(what: str, loaded: Sequence[str], wanted: Sequence[str]) -> None:
    """Refuses a glossary or memory that was loaded for another pair of languages."""
    if list(map(base_language, loaded)) != list(map(base_language, wanted)):
        raise InputError(
            f"the {what} was loaded for {' to '.join(loaded)}; load it for {' to '.join(wanted)}"
        )
