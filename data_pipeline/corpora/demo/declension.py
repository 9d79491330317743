"""Declines the demo's Czech nouns and adjectives."""

import functools
import re
from dataclasses import dataclass

from data_pipeline.support.package_data import read_table

_ENDINGS = read_table(__package__, "declension")
CASES = ("nominative", "genitive", "dative", "accusative", "locative", "instrumental")


@dataclass(frozen=True)
class Noun:
    """A noun of the demo lexicon: the English word, the Czech lemma, and person, thing or place."""

    english: str
    lemma: str
    kind: str

    @functools.cached_property
    def _declension(self) -> tuple[str, dict[str, str]]:
        excluded = "inanimate" if self.kind == "person" else "animate"
        return next(
            (match[1], entry)
            for entry in _ENDINGS["nouns"]
            if entry["gender"] != excluded and (match := re.fullmatch(entry["lemma"], self.lemma))
        )

    @property
    def gender(self) -> str:
        return self._declension[1]["gender"]

    def form(self, case: str, plural: bool) -> str | None:
        """The Czech form. None for the genitive plural, whose fleeting vowel has no simple rule."""
        stem, entry = self._declension
        ending = entry["plural" if plural else "singular"].split()[CASES.index(case)]
        if ending == "?":
            return None
        if ending == "-":
            return stem
        return _join(stem[:-2] + "k" if self.lemma.endswith("ek") else stem, ending)

    def forms(self) -> list[str]:
        return sorted(
            {f for case in CASES for plural in (False, True) if (f := self.form(case, plural))}
        )


def decline_adjective(lemma: str, gender: str, case: str, plural: bool) -> str:
    endings = _ENDINGS["adjectives"][lemma[-1]][gender][plural]
    return _join(lemma[:-1], endings.split()[CASES.index(case)])


def _join(stem: str, ending: str) -> str:
    if ending.startswith("^"):
        softened = _ENDINGS["softened"]
        stem = re.sub(f"({'|'.join(softened)})$", lambda match: softened[match[0]], stem)
        ending = ending[1:]
    return stem + (ending if stem[-1] in "dtnbpvmf" else ending.replace("ě", "e"))
