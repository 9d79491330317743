"""Reads the files of the WMT terminology tasks into this project's JSON records."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.support.language_tags import base_language

_WMT23_TERMS = re.compile(r"\.term\.\w+$")
WMT25_CONDITIONS = ("proper", "random", "noterm")
"""What a system was given: the right terms, random words of the reference, or nothing."""
_WMT25_KEYS = ("terms", *WMT25_CONDITIONS)


def is_wmt23(path: Path | None) -> bool:
    return path is not None and bool(_WMT23_TERMS.search(path.name))


def read_wmt23(path: Path, languages: tuple[str, str]) -> Iterator[dict[str, Any]]:
    """`X.term.proper` lists each line's inflected terms; `X.en` and `X.cs` hold the text."""
    source, target = map(base_language, languages)
    sources, references = (
        path.with_name(_WMT23_TERMS.sub(f".{code}", path.name)) for code in (source, target)
    )
    files = [path, sources, *([references] if references.exists() else [])]
    number = 1
    try:
        for line, *texts in zip(*map(read_lines, files), strict=True):
            pairs = json.loads(line or "[]")
            terms = [{"source": p[source], "target": p[target], "form": p[target]} for p in pairs]
            yield {"terms": terms, **dict(zip(("source", "reference"), texts, strict=False))}
            number += 1
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f'{path}:{number}: needs a list like [{{"{source}": "...", "{target}": "..."}}] '
            f"for each line of {sources.name}; check the files and the languages"
        ) from None


def from_wmt25(fields: dict[str, Any], languages: tuple[str, str], place: str) -> dict[str, Any]:
    """A line like `{"en": ..., "de": ..., "proper": {source: target}}`. Others pass unchanged.

    The released test set has a dictionary for each condition: these go under `conditions`, and the
    terms are the proper ones. A participant's input and submission have just one, named `terms`.
    """
    source, target = map(base_language, languages)
    listed = {key: fields[key] for key in _WMT25_KEYS if isinstance(fields.get(key), dict)}
    if "source" in fields or source not in fields or not listed:
        return fields
    others = [key for key in fields if len(key) == 2 and key not in (source, "id")]
    if others and target not in others:
        raise InputError(
            f"{place}: is for {source} to {others[0]}, not to {target}; use a file for this pair"
        )
    conditions = {
        key: [{"source": word, "target": wanted} for word, wanted in terms.items()]
        for key, terms in listed.items()
    }
    terms = conditions.pop("terms") if "terms" in conditions else next(iter(conditions.values()))
    record = {"source": fields[source], "reference": fields.get(target), "terms": terms}
    return record | {"conditions": conditions}
