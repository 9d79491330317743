"""Generates English-Czech sentence pairs in which each noun has exactly one right form."""

import random
import re
from typing import NamedTuple

from data_pipeline.corpora.demo.declension import Noun, decline_adjective
from data_pipeline.morphology.words import capitalized
from data_pipeline.support.package_data import read_table

_LEXICON = read_table(__package__, "lexicon")
KINDS = ("person", "thing", "place")
PLURAL_SHARE = 0.35

# Matches the prepositions `v` and `s` where they become `ve` and `se`, for this lexicon's words.
_VOCALISED = re.compile(r"\b(v(?= ([vf]|[szš][^aáeěiíouy]|měs|dv))|s(?= [szšž]))")


class NounUse(NamedTuple):
    """A noun with the English and Czech forms that it has in one sentence."""

    noun: Noun
    english: str
    czech: str


class Sentence(NamedTuple):
    """A generated sentence or phrase in both languages, with the nouns that it contains."""

    english: str
    czech: str
    nouns: list[NounUse]


def nouns_of(*groups: str) -> list[Noun]:
    return [
        Noun(english, lemma, kind)
        for kind in KINDS
        for group in groups
        for english, lemma in (entry.split("=") for entry in _LEXICON["nouns"][kind][group].split())
    ]


def _english_plural(noun: str) -> str:
    if re.search("(s|x|ch|sh)$", noun):
        return noun + "es"
    return re.sub("(?<=[^aeou])y$", "ie", noun) + "s"


class Grammar:
    """A seeded random generator of subject-verb-object sentences in English and Czech."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._common, self._any = nouns_of("common"), nouns_of("common", "train")

    def sentence(self, featured: Noun | None = None) -> Sentence:
        """A sentence with the `featured` noun, or a random one. Its other noun is a common one."""
        featured = featured or self._random.choice(self._any)
        while True:
            verb, case, kinds = self._frame()
            slot = self._random.choice([0, 1])
            if kinds[slot] == featured.kind:
                break
        others = [
            noun for noun in self._common if noun.kind == kinds[1 - slot] and noun != featured
        ]
        other = self._random.choice(others) if others else None
        subject, object_ = (featured, other) if slot == 0 else (other, featured)
        assert object_ is not None
        plural = self._random.random() < PLURAL_SHARE
        english, czech = verb[plural], verb[2 + plural]
        if subject:
            first = self._noun_phrase(subject, "nominative", plural)
        else:
            # Czech drops the pronoun. The clitic `se` must come second, so it follows the verb.
            first = Sentence("they" if plural else self._random.choice(["he", "she"]), "", [])
            czech = re.sub("^se (.*)", r"\1 se", czech)
        plural = (
            self._random.random() < PLURAL_SHARE and object_.form(case, plural=True) is not None
        )
        last = self._noun_phrase(object_, case, plural)
        czech = _VOCALISED.sub(r"\1e", f"{first.czech} {czech} {last.czech}.".lstrip())
        english = f"{first.english} {english} {last.english}."
        return Sentence(capitalized(english), capitalized(czech), first.nouns + last.nouns)

    def _frame(self) -> tuple[list[str], str, tuple[str | None, str]]:
        """The verb, the object's case, and the kinds of both nouns; None for a pronoun."""
        draw, choose = self._random.random(), self._random.choice
        if draw < 0.1:
            english, czech, case = choose(_LEXICON["prepositions"]["all"])
            verb = choose(_LEXICON["states"]["all"])
            return (
                [f"{v} {english if i < 2 else czech}" for i, v in enumerate(verb)],
                case,
                ("thing", "place"),
            )
        *verb, case, kinds = choose(_LEXICON["verbs"]["all"])
        return verb, case, ("person" if draw < 0.4 else None, choose(kinds.split()))

    def _noun_phrase(self, noun: Noun, case: str, plural: bool) -> Sentence:
        form = noun.form(case, plural)
        assert form is not None
        use = NounUse(noun, _english_plural(noun.english) if plural else noun.english, form)
        english, czech = use.english, use.czech
        if self._random.random() < 0.3:
            entry = self._random.choice(_LEXICON["adjectives"][noun.kind].split())
            adjective, lemma = entry.split("=")
            english = f"{adjective} {english}"
            czech = f"{decline_adjective(lemma, noun.gender, case, plural)} {czech}"
        if plural:
            article = "the " if self._random.random() < 0.15 else ""
        else:
            article = self._random.choice(["the ", "an " if english[0] in "aeiou" else "a "])
        return Sentence(article + english, czech, [use])
