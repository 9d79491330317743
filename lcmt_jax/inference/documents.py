"""Fills the empty targets of an XLIFF or PO file."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from data_pipeline.localisation.access_keys import take_access_key
from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget
from data_pipeline.localisation.markup import BLOCK_TAG, BRANCHING_MESSAGE, PLACEHOLDER
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.translation import Translation

# Line breaks, tabs, block tags and the space around a text are its layout, and stay as they are.
_BREAK = rf"[\t\r\n]|(?i:{BLOCK_TAG.pattern.removeprefix('(?i)')})"
_LAYOUT = regex.compile(rf"(?P<layout>^\s+|\s+\Z| *(({_BREAK})\s*)+)|{PLACEHOLDER.pattern}")


class Filled(NamedTuple):
    """A document whose empty targets have been translated.

    Attributes:
        content: The bytes of the new file.
        targets: How many targets were filled.
        problems: A message for each unit that misses a term or was left untranslated.
    """

    content: bytes
    targets: int
    problems: list[str]


def _lines_and_layout(text: str) -> list[str]:
    """Splits text into [line, layout, ..., line], never inside a placeholder or ICU message."""
    matches = () if BRANCHING_MESSAGE.search(text) else _LAYOUT.finditer(text)
    cuts = [cut for match in matches if match["layout"] for cut in match.span()]
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _split_sources(empty_target: EmptyTarget) -> list[list[str]]:
    return [_lines_and_layout(take_access_key(text)[0]) for text in empty_target.sources]


def requests_of(document: Document) -> Iterator[Request]:
    """One request for each line of each unit that has an empty target."""
    for empty_target in document.empty_targets:
        for parts in _split_sources(empty_target):
            yield from (Request(line, place=empty_target.place) for line in parts[::2])


def fill(
    document: Document, translate: Callable[[Iterable[Request]], Iterator[Translation]]
) -> Filled:
    """Translates the document's empty targets. `translate` is `Translator.stream` with options."""
    results = translate(requests_of(document))
    edits, count, problems = list[Edit](), 0, []
    for empty_target in document.empty_targets:
        sources, lines = _split_sources(empty_target), list[Translation]()
        for parts in sources:
            translated = list(itertools.islice(results, len(parts[::2])))
            parts[::2] = [line.text for line in translated]
            lines += translated
        keys = [take_access_key(source)[1] for source in empty_target.sources]
        texts = ["".join(parts) for parts in sources]
        texts = [key.put_into(text) if key else text for key, text in zip(keys, texts, strict=True)]
        unmet = ", ".join(dict.fromkeys(item for line in lines for item in line.unmet))
        place = empty_target.place
        if any(line.untranslated for line in lines):
            problems.append(f"{place}: left untranslated: {empty_target.describe(unmet)}")
        elif not document.can_hold("".join(texts)):
            problems.append(f"{place}: left untranslated: {document.encoding} cannot spell it")
        else:
            edits += empty_target.edits(texts)
            count += 1
            problems += [f"{place}: unmet: {unmet}"] * bool(unmet)
    return Filled(document.edited(edits), count, problems)
