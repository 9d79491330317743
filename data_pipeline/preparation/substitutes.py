"""Finds other translations for a term, so that a model learns to obey terms against its habit.

A pretrained model already writes most words of a reference, and would learn nothing from being
told to. A glossary matters where it differs, so training also prescribes other words, and puts them
into the reference.
"""

import collections
import random
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from data_pipeline.preparation.term_words import TermWords

SYNONYMS, RELATED, ANY = 0.45, 0.25, 0.3
"""How often a substitute comes from each of the pools of `Substitutes.draw`."""


class Sense(NamedTuple):
    """A source lemma with one of its translations."""

    source: str
    target: str
    part_of_speech: str


class Substitutes:
    """The lemmas that may stand in for a translation, indexed from the known `senses`."""

    def __init__(self, senses: Iterable[Sense], words: TermWords) -> None:
        self._words = words
        self._translations = collections.defaultdict[Hashable, list[str]](list)
        self._sources = collections.defaultdict[str, list[str]](list)
        self._by_kind = collections.defaultdict[Hashable, list[str]](list)
        for source, target, part in sorted(set(senses)):
            self._translations[source, part].append(target)
            self._sources[target].append(source)
            self._by_kind[words.kind(target), part].append(target)

    def draw(self, sense: Sense, chooser: random.Random) -> str:
        """A synonym, a lemma of related spelling, or any of the same kind. It may not fit."""
        source, target, part = sense
        [pool] = chooser.choices(("synonyms", "related", "any"), (SYNONYMS, RELATED, ANY))
        lemmas: Iterable[str] = ()
        if pool == "synonyms":
            # Other translations of the source, or of another word that has this translation.
            pivot = chooser.choice([source, chooser.choice(self._sources[target] or [source])])
            lemmas = self._translations[pivot, part]
        elif pool == "related":
            lemmas = self._words.related(target, source)
        elif same_kind := self._by_kind[self._words.kind(target), part]:
            return chooser.choice(same_kind)
        return chooser.choice([lemma for lemma in lemmas if lemma != target] or [target])
