"""Reads the files of CzEng 2.0 (Kocmi et al. 2020), as they are downloaded after registering.

A line has six tab-separated fields: the pair's id, its adequacy score, two language scores, the
Czech sentence and the English sentence. An empty line ends a document.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines

AUTHENTIC = "train"
MOST_IN_A_DOCUMENT = 1000


class Row(NamedTuple):
    """One line of CzEng: a sentence pair with its adequacy and language-identification scores."""

    id: str
    adq_score: float
    cs_score: float
    en_score: float
    cs: str
    en: str


def file_of(folder: Path, section: str) -> Path:
    """The file of a section: `train`, or `csmono` or `enmono` (back-translated text)."""
    for path in (folder / f"czeng20-{section}.gz", folder / f"czeng20-{section}"):
        if path.is_file():
            return path
    raise InputError(
        f"{folder}: has no czeng20-{section}.gz; download it from ufal.mff.cuni.cz/czeng"
        + ("" if section == AUTHENTIC else ", or set data.backtranslated=false")
    )


def checked_files(
    folder: Path, languages: tuple[str, str], *, backtranslated: bool
) -> dict[str, Path]:
    """The files to train on, by section. Each is checked by reading its first document.

    The authentic section comes first. With `backtranslated`, it is followed by the back-translated
    section whose target side was written by people.
    """
    if set(languages) != {"en", "cs"}:
        raise InputError("CzEng is Czech and English; set data.source_lang and data.target_lang")
    sections = [AUTHENTIC, f"{languages[1]}mono"][: 1 + backtranslated]
    files = {section: file_of(folder, section) for section in sections}
    for path in files.values():
        if not next(documents(path), None):
            raise InputError(f"{path}: holds no sentence pair; download it again")
    return files


def documents(path: Path) -> Iterator[list[Row]]:
    """Yields the rows of each document, in chunks of at most `MOST_IN_A_DOCUMENT`."""
    rows: list[Row] = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            rows.append(_row(line, path, number))
        if rows and (not line.strip() or len(rows) == MOST_IN_A_DOCUMENT):
            yield rows
            rows = []
    if rows:
        yield rows


def _row(line: str, path: Path, number: int) -> Row:
    try:
        id_, adequacy, czech_score, english_score, czech, english = line.split("\t")
        if not 0 <= float(adequacy) < math.inf:
            raise ValueError
        return Row(id_, float(adequacy), float(czech_score), float(english_score), czech, english)
    except ValueError:
        raise InputError(
            f"{path}:{number}: is not an id, three scores, Czech and English between tabs; "
            "give CzEng 2.0 as it is downloaded"
        ) from None
