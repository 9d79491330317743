"""Infers a German noun's gender and declension from the forms that the lexicon lists."""

import functools
import re
from typing import NamedTuple

import regex

from data_pipeline.morphology.german.lexicon import TABLES, lexicon, lower_first, upper_first
from data_pipeline.morphology.simplemma_tables import lemmas_by_form

CASES = "nadg"
PLURAL = "p"
"""Used like a fourth gender, because German plurals do not differ by gender."""

_GENDERS = {noun: gender for gender, text in TABLES["nouns"].items() for noun in text.split()}
_UMLAUTS = str.maketrans("aouAOU", "äöüÄÖÜ")
_LAST_BACK_VOWEL = re.compile(r"(?i)(au|aa|(?<!e)[aou])(?=[^aeiouäöü]*(e[lnr])?$)")
_ENDINGS = ("s", "es", "ses", "ns", "e", "se", "n", "en", "nen", "er")
_MOST_COMPOUNDS = 0.4
_FEW_COMPOUNDS = 5


class Noun(NamedTuple):
    """The genders and declension of a noun. A term that is typed in the plural has no singular."""

    singular: str
    genders: str
    """The genders that it may have, as letters out of `mfn`."""
    genitives: tuple[str, ...] = ()
    plurals: tuple[str, ...] = ()
    """The usual one first."""
    oblique: str = ""
    """A weak masculine's form in the accusative and dative."""

    def declined(self, gender: str, case: str) -> tuple[str, ...]:
        if gender == PLURAL:
            dative = "n" if case == "d" else ""
            return tuple(p + dative * p.endswith(("e", "er", "el")) for p in self.plurals)
        if gender not in self.genders:
            return ()
        if case == "n" or gender == "f":
            return (self.singular,)
        if case == "g":
            return self.genitives or (self.singular,)
        return (self.oblique or self.singular,)

    @property
    def forms(self) -> tuple[str, ...]:
        cells = (self.declined(gender, case) for gender in "mfnp" for case in CASES)
        return tuple(dict.fromkeys(form for cell in cells for form in cell))

    def after(self, start: str) -> "Noun":
        """The compound that is made of `start` followed by this noun."""

        def joined(form: str) -> str:
            is_closed = start[-1:].isalpha()
            return form and start + (lower_first(form) if is_closed else form)

        genitives, plurals = (tuple(map(joined, forms)) for forms in (self.genitives, self.plurals))
        return Noun(joined(self.singular), self.genders, genitives, plurals, joined(self.oblique))


def is_loanword(word: str) -> bool:
    """Whether English has the same word, as it has `Release` and `Cloud`."""
    return word.lower() in lemmas_by_form("en")


@functools.lru_cache(2**14)
def noun_of(word: str) -> Noun:
    """The declension of a capitalised word. An unlisted compound declines as its head does."""
    words = lexicon()
    lemma = words.lemma(word)
    is_plural = lemma and lemma != word and word in _listed(lemma).plurals
    if words.is_noun(word) and not (is_plural and not _attested(word)):
        return _listed(word)
    if is_plural:
        return Noun("", "", plurals=(word,))
    for cut in words.parts(word):
        if words.is_noun_form(head := upper_first(word[cut:])):
            return noun_of(head).after(word[:cut])
    if _known_gender(word) == "f" and not is_loanword(word):
        return Noun(word, "f", plurals=(word + ("n" if word.endswith("e") else "en"),))
    if is_loanword(word) and not word.endswith("s"):
        plurals = (word, word + "s") if word.endswith("er") else (word + "s",)
        return Noun(word, _known_gender(word) or "mfn", (word + "s", word), plurals)
    return Noun(word, "mfn", plurals=(word,))


def _umlauted(lemma: str) -> str:
    return _LAST_BACK_VOWEL.sub(lambda v: v[0][0].translate(_UMLAUTS) + v[0][1:].strip("a"), lemma)


def _candidates(lemma: str) -> set[str]:
    """Every form that the lemma would have in any of the declension classes."""
    forms = {lemma + ending for ending in _ENDINGS}
    forms |= {_umlauted(lemma) + ending for ending in ("", "e", "er")}
    for ending, others in TABLES["foreign_plurals"].items():
        if lemma.endswith(ending):
            forms |= {lemma.removesuffix(ending) + other for other in others}
    return forms - {lemma}


