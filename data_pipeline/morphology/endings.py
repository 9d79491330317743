"""How a form differs from its lemma, as a pattern that other words can share."""

from os.path import commonprefix
from typing import NamedTuple

MIN_STEM = 3


class Inflection(NamedTuple):
    """`přilba` to `přilbou` is ("ba", "a", "ou"), and so is `stavba` to `stavbou`."""

    lemma_tail: str
    removed: str
    added: str


def inflection_of(form: str, lemma: str) -> Inflection | None:
    """None for words that share too short a stem to show a pattern."""
    stem = len(commonprefix([form, lemma]))
    if stem < MIN_STEM or not form.isalpha():
        return None
    return Inflection(lemma[-2:], lemma[stem:], form[stem:])
