"""What became of a line or a document's unit, as a row of JSON lines."""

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
        return row | ({"untranslated": True} if self.untranslated else {})
