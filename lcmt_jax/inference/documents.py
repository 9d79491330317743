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
    content: bytes
    targets: int
    problems: list[str]
    """A line for each unit that misses a term or was left untranslated."""


def _lines_and_layout(text: str) -> list[str]:
    """In turns, starting and ending with a line. No placeholder or ICU message is cut."""
    matches = () if BRANCHING_MESSAGE.search(text) else _LAYOUT.finditer(text)
    cuts = [cut for match in matches if match["layout"] for cut in match.span()]
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _cut(empty_target: EmptyTarget) -> list[list[str]]:
    return [_lines_and_layout(take_access_key(text)[0]) for text in empty_target.sources]


def requests_of(document: Document) -> Iterator[Request]:
    """What the model is asked to translate."""
    for empty_target in document.empty_targets:
        yield from (
            Request(line, place=empty_target.place)
            for parts in _cut(empty_target)
            for line in parts[::2]
        )


def fill(
    document: Document, translate: Callable[[Iterable[Request]], Iterator[Translation]]
) -> Filled:
    """`translate` is `Translator.stream`, with its options."""
    results = translate(requests_of(document))
    edits, count, problems = list[Edit](), 0, []
    for empty_target in document.empty_targets:
        sources, lines = _cut(empty_target), list[Translation]()
        for parts in sources:
            own = list(itertools.islice(results, len(parts[::2])))
            parts[::2] = [line.text for line in own]
            lines += own
        keys = [take_access_key(source)[1] for source in empty_target.sources]
        texts = ["".join(parts) for parts in sources]
        texts = [key.put_into(text) if key else text for key, text in zip(keys, texts, strict=True)]
        unmet = ", ".join(dict.fromkeys(item for line in lines for item in line.unmet))
        if any(line.untranslated for line in lines):
            problems.append(
                f"{empty_target.place}: left untranslated: {empty_target.describe(unmet)}"
            )
        elif not document.can_hold("".join(texts)):
            problems.append(
                f"{empty_target.place}: left untranslated: {document.encoding} cannot spell it"
            )
        else:
            edits += empty_target.edits(texts)
            count += 1
            problems += [f"{empty_target.place}: unmet: {unmet}"] * bool(unmet)
    return Filled(document.edited(edits), count, problems)
