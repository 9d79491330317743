"""A finished translation, and what became of each term in it."""

from dataclasses import dataclass, field
from typing import Any

from data_pipeline.morphology.words import split_words
from data_pipeline.terminology.anchors import Containers, locate_nested
from data_pipeline.terminology.patterns import Constraints, Span, find
from data_pipeline.terminology.terms import Request

CUT_OFF = "cut off at the length limit"


@dataclass(frozen=True)
class PlacedTerm:
    target: str
    """As the user gave it; of alternatives, the one that was used."""
    form: str
    span: Span


@dataclass(frozen=True)
class Translation:
    source: str
    text: str
    terms: list[PlacedTerm]
    unmet: list[str]
    """Each missing term, broken ban (`avoid: word`) and lost `placeholder: %s`, each name or
    symbol that the model could not read and that is `lost: ™`, and `CUT_OFF`."""
    score: float
    """The length-normalised log-probability."""
    runners_up: list["Translation"] = field(default_factory=list)
    untranslated: bool = False
    """A placeholder did not come through, so `text` is the source."""

    @classmethod
    def checked(
        cls,
        request: Request,
        constraints: Constraints,
        text: str,
        score: float,
        containers: Containers = (),
    ) -> "Translation":
        """Judges the text itself, whatever the search believed about its pieces."""
        terms, unmet = [], []
        places = locate_nested(request.terms, constraints.required, containers, text)
        for term, found in zip(request.terms, places, strict=True):
            if found:
                terms.append(
                    PlacedTerm(
                        term.targets[found.alternative], text[slice(*found.span)], found.span
                    )
                )
            else:
                unmet.append(term.label)
        for ban, pattern in zip(request.avoid, constraints.banned, strict=True):
            if any(find(pattern, split_words(text))):
                unmet.append(f"avoid: {ban}")
        return cls(request.source, text, terms, unmet, score)

    def as_json(self, *, n_best: bool = False) -> dict[str, Any]:
        """`n_best` asks for that list even if there is no runner-up."""
        terms = [{"target": t.target, "form": t.form, "span": list(t.span)} for t in self.terms]
        fields = {
            "source": self.source,
            "translation": self.text,
            "terms": terms,
            "unmet": self.unmet,
        }
        if not (n_best or self.runners_up):
            return fields
        ranked = [
            {"translation": t.text, "score": t.score, "unmet": t.unmet}
            for t in (self, *self.runners_up)
        ]
        return fields | {"n_best": ranked}

    def marked(self) -> str:
        """The text with its terms in square brackets."""
        opens, closes = ([term.span[side] for term in self.terms] for side in (0, 1))
        return "".join(
            "[" * opens.count(index) + letter + "]" * closes.count(index + 1)
            for index, letter in enumerate(self.text)
        )
