"""The files in which a run keeps its scores and translations, for a report to read."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from data_pipeline.support.cache import digest
from data_pipeline.support.files import write_atomically
from lcmt_jax.evaluation.coverage import Judged
from lcmt_jax.evaluation.scores import Scored, Scores
from lcmt_jax.evaluation.sentence_statistics import with_sentence_numbers
from lcmt_jax.evaluation.test_sets import TermTestSet, write_test_set

FORMAT = 1
METRICS, COUNTS, RECORD = "metrics.json", "counts.npz", "experiment.json"
TRANSLATIONS, LABELS = "translations", "labels"
IN_FORM, OTHER_FORM, MISSING = range(3)

Counts = Mapping[str, Mapping[str, np.ndarray]]
"""By test set and row."""


def checksums_of(test: TermTestSet) -> dict[str, str]:
    """The checksums of a test set with its terms, and of its sentences alone.

    A report lists systems in one table if the first is equal, and can test their difference for
    significance if the second is.
    """
    sentences = [(example.request.source, example.reference) for example in test.examples]
    return {"checksum": test.checksum, "sentences_checksum": digest(sentences)}


def write_scores(folder: Path, scores: Scores, counts: Counts) -> None:
    """Writes the metrics last, so that a folder which has them has the counts too."""
    # Transposed, the counts compress better.
    arrays = {f"{test}/{row}": n.T.copy() for test in counts for row, n in counts[test].items()}
    np.savez_compressed(packed := io.BytesIO(), allow_pickle=False, **arrays)
    write_atomically(folder / COUNTS, packed.getvalue())
    write_atomically(folder / METRICS, json.dumps(scores, indent=2, ensure_ascii=False) + "\n")


def read_counts(folder: Path) -> Counts:
    counts: dict[str, dict[str, np.ndarray]] = {}
    with np.load(folder / COUNTS) as arrays:
        for name, columns in arrays.items():
            test, row = name.rsplit("/", 1)
            counts.setdefault(test, {})[row] = with_sentence_numbers(columns.T)
    return counts


def write_translations(
    folder: Path,
    name: str,
    test: TermTestSet,
    outputs: Mapping[str, Sequence[str]],
    scored: Mapping[str, Scored],
) -> None:
    write_test_set(test, folder / TRANSLATIONS / f"{name}.terms.jsonl")
    marks = {}
    for row, lines in outputs.items():
        write_atomically(folder / TRANSLATIONS / f"{name}.{row}.txt", "\n".join(lines) + "\n")
        marks[row] = list(map(_marks, scored[row].sentences))
    write_atomically(folder / TRANSLATIONS / f"{name}.marks.json", json.dumps(marks))


def _marks(judged: Judged) -> list[tuple[int, ...]]:
    """For each term, its state and, unless it is missing, its span in the cleaned output."""
    words = judged.output.written
    return [
        (IN_FORM if term.in_form else OTHER_FORM, words[at.start].start, words[at.stop - 1].end)
        if (at := term.words_in_form or term.output_words)
        else (MISSING,)
        for term in judged.outcomes
    ]
