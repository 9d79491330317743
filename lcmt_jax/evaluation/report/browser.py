"""The sentences, outputs and marks that the page's sentence browser shows."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from lcmt_jax.evaluation.report.runs import Group, System
from lcmt_jax.evaluation.run_files import METRICS, TRANSLATIONS
from lcmt_jax.evaluation.test_sets import read_test_set

logger = logging.getLogger(__name__)

MAX_SENTENCES = 5000
"""The most sentences to show of each test set. The tables still count them all."""


def browsable_sets(group: Group) -> Iterator[dict[str, Any]]:
    """The data of each test set. A folder of saved scores has no text, and is left out."""
    for title, all_systems in group.by_test_set().items():
        if systems := [s for s in all_systems if (s.run.folder / TRANSLATIONS).is_dir()]:
            if systems[0].report["sentences"] > MAX_SENTENCES:
                logger.warning("%s: the browser shows its first %d sentences", title, MAX_SENTENCES)
            yield {
                "title": f"{group.name}: {title}",
                "sentences": _sentences(systems[0]),
                "systems": list(map(_outputs, systems)),
            }


def _sentences(system: System) -> list[dict[str, Any]]:
    settings, folder = system.run.settings, system.run.folder / TRANSLATIONS
    languages = (settings["data.source_lang"], settings["data.target_lang"])
    examples = read_test_set(folder / f"{system.test}.terms.jsonl", languages).examples
    return [
        {
            "source": example.request.source,
            "reference": example.reference,
            "terms": [" | ".join(term.targets) for term in example.expected],
        }
        for example in _shown(examples, system)
    ]


def _outputs(system: System) -> dict[str, Any]:
    folder = system.run.folder / TRANSLATIONS
    lines = list(map(clean, read_lines(folder / f"{system.test}.{system.row}.txt")))
    try:
        marks = json.loads((folder / f"{system.test}.marks.json").read_bytes())[system.row]
    except (OSError, ValueError, KeyError):
        marks = []
    return {"name": system.name, "texts": _shown(lines, system), "marks": _shown(marks, system)}


def _shown(lines: Sequence[Any], system: System) -> Sequence[Any]:
    if len(lines) != system.report["sentences"]:
        raise InputError(
            f"{system.run.folder / TRANSLATIONS}: does not match the scores on {system.test}; "
            f"delete {METRICS} and run its `lcmt train` command again"
        )
    return lines[:MAX_SENTENCES]
