"""What `lcmt check` found in a unit, and its count by term."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from data_pipeline.localisation.file_formats.reports import UnitReport
from data_pipeline.localisation.file_formats.units import FilledTarget, as_one_line
from data_pipeline.terminology.terms import Term
from lcmt_jax.inference.unit_check import CheckedText

BAN = "avoid: "


@dataclasses.dataclass(frozen=True)
class CheckedUnit:
    """An existing translation in a file, and what is wrong with it.

    Attributes:
        target: Its place, its texts, and the edits that would replace them.
        texts: The check of its text, or of each of its plural forms.
    """

    target: FilledTarget
    texts: Sequence[CheckedText]

    @property
    def place(self) -> str:
        """As `file:line`."""
        return self.target.as_empty.place

    @property
    def unmet(self) -> list[str]:
        """As in `Translation.unmet`. Empty if all is well."""
        items = (item for _, result in self.texts for item in result.unmet)
        return list(dict.fromkeys(map(self.target.as_empty.describe, items)))

    @property
    def missing(self) -> list[Term]:
        """The terms that the translation lacks, once each."""
        return [term for term, is_met in self.terms.items() if not is_met]

    @property
    def terms(self) -> dict[Term, bool]:
        """Each term that was looked for, and whether it is there as often as it must be."""
        met: dict[Term, bool] = {}
        for request, result in self.texts:
            for term in request.terms:
                met[term] = met.get(term, True) and term.label not in result.unmet
        return met

    def messages(self) -> list[str]:
        """A line for each fault, as `file:line: message`."""
        terms = {term.label: term for term in self.missing}
        said = (self._about(terms[item]) if item in terms else item for item in self.unmet)
        return [f"{self.place}: {as_one_line(message)}" for message in said]

    def as_json(self) -> dict[str, Any]:
        """The row of `lcmt translate`, with the unit's place. Tags are as the file has them."""
        empty, given = self.target.as_empty, self.target.request
        sources, texts = (list(map(empty.describe, s)) for s in (empty.sources, self.target.texts))
        report = UnitReport(
            self.place,
            given.id if given else empty.unit and empty.unit.id,
            sources[0],
            texts[0],
            self.unmet,
            list(dict.fromkeys(match for _, result in self.texts for match in result.skipped)),
            plural=(sources[-1], texts[-1]) if len(texts) > 1 else None,
        )
        first, terms = self.texts[0].result, []
        for term in first.terms:
            span = [len(empty.describe(first.text[:offset])) for offset in term.span]
            terms.append({"target": term.target, "form": texts[0][slice(*span)], "span": span})
        return report.as_json() | {"terms": terms}

    def _about(self, term: Term) -> str:
        request, result = next(text for text in self.texts if term.label in text.result.unmet)
        wanted = sum(other.label == term.label for other in request.terms)
        found = wanted - result.unmet.count(term.label)
        return f"missing term: {_named(term)}" + f" (found {found} of {wanted})" * (found > 0)


class Summary:
    """The number of units with a fault, in all and for each term and ban.

    Attributes:
        units: How many were checked.
        faulty: How many of those have a fault.
    """

    def __init__(self) -> None:
        self.units = self.faulty = 0
        self._names: dict[str, str] = {}
        self._wanted, self._missing = collections.Counter[str](), collections.Counter[str]()
        self._others = collections.Counter[str]()

    @property
    def has_terms(self) -> bool:
        return bool(self._wanted)

    def add(self, unit: CheckedUnit) -> None:
        unmet, terms = unit.unmet, unit.terms
        self.units, self.faulty = self.units + 1, self.faulty + bool(unmet)
        self._wanted.update({term.label for term in terms})
        self._missing.update({term.label for term, is_met in terms.items() if not is_met})
        for term in (term for term, is_met in terms.items() if not is_met):
            # A term's source is as the sentence has it, and the shortest form is the plainest.
            names = (_named(term), self._names.get(term.label, _named(term)))
            self._names[term.label] = min(names, key=lambda name: (len(name), name[0].isupper()))
        labels = {term.label for term in terms}
        others = (item for item in unmet if item not in labels)
        self._others.update({item if item.startswith(BAN) else "" for item in others})

    def lines(self) -> Iterator[str]:
        """The most often missed term comes first, so that a bad glossary entry stands out."""
        for label, count in self._missing.most_common():
            yield f"{count:6}  {self._names[label]}: missing in {count} of {self._wanted[label]}"
        for item, count in self._others.most_common():
            yield f"{count:6}  {item or 'tags, placeholders, numbers and others'}"
        yield f"Units: {self.units} checked, {self.faulty} with a fault"


def _named(term: Term) -> str:
    return f"{term.source} → {term.label}" if term.source else term.label
