"""What a caller may choose about a translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from data_pipeline.support.errors import InputError
from lcmt_jax.inference.modes import MODES

if TYPE_CHECKING:
    from data_pipeline.localisation.memory import Memory
    from data_pipeline.terminology.glossary.loading import Glossary

TERM_FORMS = ("none", "canonical", "lemma", "stem", "reference")


@dataclass(frozen=True)
class TranslationOptions:
    """The options of one call. `lcmt translate` has a flag of the same name for each."""

    glossary: "Glossary | str | Path | None" = None
    """A file, or a `Glossary` if it is to be read only once for many calls."""
    mode: str = "hybrid"
    """The name of one of the `MODES`."""
    beam: int | None = None
    """The beam size; by default, the model's."""
    batch_size: int | None = None
    """Short sentences that each device searches at once; by default, the model's."""
    n_best: int = 1
    """How many translations of each line are wanted. The others are in `runners_up`."""
    term_form: str | None = None
    """The form in which the model reads the terms; by default, the one that it was trained on."""
    verbatim: bool = False
    """Whether to skip sentence splitting and the masking of placeholders."""
    memory: "Memory | str | Path | Sequence[str | Path] | None" = None
    """TMX, XLIFF or PO files whose exact matches are reused, or a `Memory` that has read them."""

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise InputError(f"there is no mode '{self.mode}'; use one of {', '.join(MODES)}")
        if self.term_form not in (None, *TERM_FORMS):
            raise InputError(
                f"there is no term form '{self.term_form}'; use one of {', '.join(TERM_FORMS)}"
            )
        if self.term_form not in (None, "none") and not MODES[self.mode].gives_terms:
            raise InputError(
                f"the model reads no terms in mode {self.mode}; "
                "a term form needs mode learned or hybrid"
            )
