"""`Translator.repair`, with the tiny Czech model."""

import random

import pytest

from data_pipeline.corpora.demo.grammar import Grammar, nouns_of
from lcmt_jax import InputError, Term

HELMET = Term("přilba", "helmet")


def renamings(count):
    """A source, its translation, a term of another gender, and the translation with that term."""
    draw, nouns = random.Random(0), nouns_of("train")
    for seed in range(count):
        old = draw.choice(nouns)
        new = draw.choice([n for n in nouns if n.kind == old.kind and n.gender != old.gender])
        before, after = (Grammar(seed).sentence(noun) for noun in (old, new))
        if [use.english for use in before.nouns if use.noun != old] == [
            use.english for use in after.nouns if use.noun != new
        ] and len(before.english.split()) == len(after.english.split()):
            yield before.english, before.czech, [Term(new.lemma, old.english)], after.czech
