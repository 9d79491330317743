"""Reads a system's translations of a test set."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.support.language_tags import base_language
from data_pipeline.terminology.requests import parse_json_line

logger = logging.getLogger(__name__)

_RECORD = re.compile(r'\s*\{\s*"[^"]*"\s*:')


def read_aligned(path: Path, count: int) -> list[str]:
    """A file with a line for each of `count` sentences. Blank lines may follow."""
    lines = list(read_lines(path))
    if len(lines) < count or any(line.strip() for line in lines[count:]):
        raise InputError(
            f"{path}: has {len(lines)} lines but the test set has {count}; "
            "give one translation a line"
        )
    return lines[:count]


def read_hypotheses(
    path: Path, count: int, languages: tuple[str, str] | None = None, sources: Sequence[str] = ()
) -> list[str]:
    """Plain text, the JSON lines of `lcmt translate` or, given `languages`, a WMT25 submission.

    It warns if the JSON lines have other sources than `sources`.
    """
    lines = read_aligned(path, count)
    if not _RECORD.match(next(filter(str.strip, lines), "")):
        return lines
    source, target = map(base_language, languages) if languages else ("source", "translation")
    texts, mismatched = [], []
    for number, line in enumerate(lines, 1):
        fields = parse_json_line(line, f"{path}:{number}") if line.strip() else {target: ""}
        text = fields.get("translation", fields.get(target))
        if not isinstance(text, str):
            raise InputError(
                f'{path}:{number}: has no "translation"; give the output of lcmt translate'
                + f', or a WMT25 submission with text under "{target}"' * bool(languages)
            )
        texts.append(text)
        own, wanted = (
            fields.get("source", fields.get(source)),
            "".join(sources[number - 1 : number]),
        )
        if wanted and isinstance(own, str) and clean(own) != clean(wanted):
            mismatched.append(number)
    if mismatched:
        logger.warning(
            "%s:%d: has another source than the test set (%d of %d lines do); check their order",
            *(path, mismatched[0], len(mismatched), count),
        )
    return texts
