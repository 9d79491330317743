"""The modes of translation, which differ in how they get terms into the output.

The stages test a mode's fields, and never its name.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    """A combination of the three ways to get terms into a translation.

    Attributes:
        gives_terms: The terms are written into the model's input, if it has learned to read them.
        constrains_draft: The first search is constrained to write every term exactly as typed.
        repairs: Terms that the draft misses are put in afterwards, in whichever form fits.
    """

    gives_terms: bool = False
    constrains_draft: bool = False
    repairs: bool = False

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
