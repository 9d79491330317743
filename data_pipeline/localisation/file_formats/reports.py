"""What became of a line or a document's unit, as a row of JSON lines, and of a whole job."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from data_pipeline.terminology.terms import SkippedMatch


class UnitReport(NamedTuple):
    """A line, a PO entry or an XLIFF unit, with its translation and what is wrong with it."""

    place: str
    """As `file:line`."""
    id: object
    source: str
    translation: str
    unmet: Sequence[str]
    skipped: Sequence[SkippedMatch] = ()
    untranslated: bool = False
    plural: tuple[str, str] | None = None
    """The source and the translation of a plural entry's second form."""
    reused: bool = False
    """Whether the translation is from a memory, or from elsewhere in the file."""

    def as_json(self) -> dict[str, Any]:
        file, _, line = self.place.rpartition(":")
        row = {
            "file": file if line.isdecimal() else self.place,
            "line": int(line) if line.isdecimal() else None,
            "id": self.id,
            "source": self.source,
            "translation": self.translation,
            "unmet": list(self.unmet),
            "skipped": [match._asdict() for match in self.skipped],
        }
        if self.plural:
            row["plural"] = {"source": self.plural[0], "translation": self.plural[1]}
        return row | {name: True for name in ("untranslated", "reused") if getattr(self, name)}


@dataclasses.dataclass(frozen=True)
class Counts:
    """What became of a job's units. Each is in one of the first three, and may be flagged too.

    Attributes:
        translated: Those that the model translated, at least in part.
        reused: Those that were taken from a memory, or from elsewhere in the file.
        skipped: Those that stay as they were: already translated, locked, blank or untranslatable.
        flagged: Those with something unmet, and those that were left untranslated.
    """

    translated: int = 0
    reused: int = 0
    skipped: int = 0
    flagged: int = 0

    @classmethod
    def of(cls, report: UnitReport) -> "Counts":
        is_skipped = report.untranslated or not report.source.strip()
        outcome = "skipped" if is_skipped else "reused" if report.reused else "translated"
        return cls(**{outcome: 1}, flagged=int(bool(report.unmet)))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(count + vars(other)[name] for name, count in vars(self).items()))

    def __str__(self) -> str:
        return ", ".join(f"{count} {name}" for name, count in vars(self).items())
