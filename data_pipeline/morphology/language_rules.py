"""Loads a language's rules from `languages.toml`."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table

_NEVER = "(?!)"


@dataclass(frozen=True)
class LanguageRules:
    """One language's entry in `languages.toml`, which explains each field."""

    negation: str = ""
    verb: str = _NEVER
    superlative: str = _NEVER
    comparative: str = _NEVER
    adjective: str = _NEVER
    citation: str = _NEVER
    plural: str = _NEVER
    after_noun: str = _NEVER
    contraction: str = _NEVER
    uncountable: Sequence[str] = ()
    possessives: Sequence[str] = ()
    plurals: Sequence[str] = ()
    prepositions: Sequence[str] = ()
    determiners: Sequence[Sequence[str]] = ()
    plural_determiners: Sequence[str] = ()
    elided: Sequence[str] = ()
    vowel: str = _NEVER
    letters: str = ""
    enough_forms: int = 4
    spelled: Mapping[str, str] = field(default_factory=dict, hash=False)
    noun: str = _NEVER
    declensions: Sequence[Sequence[str]] = ()
    unspaced: bool = False
    participle: str = _NEVER
    participle_endings: Sequence[str] = ()
    copula: str = ""
    pronouns: Sequence[str] = ()
    vocalised: Sequence[Sequence[str]] = ()

    @property
    def knows_plurals(self) -> bool:
        return self.plural != _NEVER

    @property
    def knows_adjectives(self) -> bool:
        return self.adjective != _NEVER

    def regular_plurals(self, word: str) -> list[str]:
        changes = (change.split(">") for change in self.plurals)
        return [word.removesuffix(old) + new for old, new in changes if word.endswith(old)]

    def plural_forms(self, word: str, lemma: str, forms: Set[str]) -> set[str]:
        """The plurals among a noun's `forms`, if `word` is its nominative plural; else none.

        All are in lower case. For `data` and `datum`, they are `data`, `dat`, `datech` and so on.
        """
        if word == lemma:
            return set()
        if word in self.regular_plurals(lemma):
            return {word}
        if any(re.search(self.noun, form) for form in forms):
            for singular, nominative, plural in self.declensions:
                # A longer stem is of a derived word: `přítelkyně` is no plural of `přítel`.
                ending = re.search(nominative, word)
                if ending and ending.start() <= len(lemma) and re.search(singular, lemma):
                    return {word, *(form for form in forms - {lemma} if re.search(plural, form))}
        return set()

    def may_be_plural(self, form: str, lemma: str) -> bool:
        """Whether the form has a plural's ending in a declension that the lemma may belong to."""
        classes = (row for row in self.declensions if re.search(row[0], lemma.lower()))
        return any(re.search(plural, form.lower()) for _, _, plural in classes)

    def negates(self, form: str, lemma: str) -> bool:
        """Whether `form` carries a negation that `lemma` lacks. Both are in lower case."""
        if not self.negation or self.negation not in form:
            return False
        form = re.sub(self.superlative, "", form)
        rest = form.removeprefix(self.negation)
        if rest == form or not rest or lemma.startswith(form[: len(self.negation) + 1]):
            return False
        # The second test accepts a form with another stem (není, být) but rejects nese, nést.
        return rest[0] == lemma[0] or form[0] != lemma[0]

    def lemma_with_meaning(self, form: str, lemma: str) -> str:
        """The lemma, with the negation of `form` put back unless it is a verb.

        Lexicons list `nebezpečný` (dangerous) under `bezpečný` (safe), which reverses its meaning.
        """
        if self.negates(form, lemma) and not re.search(self.verb, lemma):
            return self.negation + lemma
        return lemma

    def marks(self, form: str, lemma: str) -> set[str]:
        """Which of negation, comparative and superlative `form` has and `lemma` lacks.

        These change the meaning, so inflecting the word must keep them.
        """
        degrees = {"superlative": self.superlative, "comparative": self.comparative}
        found = {
            n for n, mark in degrees.items() if re.search(mark, form) and not re.search(mark, lemma)
        }
        return found | {"negation"} if self.negates(form, lemma) else found


def rules_for(language: str) -> LanguageRules:
    table = read_table(__package__, "languages")
    return LanguageRules(**table.get(base_language(language), {}))
