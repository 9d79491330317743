"""Plans the edits that put terms into someone else's translation, and change nothing else."""

import dataclasses
from collections.abc import Sequence, Set

from data_pipeline.morphology.edits import Edit
from data_pipeline.morphology.words import Span, split_words
from data_pipeline.terminology.anchors import Anchor
from data_pipeline.terminology.patterns import Occurrence
from data_pipeline.terminology.terms import Term
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.repair.editing import Editor


@dataclasses.dataclass(frozen=True)
class PostEditor(Editor):
    """An `Editor` that trusts the translation: it only replaces the words for a missing term.

    Attributes:
        missing: The labels of the terms to put in. The others stay as the translator wrote them.
    """

    missing: Set[str] = frozenset()

    def _edits_to_add(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, taken: list[Span]
    ) -> list[Edit]:
        if term.label not in self.missing:
            return []
        taken += [(w.start, w.end) for w in split_words(text) if w.text in self.request.stand_ins]
        return super()._edits_to_add(text, alignment, term, anchor, taken)

    def _edits_to_insert(
        self, text: str, at: int, term: Term, anchor: Anchor, targets: Sequence[str]
    ) -> list[Edit]:
        """A translator who left the word out has built the sentence without it."""
        return []

    def _edits_to_inflect(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, found: Occurrence
    ) -> list[Edit]:
        return []
