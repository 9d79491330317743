"""Reads the case of a German noun phrase that is being replaced, and mends what refers to it."""

import itertools
import re
from collections.abc import Iterator, Sequence

from data_pipeline.morphology.edits import Edit, distinct
from data_pipeline.morphology.german import clauses
from data_pipeline.morphology.german.lexicon import TABLES, lexicon, upper_first
from data_pipeline.morphology.german.noun_phrases import (
    GENDERS,
    Cell,
    Opening,
    cells_of,
    determiner_of,
    is_function_word,
)
from data_pipeline.morphology.german.nouns import CASES, PLURAL, Noun, noun_of
from data_pipeline.morphology.german.words import attributive_stem, verb_of
from data_pipeline.morphology.words import Span, Word

_RELATIVE = TABLES["relative_pronouns"]
_MOST_WORDS_BETWEEN = 4
"""Between a noun and the comma of its relative clause, as in `ein Archiv sein, das`."""


def readings(opening: Opening, written: str, form: str) -> list[Cell]:
    """The cells that a phrase may be in, given the text of its opening and its noun's form."""
    by_noun = _cells(form)
    by_opening = [
        cell
        for cell in itertools.product(GENDERS, CASES)
        if written and any(text.lower() == written.lower() for text, _ in opening.declined(cell))
    ]
    by_opening = by_opening or list(opening.determiner.cells if opening.determiner else ())
    return [cell for cell in by_noun if cell in by_opening] or by_opening or by_noun


def is_article(opening: Opening, form: str) -> bool:
    """Whether a word such as `das` after a comma belongs to this noun, and is no pronoun."""
    cells = opening.determiner.cells if opening.determiner else ()
    return any(cell in cells and cell[0] != PLURAL for cell in _cells(form))


def _cells(form: str) -> list[Cell]:
    """The cells that a noun's form fits. A compound that the lexicon lacks goes by its head."""
    words, form = lexicon(), form.title() if form.isupper() else upper_first(form)
    heads = (upper_first(form[cut:]) for cut in (0, *words.parts(form)))
    head = next(filter(words.lemma, heads), form)
    lemma = words.lemma(head) or head
    return cells_of(noun_of(lemma), head) if lemma.istitle() else []


def subject_or_object(words: Sequence[Word], span: Span) -> str:
    """The case of a singular phrase whose form does not tell `n` from `a`: one of them, or both.

    `Die Datei laden` has an object, and `Die Datei wird geladen` a subject.
    """
    inside = [i for i, word in enumerate(words) if span[0] < word.end and word.start < span[1]]
    start, end = clauses.clause_start(words, inside[0]), clauses.clause_end(words, inside[-1])
    before = [word.text for word in words[start : inside[0]] if word.text.isalpha()]
    after = [word.text for word in words[inside[-1] + 1 : end + 1]]
    if {"Sie", "wir", "Wir", "ich", "Ich", "man", "Man"} & {*before, *after}:
        return "a"
    # A verb before a noun may be an adjective, as `langen` is.
    pairs = itertools.zip_longest(after, after[1:], fillvalue="")
    later = [t for t, following in pairs if not (following.istitle() and attributive_stem(t))]
    opening = [text.lower() for text in before[:1]]
    texts = (text for text in (*opening, *before[1:], *later) if not is_function_word(text))
    verbs = {text: verb for text in texts if text.islower() and (verb := verb_of(text))}
    lemmas = {verb.infinitive for text, verb in verbs.items() if text != verb.infinitive}
    if {"sein", "werden"} & {*lemmas, *verbs}:
        return "na" if "zu" in after else "n"
    last = next((text for text in reversed(later) if text in verbs), "")
    if not last or last != verbs[last].infinitive:
        return "na" if before else "n"
    if last == verbs[last].participle:
        return "na"
    # A verb in -en is an infinitive or a plural, so the phrase is the subject only of a modal.
    return "n" if lemmas & {*TABLES["auxiliaries"]} and not before else "a"


def is_genitive(words: Sequence[Word], start: int) -> bool:
    """Whether a phrase that may be a dative belongs to the noun before it: `der Name der Datei`."""
    before = [word.text for word in words if word.end < start]
    has_dative_verb = any(re.search(TABLES["dative_verbs"], w.text.lower()) for w in words)
    return bool(before and before[-1].istitle() and before[-1] != "Sie" and not has_dative_verb)


def partitive(words: Sequence[Word], opening: Opening, noun: Noun) -> Iterator[Edit]:
    """In `einen der folgenden Typen`, the first word has the gender of the noun."""
    for word in [other for other in words if other.end < opening.start][-1:]:
        one, article = determiner_of(word.text), opening.determiner
        if one and one.stem.lower() == "ein" and article and (PLURAL, "g") in article.cells:
            cases = {case for _, case in one.cells} | set("na" if word.text[3:] == "es" else "")
            cells = [(gender, case) for gender in noun.genders for case in sorted(cases)]
            forms = distinct(one._replace(kind="dieser").declined(cell) for cell in cells)
            if forms and word.text not in forms:
                yield Edit((word.start, word.end), forms)


def dependants(words: Sequence[Word], end: int, old: str, new: str) -> Iterator[Edit]:
    """Edits for a relative pronoun or a verb after the noun, which may have to agree with it.

    `old` and `new` are the genders that the noun may have had, and may have now.
    """
    after = [word for word in words if word.start >= end]
    yield from _relative_pronoun(after, old, new)
    if {gender == PLURAL for gender in old + new} == {True, False}:
        for word, pair in itertools.product(after[:1], TABLES["finite_verbs"]):
            if word.text in pair:
                yield Edit((word.start, word.end), tuple(pair))


def _relative_pronoun(after: Sequence[Word], old: str, new: str) -> Iterator[Edit]:
    texts = [*(word.text for word in after[: _MOST_WORDS_BETWEEN + 4]), "", "", ""]
    comma = texts.index(",") if "," in texts[: _MOST_WORDS_BETWEEN + 1] else None
    # After another noun, the clause may be about that one.
    if comma is None or any((t.isalpha() and t[0].isupper()) or t in ".;:" for t in texts[:comma]):
        return
    at = comma + 1 + (is_function_word(texts[comma + 1]) and not determiner_of(texts[comma + 1]))
    cases = [i for gender in old for i, form in enumerate(_RELATIVE[gender]) if form == texts[at]]
    forms = [_RELATIVE[gender][case] for gender in new for case in sorted(cases)]
    if texts[at + 1] in ("Sie", "ich", "wir", "man") and {0, 1} <= {*cases}:
        forms = [_RELATIVE[gender][1] for gender in new]
    elif texts[at + 1].istitle() or attributive_stem(texts[at + 1]):  # It may be an article.
        forms = [texts[at], *forms] if not comma else []
    if forms:
        yield Edit((after[at].start, after[at].end), distinct(forms))
