"""Fills the empty targets of an XLIFF or PO file."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from data_pipeline.localisation.units import Document, Edit
from data_pipeline.terminology.terms import Request
from lcmt_jax.translation import Translation

# Line breaks, tabs and the space around a text are its layout, and stay as they are.
_LAYOUT = re.compile(r"(^\s+|\s+\Z|[ ]*[\t\r\n]\s*)")


class Filled(NamedTuple):
    content: bytes
    targets: int
    problems: list[str]
    """A line for each unit that misses a term or was left untranslated."""


def fill(
    document: Document, translate: Callable[[Iterable[Request]], Iterator[Translation]]
) -> Filled:
    """`translate` is `Translator.stream`, with its options."""
    cut = [[_LAYOUT.split(source) for source in gap.sources] for gap in document.gaps]
    results = translate(
        Request(line, place=gap.place)
        for gap, sources in zip(document.gaps, cut, strict=True)
        for parts in sources
        for line in parts[::2]
    )
    edits, count, problems = list[Edit](), 0, []
    for gap, sources in zip(document.gaps, cut, strict=True):
        lines = list[Translation]()
        for parts in sources:
            own = list(itertools.islice(results, len(parts[::2])))
            parts[::2] = [line.text for line in own]
            lines += own
        texts = list(map("".join, sources))
        unmet = ", ".join(dict.fromkeys(item for line in lines for item in line.unmet))
        if any(line.untranslated for line in lines):
            problems.append(f"{gap.place}: left untranslated: {gap.describe(unmet)}")
        elif not document.can_hold("".join(texts)):
            problems.append(f"{gap.place}: left untranslated: {document.encoding} cannot spell it")
        else:
            edits += gap.edits(texts)
            count += 1
            problems += [f"{gap.place}: unmet: {unmet}"] * bool(unmet)
    return Filled(document.edited(edits), count, problems)
