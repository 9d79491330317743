"""The forms of a German verb or adjective, and of each word in a term."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.morphology.german.lexicon import TABLES, lexicon, upper_first
from data_pipeline.morphology.german.nouns import noun_of
from data_pipeline.morphology.words import Word

ENDINGS = ("e", "en", "em", "er", "es")
_ENDING = re.compile("e[mnrs]?$")


class Verb(NamedTuple):
    """A verb's forms as single words and, if it is separable, without its particle."""

    infinitive: str
    forms: tuple[str, ...]
    particle: str = ""
    separated: tuple[str, ...] = ()
    participle: str = ""


@functools.lru_cache(2**14)
def verb_of(word: str) -> Verb | None:
    """The verb of which the lower-case `word` is a form, or None."""
    words = lexicon()
    lemma = word if words.is_verb(word) else words.lemma(word) or word
    lemma = lemma if words.is_verb(lemma) else words.lemma(lemma) or lemma
    forms = {lemma, *filter(str.isalpha, words.forms(lemma))} if words.is_verb(lemma) else set()
    particle, separated = "", set()
    for prefix in sorted(TABLES["particles"], key=len, reverse=True):
        base = lemma.removeprefix(prefix)
        if base == lemma or not words.is_verb(base):
            continue
        # Übernehmen is not separable: it has neither überzunehmen nor übergenommen.
        may_be_inseparable = prefix in ("durch", "über", "um", "unter", "wieder")
        if not may_be_inseparable or f"{prefix}zu{base}" in forms:
            particle, base_forms = prefix, {base, *words.forms(base)}
            separated = {f for f in base_forms if not _is_participle(f, base)} - {base + "d"}
            forms |= {prefix + form for form in base_forms} | {f"{prefix}zu{base}"}
            break
    if not forms:
        return None
    if lemma.endswith("ten"):  # The lexicon has a few errors, such as schaltt.
        forms, separated = ({f for f in fs if not f.endswith("ltt")} for fs in (forms, separated))
    # The bare stem is an imperative only without its particle; Abruf is a noun.
    forms -= {lemma.removesuffix("en")} - {lemma} if particle else set()
    base = lemma.removeprefix(particle)
    past = [form for form in forms if _is_participle(form.removeprefix(particle), base)]
    past = past or [form for form in forms if words.is_adjective(form) and form != lemma]
    # Without ge-, a weak verb's participle is its past tense minus -e: erstellt, erstellte.
    past = past or [form for form in forms if form.endswith("t") and form + "e" in forms]
    participle = min(sorted(f for f in past if f.endswith(("t", "en"))), key=len, default=lemma)
    stems = {lemma + "d", participle} - {lemma}
    forms |= {stem + ending for stem in stems for ending in ("", *ENDINGS)}
    return Verb(lemma, tuple(sorted(forms)), particle, tuple(sorted(separated)), participle)


def _is_participle(form: str, infinitive: str) -> bool:
    return form.startswith("ge" + infinitive[0])


@functools.lru_cache(2**14)
def adjective_stem(word: str) -> str | None:
    """What the endings are added to, if `word` is an adjective or a participle in any form."""
    words = lexicon()
    for stem in (_ENDING.sub("", word), word):
        if stem and word.islower() and _takes_endings(stem):
            return stem
    # The stem of dunkel is dunkl, and that of hoch is hoh.
    inflected = [form[:-2] for form in words.forms(word) if form.endswith("em")]
    return min(inflected, key=len, default=None)


def _takes_endings(stem: str) -> bool:
    words = lexicon()
    heads = (stem[cut:] for cut in range(3, len(stem) - 4))
    return (
        words.is_adjective(stem)
        or (len(stem) > 5 and bool(re.search(TABLES["adjective_suffixes"], stem)))
        or (not words.lemma(stem) and any(map(words.is_adjective, heads)))
    )


