"""The result of translating a line: its text, where its terms are, and what is unmet."""

from dataclasses import dataclass, field
from typing import Any

from data_pipeline.localisation.differences import word_diff
from data_pipeline.morphology.words import split_words
from data_pipeline.terminology.anchors import Containers, locate_nested
from data_pipeline.terminology.patterns import Constraints, Span, find
from data_pipeline.terminology.terms import Request, SkippedMatch

CUT_OFF = "cut off at the length limit"


@dataclass(frozen=True)
class PlacedTerm:
    """An occurrence of a term in a translation.

    The term `Debitor` in "Alle Debitoren sind aufgeführt." is `PlacedTerm("Debitor", "Debitoren",
    (5, 14))`.

    Attributes:
        target: The term as the user gave it; if it has alternatives, the one that was used.
        form: The term as the translation spells it.
        span: The start and end of `form` in the translation, in characters.
    """

    target: str
    form: str
    span: Span


@dataclass(frozen=True)
class Translation:
    """The translation of one line, and the result of checking it against its terms and bans.

    Attributes:
        source: The line that was translated.
        text: Its translation.
        terms: The terms that were found in `text`.
        unmet: What is wrong with `text`; empty if all is well. It lists each missing term, broken
            ban (`avoid: word`), lost placeholder (`placeholder: %s`), and lost number, name or
            symbol (`lost: 25`); also `empty`, `repeats itself`, `far too short` and `CUT_OFF`.
        score: The length-normalised log-probability.
        runners_up: The rest of the n-best list.
        untranslated: Whether `text` is just the source, because a placeholder was lost.
        skipped: The glossary's matches that were not applied, each with the reason.
        reused: Whether `text` is from a translation memory, and not from the model.
    """

    source: str
    text: str
    terms: list[PlacedTerm]
    unmet: list[str]
    score: float
    runners_up: list["Translation"] = field(default_factory=list)
    untranslated: bool = False
    skipped: list[SkippedMatch] = field(default_factory=list)
    reused: bool = False

    @classmethod
    def checked(
        cls,
        request: Request,
        constraints: Constraints,
        text: str,
        score: float,
        containers: Containers = (),
    ) -> "Translation":
        """Builds a `Translation` by looking for the request's terms and bans in `text`."""
        terms, unmet = [], []
        occurrences = locate_nested(request.terms, constraints.required, containers, text)
        for term, found in zip(request.terms, occurrences, strict=True):
            if found:
                target, form = term.targets[found.alternative], text[slice(*found.span)]
                terms.append(PlacedTerm(target, form, found.span))
            else:
                unmet.append(term.label)
        for ban, pattern in zip(request.avoid, constraints.banned, strict=True):
            if any(find(pattern, split_words(text))):
                unmet.append(f"avoid: {ban}")
        return cls(request.source, text, terms, unmet, score, skipped=list(request.skipped))

    @classmethod
    def refused(cls, request: Request, error: Exception) -> "Translation":
        """The source as it is, with the reason why it could not be translated."""
        reason = str(error).removeprefix(f"{request.place}: ")
        return cls(request.source, request.source, [], [reason], 0.0, untranslated=True)

    def as_json(self, *, n_best: bool = False) -> dict[str, Any]:
        """A row of JSONL output. If `n_best` is set, it has that list even with no runner-up."""
        terms = [{"target": t.target, "form": t.form, "span": list(t.span)} for t in self.terms]
        fields: dict[str, Any] = {
            "source": self.source,
            "translation": self.text,
            "terms": terms,
            "unmet": self.unmet,
        }
        if self.skipped:
            fields["skipped"] = [match._asdict() for match in self.skipped]
        if self.reused:
            fields["reused"] = True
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


@dataclass(frozen=True)
class RepairedTranslation(Translation):
    """An existing translation after `Translator.repair`. `unmet` is what is still wrong with it.

    Attributes:
        original: The translation as it was given. If it is the same as `text`, nothing was changed.
        reason: Why a term is still missing, if one is.
    """

    original: str = ""
    reason: str = ""

    @property
    def changed(self) -> bool:
        return self.text != self.original

    def word_diff(self) -> str:
        """The text with its changes marked: `Alle [-Kunden-]{+Debitoren+} sind aufgeführt.`"""
        return word_diff(self.original, self.text)

    def as_json(self, *, n_best: bool = False) -> dict[str, Any]:
        changed = {"original": self.original, "needs_review": True} if self.changed else {}
        return super().as_json() | changed | ({"reason": self.reason} if self.reason else {})
