"""The ways to use terms. The stages ask a mode what to do, and never for its name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    """Which of the three means of getting terms into a translation are used."""

    gives_terms: bool = False
    """The terms are written into the model's input, if it has learned to read them."""
    constrains_draft: bool = False
    """The first search is constrained to write every term exactly as it was typed."""
    repairs: bool = False
    """Terms that the draft misses are put in afterwards, in whichever form fits."""

    @property
    def uses_terms(self) -> bool:
        return self.gives_terms or self.constrains_draft or self.repairs

    @property
    def relies_on_model(self) -> bool:
        """Nothing enforces the terms, so only a model that reads them will write them."""
        return self.gives_terms and not (self.constrains_draft or self.repairs)


MODES = {
    "none": Mode(),
    "learned": Mode(gives_terms=True),
    "forced": Mode(constrains_draft=True),
    "hybrid": Mode(gives_terms=True, repairs=True),
}