def _attested(lemma: str) -> set[str]:
    """The inflected forms of the lemma that the lexicon supports.

    Compounds that end in the lemma vote too. They supply forms that the lexicon lacks (`Jobs`), and
    overrule forms that it lists by mistake.
    """
    words = lexicon()
    compounds = words.compounds_ending_in(lemma)
    attested = set()
    for form in _candidates(lemma):
        others = (word[: -len(lemma)] + lower_first(form) for word in compounds)
        votes = sum(words.lemma(alt) == word for alt, word in zip(others, compounds, strict=True))
        if words.lemma(form) == lemma:
            if len(compounds) < _FEW_COMPOUNDS or votes > len(compounds) / 10:
                attested.add(form)
        elif votes and votes >= _MOST_COMPOUNDS * len(compounds):
            attested.add(form)
    return attested


def _known_gender(lemma: str) -> str:
    for cut in (0, *lexicon().parts(lemma)):
        if gender := _GENDERS.get(upper_first(lemma[cut:])):
            return gender
    rules = TABLES["genders"].items()
    return next((gender for gender, rule in rules if regex.search(rule, lemma.lower())), "")


@functools.lru_cache(2**14)
def _listed(lemma: str) -> Noun:
    """The declension of a lemma, inferred from its attested forms."""
    if not lexicon().is_noun(lemma):
        return Noun(lemma, "mfn")
    forms = _attested(lemma)

    def having(*endings: str, stem: str = lemma) -> tuple[str, ...]:
        return tuple(stem + ending for ending in endings if stem + ending in forms)

    with_n, genitives = having("n", "en", "nen")[:1], having("s", "es", "ses")
    if with_n and regex.search(TABLES["mixed_nouns"], lemma.lower()):
        return Noun(lemma, "m", (lemma + "ns",), with_n, with_n[0])
    if with_n and regex.search(TABLES["weak_nouns"], lemma.lower()) and not having("e"):
        return Noun(lemma, "m", with_n, with_n, with_n[0])

    changed = sorted(form for form in forms if not form.startswith(lemma) or form.endswith("ien"))
    # A form in -e is a plural only if -en exists too. Otherwise it is an old dative, like `Hause`.
    plain = having("er", "se") or (having("e") if having("en") else ())
    is_unchanged = lemma.endswith(("en", "lein")) or bool(genitives and with_n == (lemma + "n",))
    if is_unchanged and lemma.endswith("e") and not lemma.startswith("Ge"):
        is_unchanged = False  # Auge, Ende and Interesse add -n.
    plurals = tuple(changed) or plain or ((lemma,) if is_unchanged else with_n)
    if plain == (lemma + "e",) and not changed:
        # The lexicon does not tell the dative Bereichen from the plural Staaten.
        takes_en = re.search(TABLES["plurals_in_en"], lemma.lower())
        plurals = having("en", "e") if takes_en else having("e", "en")
    elif changed and not plain and not lemma.endswith(("a", "o", "y")):
        plurals += (lemma,) if lemma.endswith("en") else having("en")  # Wagen, Banken.
    if is_loanword(lemma) and lemma.endswith(("e", "el", "a", "y")):
        plurals = having("s") + plurals
    elif not plurals or (changed and lemma.endswith(("a", "o"))):
        plurals += having("s")
    is_plural_s = having("s") == plurals[:1]
    genders = _known_gender(lemma)
    if not genders and plurals == (lemma,) and genitives and lexicon().is_verb(lemma.lower()):
        genders = "n"  # An infinitive as a noun: das Abkommen.
    if genders == "f" and genitives and not is_plural_s:
        genders = ""
    if not genders:
        genders = "mfn" if is_plural_s or not forms else "mn" if genitives else "f"
        if lemma.endswith(("s", "x")) and not genitives:
            genders = "mfn"
    if is_plural_s:
        genitives += (lemma,)  # des Release, as well as des Releases.
    return Noun(lemma, genders, genitives, plurals or ((lemma,) if genders != "f" else ()))
