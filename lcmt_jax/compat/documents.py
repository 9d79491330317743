"""The released way of filling a document in one call, over `translate_units`."""

from typing import NamedTuple

from data_pipeline.localisation.file_formats.units import Document
from lcmt_jax.inference.documents import Translate, translate_units


class Filled(NamedTuple):
    """A document whose empty targets have been translated.

    Attributes:
        content: The bytes of the new file.
        targets: How many targets were filled.
        problems: A message for each unit that has something unmet or was left untranslated.
    """

    content: bytes
    targets: int
    problems: list[str]


def fill(document: Document, translate: Translate) -> Filled:
    """Translates the document's empty targets. `translate` is `Translator.stream` with options."""
    units = list(translate_units(document, translate))
    return Filled(
        document.edited(edit for unit in units for edit in unit.edits),
        sum(unit.targets for unit in units),
        [problem for unit in units for problem in unit.problems],
    )
