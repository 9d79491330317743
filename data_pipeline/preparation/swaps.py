"""Builds pools of words that inflect alike, so that training can swap one for another.

A swapped word cannot be predicted from the source. The model has to copy its stem from the
constraint and work out its ending, which a small corpus would otherwise never teach it.
"""

import collections
import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

from data_pipeline.morphology.lexicon import MIN_STEM
from data_pipeline.morphology.words import capitalized

POOLS = 2
"""A class has a pool of words from the lexicon, then one from the corpus."""
MAX_LEXICON_POOL = 2000


class WordType(NamedTuple):
    """A distinct word of a corpus: its form, its lemma, and whether a space precedes it."""

    form: str
    lemma: str
    spaced: bool


class Inflection(NamedTuple):
    """The change from a lemma to a form, with the lemma's last two letters.

    `přilba` to `přilbou` is ("ba", "a", "ou"), and so is `stavba` to `stavbou`.
    """

    lemma_tail: str
    removed: str
    added: str


SwapLexicon = Mapping[Inflection, Sequence[tuple[str, str]]]


def inflection_of(form: str, lemma: str) -> Inflection | None:
    """None for words that share too short a stem to show a pattern."""
    stem = len(commonprefix([form, lemma]))
    if stem < MIN_STEM or not form.isalpha():
        return None
    return Inflection(lemma[-2:], lemma[stem:], form[stem:])


def group_by_inflection(lexicon: Iterable[tuple[str, str]]) -> SwapLexicon:
    groups = collections.defaultdict(list)
    for form, lemma in sorted(set(lexicon)):
        if inflection := inflection_of(form, lemma):
            groups[inflection].append((form, lemma))
    return groups


class SwapPools:
    """The replacement words of each swap class, which is a set of words with one `Inflection`.

    Class 0 is for the words that are never swapped.
    """

    def __init__(self) -> None:
        self.pools: list[list[int]] = [[] for _ in range(POOLS)]

    def add(self, words: list[int]) -> int:
        """Makes a class whose pools all hold these words, and returns it."""
        self.pools += [words] * POOLS
        return len(self.pools) // POOLS - 1

    def classify(
        self, counts: Mapping[WordType, int], lexicon: SwapLexicon, id_of: Callable[[WordType], int]
    ) -> dict[WordType, int]:
        """Makes the pools for one language's words, and returns the class of each that has one."""
        members = collections.defaultdict(list)
        for word in counts:
            inflection = inflection_of(word.form.lower(), word.lemma)
            # Names are not swapped. A sentence-initial capital is passed on to the new word.
            if inflection and word.spaced and word.lemma.islower():
                members[inflection, not word.form.islower()].append(word)
        classes: dict[WordType, int] = {}
        for (inflection, opens), words in members.items():
            known = lexicon.get(inflection, ())
            sample = random.Random(len(self.pools)).sample(known, min(len(known), MAX_LEXICON_POOL))
            listed = [
                WordType(capitalized(form) if opens else form, lemma, True)
                for form, lemma in sample
            ]
            # The square root lets common words be drawn often without crowding out the rest.
            seen = [word for word in words for _ in range(math.isqrt(counts[word]))]
            classes.update(dict.fromkeys(words, len(self.pools) // POOLS))
            self.pools += [list(map(id_of, pool)) for pool in (listed or seen, seen)]
        return classes
