"""Detects the text encoding of a user's file."""

import logging
from collections.abc import Iterable, Sequence

import charset_normalizer

from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table

logger = logging.getLogger(__name__)

UNICODE = ("utf_8", "utf_16")


def likely_encodings(languages: Iterable[str]) -> tuple[str, ...]:
    table = read_table(__package__, "charsets")
    codes = set(map(base_language, languages))
    pages = [page for page, users in table.items() if codes & set(users.split())]
    return (*UNICODE, *(pages or ["cp1252"]))


def choose_encoding(data: bytes, candidates: Sequence[str], place: object) -> str | None:
    """Picks a candidate that can decode `data`, preferring Unicode. None if there is none.

    A list of terms can look like noise to the detector, so a candidate is rejected only if it
    cannot decode the bytes. `place` names the file in the log.
    """
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=list(candidates), threshold=float("inf"), preemptive_behaviour=False
    )
    names = (match.encoding for match in matches)
    encoding = min(names, key=lambda name: name not in UNICODE, default=None)
    if encoding and encoding not in UNICODE:
        logger.info("%s is not Unicode; reading it as %s", place, encoding)
    return encoding
