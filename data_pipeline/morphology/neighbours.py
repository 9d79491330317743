"""Finds the words of a finished translation that may have to agree with a new noun in it.

A model that is offered all forms of a term's neighbours may also change a verb's tense, or the
subject's case. In someone else's translation, only these words are offered.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from data_pipeline.morphology.edits import Edit, distinct
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.language_rules import LanguageRules
from data_pipeline.morphology.words import Span, Word, in_case_of

WORDS_IN_PREDICATE = 3
"""How far after a noun its participles are looked for: `soubor byl úspěšně uložen`."""


def adjectives(inflector: Inflector, words: Sequence[Word], span: Span) -> list[Word]:
    """Those before the noun, and one that ends its clause: `nový soubor je prázdný`."""

    def is_adjective(word: Word) -> bool:
        paradigm = inflector.paradigm(word.text, True)
        return paradigm.is_adjective or paradigm.lemma.lower() in inflector.rules.pronouns

    before = (word for word in reversed(words) if word.end <= span[0])
    rest = _rest_of_clause(words, span[1])
    last = rest[-1:] if len(rest) <= WORDS_IN_PREDICATE else []
    last = [word for word in last if not re.search(inflector.rules.participle, word.text)]
    return [*itertools.takewhile(is_adjective, before), *filter(is_adjective, last)]


def participles(inflector: Inflector, words: Sequence[Word], end: int) -> Iterator[Edit]:
    """For each form after the noun that has a gender, such as `byl`, an edit with the others."""
    rules, follows_copula = inflector.rules, False
    for word in _rest_of_clause(words, end)[:WORDS_IN_PREDICATE]:
        # The lexicon lists many passives as words of their own, so they are told by their place.
        [lemma] = inflector.lemmatizer.lemmatize([word.text])
        follows_copula |= lemma == rules.copula
        ending = re.search(rules.participle, word.text)
        if ending and (follows_copula or inflector.is_verb(lemma)):
            forms = (word.text[: ending.start()] + other for other in rules.participle_endings)
            if len(known := list(filter(inflector.lemmatizer.knows, forms))) > 2:
                yield Edit((word.start, word.end), distinct([word.text, *known]))


def vocalised(rules: LanguageRules, words: Sequence[Word], start: int) -> Iterator[Edit]:
    """An edit for a preposition whose form depends on the sound after it: `v poli`, `ve vile`."""
    for word in [word for word in words if word.end <= start][-1:]:
        for pair in rules.vocalised:
            if word.text.lower() in pair:
                forms = (in_case_of(word.text, form) for form in pair)
                yield Edit((word.start, word.end), distinct([word.text, *forms]))


def _rest_of_clause(words: Sequence[Word], end: int) -> list[Word]:
    after = (word for word in words if word.start >= end)
    return list(itertools.takewhile(lambda word: word.text.isalnum(), after))