def attributive_stem(word: str) -> str | None:
    """The stem of a word that stands before a noun and has an adjective's ending."""
    stem = _ENDING.sub("", word)
    if stem == word or not word[1:].islower():
        return None
    lower = stem.lower()
    if _takes_endings(lower):
        return stem
    verb = verb_of(lower)
    is_participle = verb and lower + "em" in verb.forms and word.lower() != verb.infinitive
    return stem if is_participle else None


def adjectival_stem(word: str) -> str | None:
    """The stem of a noun that declines as an adjective: `Angestellter`, `Vorsitzende`."""
    stem = re.sub("er?$", "", word)
    if lexicon().lemma(word + "s") == word:  # Des Anwenders: it only looks like a participle.
        return None
    is_listed = (lexicon().lemma(stem + "em") or "").istitle()
    is_participle = bool(re.search("(ge.+t|end|iert)$", stem.lower()) and attributive_stem(word))
    return stem if stem != word and (is_listed or (is_participle and word.endswith("r"))) else None


def word_forms(typed: str) -> tuple[str, ...]:
    """The forms of a single word. Its letter case helps to tell a noun from other words."""
    words = lexicon()
    if not typed.isalpha() or typed[1:] != typed[1:].lower():
        return (typed,)
    lower = typed.lower()
    if typed != lower and (stem := adjectival_stem(typed)):
        return tuple(sorted(stem + ending for ending in ENDINGS))
    forms = {typed}
    is_noun = words.is_noun_form(upper_first(typed))
    if typed != lower:
        forms |= set(noun_of(typed).forms)
        # A glossary may capitalise all of its entries; any infinitive is a noun too.
        if is_noun and not (words.lemma(typed + "s") == typed and words.is_verb(lower)):
            return tuple(sorted(forms))
        if is_noun and noun_of(typed).plurals not in ((), (typed,)):
            return tuple(sorted(forms))
    if verb := verb_of(lower):
        forms |= set(verb.forms)
    if (not verb or lower != verb.infinitive) and (stem := adjective_stem(lower)):
        lemma = words.lemma(lower) or lower
        # A typed comparative stays one.
        graded = words.forms(lemma) if lemma in (lower, stem) else []
        forms |= {*graded, *(stem + ending for ending in ENDINGS)}
        forms |= {stem} if words.lemma(stem) or not graded else set()
    if is_noun and forms == {lower}:
        forms |= {form.lower() for form in noun_of(upper_first(typed)).forms}
    return tuple(sorted(forms))


def head_of(words: Sequence[Word]) -> int:
    """The index of a term's head: `Art` in `Art der Änderung`, `Rolle` in `neue Cloud-Rolle`.

    The head is the last word of the first run of nouns. If the term has no noun, or ends in a verb,
    the head is its last word.
    """
    last = len(words) - 1
    if words[last].text.islower() and verb_of(words[last].text):
        return last
    nouns = [index for index, word in enumerate(words) if word.text[0].isupper()]
    head = min(nouns, default=last)
    while head < last and (
        head + 1 in nouns
        or (not words[head + 1].spaced and words[head + 1].text not in ",;)")
        or words[head].text == "-"
    ):
        head += 1
    return head


def adjectives_before(words: Sequence[Word], head: int) -> dict[int, str]:
    """The stem of each adjective of a term that agrees with its head noun, by index."""
    if not words[head].text[0].isupper():
        return {}
    stems = {}
    for index, word in enumerate(words[:head]):
        is_alone = word.spaced and words[index + 1].spaced
        if is_alone and (stem := attributive_stem(word.text)):
            stems[index] = stem
    return stems


def phrase_forms(words: Sequence[Word]) -> list[tuple[str, ...]]:
    """The forms of each word of a term."""
    head = head_of(words)
    forms: list[tuple[str, ...]] = [(word.text,) for word in words]
    for index, stem in adjectives_before(words, head).items():
        forms[index] = tuple(sorted(stem + ending for ending in ENDINGS))
    forms[head] = word_forms(words[head].text)
    return forms
