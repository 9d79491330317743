"""Generates English-Czech sentence pairs in which each noun has exactly one right form."""

import random
import re
from typing import NamedTuple

from data_pipeline.corpora.demo.declension import Noun, decline_adjective, table
from data_pipeline.morphology.words import capitalized

KINDS = ("person", "thing", "place")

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
    lexicon = table("lexicon")["nouns"]
    return [Noun(*entry.split("="), kind) for kind in KINDS for entry in lexicon[kind][split].split()]


def _english_plural(noun: str) -> str:
    if re.search("(s|x|ch|sh)$", noun):
        return noun + "es"
    return re.sub("(?<=[^aeou])y$", "ie", noun) + "s"


class Grammar:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._lexicon = table("lexicon")
        self._nouns = {kind: [n for n in nouns_of("train") if n.kind == kind] for kind in KINDS}

    def sentence(self, featured: Noun | None = None) -> Sentence:
        """A random sentence of the training nouns, one of them replaced by `featured`."""
        while True:
            subject_kind, verb, others = self._frame()
            kinds = [subject_kind, *(kind for *_, kind in others)]
            nouns = [self._random.choice(self._nouns[kind]) for kind in kinds]
            if featured and featured.kind in kinds:
                slots = [index for index, kind in enumerate(kinds) if kind == featured.kind]
                nouns[self._random.choice(slots)] = featured
            if len(set(nouns)) == len(nouns) and (featured is None or featured in nouns):
                break
        plural = self._random.random() < 0.35
        parts = [self._noun_phrase(nouns[0], "nominative", plural)]
        parts.append(Sentence(verb[plural], verb[2 + plural], []))
        for noun, (english, czech, case, _) in zip(nouns[1:], others, strict=True):
            plural = self._random.random() < 0.35 and noun.form(case, plural=True) is not None
            parts += [Sentence(english, czech, []), self._noun_phrase(noun, case, plural)]
        english = " ".join(part.english for part in parts if part.english)
        czech = _VOCALISED.sub(r"\1e", " ".join(part.czech for part in parts if part.czech))
        uses = [use for part in parts for use in part.nouns]
        return Sentence(capitalized(english) + ".", capitalized(czech) + ".", uses)

    def _frame(self) -> tuple[str, list[str], list[tuple[str, ...]]]:
        """The subject's kind, the verb, and each later noun's prepositions, case and kind."""
        choose = self._random.choice
        place = (*choose(self._lexicon["prepositions"]["all"]), "place")
        if self._random.random() < 0.15:
            return "thing", choose(self._lexicon["states"]["all"]), [place]
        *verb, case, kinds = choose(self._lexicon["verbs"]["all"])
        object_ = ("", "", case, choose(kinds.split()))
        has_place = object_[-1] != "place" and self._random.random() < 0.4
        return "person", verb, [object_, place] if has_place else [object_]

    def _noun_phrase(self, noun: Noun, case: str, plural: bool) -> Sentence:
        form = noun.form(case, plural)
        assert form is not None
        use = NounUse(noun, _english_plural(noun.english) if plural else noun.english, form)
        english, czech = use.english, use.czech
        if self._random.random() < 0.4:
            entry = self._random.choice(self._lexicon["adjectives"][noun.kind].split())
            adjective, lemma = entry.split("=")
            english = f"{adjective} {english}"
            czech = f"{decline_adjective(lemma, noun.gender, case, plural)} {czech}"
        if plural:
            article = self._random.choice(["", "the "])
        else:
            article = self._random.choice(["the ", "an " if english[0] in "aeiou" else "a "])
        return Sentence(article + english, czech, [use])
