"""Reads the entries of one language pair, which DeepL calls a dictionary, from TSV or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from lcmt_jax import Glossary, InputError
from lcmt_jax.server import limits
from lcmt_jax.server.errors import too_large

Pair = tuple[str, str]
"""A source and a target language, in lower case and without a region."""
Entries = dict[str, str]

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029]")


def language_of(code: str) -> str:
    """`en` for `EN-GB`."""
    return re.split("[-_]", code)[0].lower()


def parse_entries(text: str, entries_format: str, pair: Pair) -> Entries:
    """A CSV row may end with its two languages, and is left out if they are not `pair`."""
    require_size(len(text.encode()), 0)
    rows: Iterable[Sequence[str]] = (line.split("\t") for line in re.split("\r?\n", text))
    if entries_format == "csv":
        rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), strict=True)
    entries, number = Entries(), 0
    try:
        for number, row in enumerate(rows, 1):
            cells = [cell.strip() for cell in row]
            if not any(cells[2:]):
                cells = cells[:2]
            elif entries_format == "csv" and len(cells) == 4:
                cells = cells[:2] if tuple(map(language_of, cells[2:])) == pair else []
            if any(cells):
                _add(entries, cells, number)
    except csv.Error as error:
        raise InputError(f"entries, line {number + 1}: {error}; check its quotes") from None
    if not entries:
        raise InputError(f"entries: has none from {pair[0]} to {pair[1]}; add at least one")
    require_size(0, len(entries))
    return entries


def _add(entries: Entries, cells: Sequence[str], number: int) -> None:
    if len(cells) != 2 or not all(cells):
        problem = "is not a term and its translation; give exactly those two"
    elif _CONTROL.search("".join(cells)):
        problem = "has a line break or control character; remove it"
    elif cells[0] in entries:
        problem = f"repeats '{cells[0]}'; write its translations as one, `a / b`"
    else:
        entries[cells[0]] = cells[1]
        return
    raise InputError(f"entries, line {number}: {problem}")


def require_size(size: int, count: int) -> None:
    if size > limits.GLOSSARY_BYTES:
        raise too_large("the glossary", limits.GLOSSARY_BYTES, "split it")
    if count > limits.GLOSSARY_ENTRIES:
        raise InputError(f"the glossary has over {limits.GLOSSARY_ENTRIES:,} entries; split it")


def as_tsv(entries: Entries) -> str:
    return "\n".join(map("\t".join, entries.items()))


def as_glossary(entries: Entries, pair: Pair) -> Glossary:
    return Glossary.from_rows(({"source": s, "target": t} for s, t in entries.items()), *pair)
