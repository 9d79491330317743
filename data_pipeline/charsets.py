"""Which encoding a user's file is in."""

import logging
import tomllib
from collections.abc import Iterable, Sequence
from importlib import resources

import charset_normalizer

from data_pipeline.morphology.language_rules import base_language

logger = logging.getLogger(__name__)

UNICODE = ("utf_8", "utf_16")


def likely_encodings(languages: Iterable[str]) -> tuple[str, ...]:
    table = tomllib.loads((resources.files(__package__) / "charsets.toml").read_text("utf-8"))
    codes = set(map(base_language, languages))
    return (
        *UNICODE,
        *([page for page, users in table.items() if codes & set(users.split())] or ["cp1252"]),
    )


def choose_encoding(data: bytes, candidates: Sequence[str], place: object) -> str | None:
    # A list of terms can look like noise, so no amount of oddness rules an encoding out.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=list(candidates), threshold=float("inf")
    ).best()
    if match and match.encoding not in UNICODE:
        logger.info("%s is not Unicode; reading it as %s", place, match.encoding)
    return match.encoding if match else None
