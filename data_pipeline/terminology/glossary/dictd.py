"""Reads a FreeDict dictionary in dictd's format: an index, and the articles that it points to."""

import gzip
import re
import string
import zlib
from collections.abc import Iterator
from pathlib import Path

import regex

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.support.language_tags import standard_language
from data_pipeline.terminology.glossary.concepts import Concept
from data_pipeline.terminology.terms import MAX_TERM_CHARACTERS

ENDINGS = (".index", ".dict.dz", ".dict")
_DIGITS = {
    digit: value
    for value, digit in enumerate(
        string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
    )
}
_NAMED_PAIR = re.compile(r"freedict-([a-z]{3})-([a-z]{3})$")
# Not part of a term: (nested comments), [subject], <part of speech>, {reference}, /pronunciation/.
_ASIDE = regex.compile(r"(\((?:[^()]|(?1))*\))|\[[^]]*\]|<[^>]*>|\{[^}]*\}|(?<!\S)/[^/]+/(?!\w)")
_SENSE_NUMBER = re.compile(r"^\s*([IVX]+\.\s+)?(\d+\.(\s+|$))?")
_REMARK = re.compile(r'\s+("|(Note|Synonyms?|Antonyms?|[Ss]ee(\s+also)?):)')
_IDIOM_TRANSLATION = re.compile(r"\s+- ")


def is_dictd(path: Path) -> bool:
    if path.suffix.lower() == ".dict":  # Plain lists of words have this ending too.
        return path.with_suffix(".index").is_file()
    return path.name.lower().endswith(ENDINGS)


def read_dictd(path: Path, pair: tuple[str, str], max_bytes: int) -> list[Concept]:
    """Reads every article as a concept. `path` is the `.index` or the `.dict(.dz)` file."""
    name = next(path.name[: -len(end)] for end in ENDINGS if path.name.lower().endswith(end))
    named = _NAMED_PAIR.search(name)
    if named and [*map(standard_language, named.groups())] != [*map(standard_language, pair)]:
        raise InputError(
            f"{path}: translates {' to '.join(named.groups())}; "
            f"use a dictionary from {pair[0]} to {pair[1]}"
        )
    index, *bodies = (path.with_name(name + ending) for ending in ENDINGS)
    articles = _articles(next(filter(Path.is_file, bodies), bodies[0]), max_bytes)
    places: dict[tuple[int, int], str] = {}
    for number, line in enumerate(read_lines(index), 1):
        if not line.strip() or line.startswith(("00database", "00-database")):
            continue
        try:
            start, length = map(_number, line.split("\t")[1:3])
            if start + length > len(articles):
                raise ValueError
        except (KeyError, ValueError):
            raise InputError(
                f"{index}:{number}: points to no article; install the dictionary again"
            ) from None
        places.setdefault((start, length), f"{index}:{number}")
    return [
        _concept(articles[start : start + length].decode(errors="replace"), place)
        for (start, length), place in places.items()
    ]


def _articles(path: Path, max_bytes: int) -> bytes:
    try:
        with gzip.open(path) if path.suffix == ".dz" else path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read ({getattr(error, 'strerror', None) or error}); "
            "a dictd dictionary is an .index and a .dict.dz file, side by side"
        ) from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: unpacks to over {max_bytes >> 20} MB; use a smaller dictionary")
    return data


def _number(digits: str) -> int:
    value = 0
    for digit in digits:
        value = 64 * value + _DIGITS[digit]
    return value


def _concept(article: str, place: str) -> Concept:
    """Parses an article: a headword, then senses. A line before a dashed line is an idiom."""
    headword, *lines = article.split("\n")
    senses = [
        _SENSE_NUMBER.sub("", line, count=1)
        for line, after in zip(lines, [*lines[1:], ""], strict=False)
        if not (_REMARK.match(line) or any(map(_IDIOM_TRANSLATION.match, (line, after))))
    ]
    targets = [phrase for sense in senses for phrase in _phrases(sense)]
    return Concept(list(_phrases(headword)), targets, (), True, place)


def _phrases(text: str) -> Iterator[str]:
    """The phrases in a list. Any that is too long for a term is a definition, and is dropped."""
    parts = map(clean, re.split("[,;] ", _ASIDE.sub(" ", text)))
    return (part for part in parts if 0 < len(part) <= MAX_TERM_CHARACTERS)
