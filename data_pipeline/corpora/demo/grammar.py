"""Generates English-Czech sentence pairs in which each noun has exactly one right form."""

import random
import re
from typing import NamedTuple

from data_pipeline.corpora.demo.declension import Noun, decline_adjective
from data_pipeline.morphology.words import capitalized
from data_pipeline.package_data import read_table

_LEXICON = read_table(__package__, "lexicon")
KINDS = ("person", "thing", "place")
PLURAL_SHARE = 0.35

# Where `v` and `s` take a vowel, for the words of this lexicon.
_VOCALISED = re.compile(r"\b(v(?= ([vf]|[szš][^aáeěiíouy]|měs|dv))|s(?= [szšž]))")


class NounUse(NamedTuple):
    noun: Noun
    english: str
    czech: str


class Sentence(NamedTuple):
    english: str
    czech: str
    nouns: list[NounUse]


def nouns_of(split: str) -> list[Noun]:
    return [
        Noun(english, lemma, kind)
        for kind in KINDS
        for english, lemma in (entry.split("=") for entry in _LEXICON["nouns"][kind][split].split())
    ]


def _english_plural(noun: str) -> str:
    if re.search("(s|x|ch|sh)$", noun):
        return noun + "es"
    return re.sub("(?<=[^aeou])y$", "ie", noun) + "s"


class Grammar:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._nouns = {kind: [n for n in nouns_of("train") if n.kind == kind] for kind in KINDS}

    def sentence(self, featured: Noun | None = None) -> Sentence:
        """Subject, verb and object from the training nouns, one of them replaced by `featured`."""
        while True:
            verb, case, kinds = self._frame()
            nouns = [self._random.choice(self._nouns[kind]) if kind else None for kind in kinds]
            if featured and featured.kind in kinds:
                nouns[self._random.choice([i for i in (0, 1) if kinds[i] == featured.kind])] = (
                    featured
                )
            subject, object_ = nouns
            if object_ and subject != object_ and featured in (None, subject, object_):
                break
        plural = self._random.random() < PLURAL_SHARE
        english, czech = verb[plural], verb[2 + plural]
        if subject:
            first = self._noun_phrase(subject, "nominative", plural)
        else:
            # Czech drops the pronoun, and `se` keeps the second place.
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
        return verb, case, ("person" if draw < 0.45 else None, choose(kinds.split()))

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
            article = self._random.choice(["", "the "])
        else:
            article = self._random.choice(["the ", "an " if english[0] in "aeiou" else "a "])
        return Sentence(article + english, czech, [use])
