"""Turns the bytes of a user's file into text."""

import logging
import math
from collections.abc import Iterable, Sequence

from charset_normalizer import from_bytes

from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table

logger = logging.getLogger(__name__)

UNICODE = ("utf_8", "utf_16")


def likely_encodings(languages: Iterable[str]) -> tuple[str, ...]:
    """Unicode, and the code pages in which Windows programs save these languages."""
    table = read_table(__package__, "charsets")
    codes = set(map(base_language, languages))
    pages = [page for page, users in table.items() if codes & set(users.split())]
    return (*UNICODE, *(pages or ["cp1252"]))


def encoding_of(data: bytes, candidates: Sequence[str], place: object, flag: str = "") -> str:
    """The candidate that `data` is in, or the first if it is in none, so that decoding says where.

    A code page is a guess, so a warning names `place` and the `flag` that overrules it.
    """
    if len(candidates) == 1:
        return candidates[0]
    # Terms and symbols look like noise to the library, so its score must not rule out Unicode.
    matches = from_bytes(
        data, cp_isolation=list(candidates), threshold=math.inf, preemptive_behaviour=False
    )
    names = [match.encoding for match in matches]
    encoding = min(names, key=lambda name: name not in UNICODE, default=candidates[0])
    if encoding not in UNICODE:
        logger.warning(
            "%s: is not valid UTF-8, so it is read as %s; if that is wrong, %ssave it as UTF-8",
            *(place, encoding, f"give {flag} or " if flag else ""),
        )
    return encoding


def decode(
    data: bytes, candidates: Sequence[str], place: object, flag: str = ""
) -> tuple[str, str]:
    """A whole file's text, and its encoding."""
    encoding = encoding_of(data, candidates, place, flag)
    remedy = "save it as UTF-8" + f" or give the right {flag}" * bool(flag)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "ignore").count("\n") + 1
        raise InputError(f"{place}:{line}: is not {encoding} text; {remedy}") from None
    if "\0" in text:
        raise InputError(f"{place}: is not text in a usual encoding; {remedy}")
    return text, encoding
