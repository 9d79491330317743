"""Lists the inflected forms of a word that keep its meaning."""

import functools
import re
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

from data_pipeline.morphology.hunspell import Hunspell
from data_pipeline.morphology.lemmatizers import Lemmatizer, any_lemmatizer
from data_pipeline.morphology.lexicon import COMPLETE, MIN_STEM, MOST, Lexicon
from data_pipeline.morphology.words import in_case_of


class Paradigm(NamedTuple):
    """The lemma and the inflected forms of one word, such as `žena`, `ženy` and `ženě`."""

    lemma: str
    """The word as typed, if lemmatising would lose a negation or a degree of comparison."""
    forms: tuple[str, ...]
    is_adjective: bool
    is_known_lemma: bool
    """The lexicon lists it as a lemma with other forms. Other words may be inflected already."""
    guesses: frozenset[str] = frozenset()
    """Lower-case forms that come only from analogy. Empty if the word has few listed forms."""


class Inflector:
    """A generator of word forms: `paradigm(word, in_phrase)` returns the word's `Paradigm`.

    The forms come from the lemmatiser's dictionary, the training corpus, an optional Hunspell
    dictionary, and analogy with words that end alike.
    """

    def __init__(
        self,
        lemmatizer: Lemmatizer,
        corpus_forms: Mapping[str, Sequence[str]],
        hunspell: Hunspell | None = None,
    ) -> None:
        self.lemmatizer = lemmatizer
        self.rules = lemmatizer.rules
        self._corpus_forms = corpus_forms
        self._hunspell = hunspell
        self.paradigm = functools.lru_cache(2**14)(self._paradigm)

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._listed, self._corpus_forms)

    @functools.cached_property
    def _listed(self) -> Mapping[str, Sequence[str]]:
        """UDPipe lists no forms, so simplemma's serve if it knows the language."""
        own = self.lemmatizer.forms_by_lemma()
        return own or any_lemmatizer(self.lemmatizer.language).forms_by_lemma()

    @property
    def has_dictionary(self) -> bool:
        return bool(self._listed)

    def is_headword(self, typed: str) -> bool:
        """Whether the dictionary lists other forms under the word."""
        return bool(set(self._listed.get(typed.lower(), ())) - {typed.lower()})

    def is_verb(self, typed: str) -> bool:
        """Whether it is typed as an infinitive, in a language whose rules describe those."""
        is_noun = any(
            re.search(self.rules.noun, form) for form in self.paradigm(typed, False).forms
        )
        return bool(re.search(self.rules.verb, typed.lower())) and not is_noun

    def in_its_number(self, typed: str, paradigm: Paradigm) -> Paradigm:
        """The paradigm without its singular, if a noun is typed in the plural.

        The plural often has a meaning of its own: Czech `data` is data, and `datum` a date.
        """
        if paradigm.is_adjective or paradigm.is_known_lemma or not typed.isalpha():
            return paradigm
        word, forms = typed.lower(), {form.lower() for form in paradigm.forms}
        plurals = self.rules.plural_forms(word, paradigm.lemma.lower(), forms)
        if not plurals:
            return paradigm
        kept = tuple(form for form in paradigm.forms if form.lower() in plurals)
        return paradigm._replace(lemma=typed, forms=kept)

    def dictionary_forms(self, typed: str) -> list[str]:
        """The word's forms in the user's Hunspell dictionary, in the typed letter case."""
        forms = self._hunspell.forms(typed) if self._hunspell and typed.isalpha() else ()
        return sorted(in_case_of(typed, form) for form in forms if form.isalpha())

    def _paradigm(self, typed: str, in_phrase: bool = False) -> Paradigm:
        """Forms keep the typed letter case. Codes like `USA`, `iPhone` or `11n` have no others."""
        if not typed.isalpha() or (len(typed) > 1 and typed[1:] != typed[1:].lower()):
            return Paradigm(typed, (typed,), False, False)
        word = typed.lower()
        lemma, forms = self._analyse(word, self.lemmatizer.lemmatize([typed])[0].lower())
        listed = {*self._lexicon.known_forms(lemma), *self._lexicon.known_forms(word)}
        if self._hunspell:
            listed |= (spelt := self._hunspell.forms(typed))
            forms |= spelt

        marks = self.rules.marks(word, lemma)
        found = {form: self.rules.marks(form, lemma) for form in forms if form.isalpha()}
        forms = {form for form in found if marks <= found[form]}
        if in_phrase:  # Keep the degree: `vyšší škola` does not mean `vysoká škola`.
            forms = {form for form in forms if found[form] <= marks | {"negation"}}
        guesses = forms - listed - {word, lemma} if len(listed) >= self.rules.enough_forms else ()
        spelled = sorted({typed, *(in_case_of(typed, form) for form in forms)})
        return Paradigm(
            typed if marks else in_case_of(typed, lemma),
            tuple(spelled),
            self._is_adjective(forms),
            word == lemma and bool(self._lexicon.known_forms(word) - {word}),
            frozenset(guesses),
        )

    def _analyse(self, word: str, lemma: str) -> tuple[str, set[str]]:
        """The lemma and the forms. A lemmatiser may be wrong about a word that stands alone."""
        if word == lemma:
            return lemma, self._all_forms(lemma)
        as_lemma = self._lexicon.known_forms(word)
        forms = self._all_forms(lemma, word)
        is_plural = self.rules.declensions and self.rules.plural_forms(word, lemma, forms)
        if is_plural and len(as_lemma) < COMPLETE:
            return lemma, forms | as_lemma
        if self._is_derived(word, lemma) or (
            len(as_lemma) >= COMPLETE and not self._is_adjective(forms)
        ):
            return word, self._all_forms(word)
        if as_lemma and not self._is_adjective(forms):
            forms |= self._all_forms(word)
        return lemma, forms

    def _all_forms(self, lemma: str, *more: str) -> set[str]:
        known = {lemma, *self._lexicon.known_forms(lemma), *more}
        return known | self._lexicon.regular_forms(lemma, known)

    def _is_adjective(self, forms: set[str]) -> bool:
        return any(re.search(self.rules.adjective, form) for form in forms)

    def _is_derived(self, word: str, lemma: str) -> bool:
        """Whether `word` shares the stem of `lemma` but is not a regular form of it.

        Lexicons list some derived words under their base word: `kadeřnice` (female hairdresser)
        under `kadeřník`.
        """
        shares_stem = len(lemma) > MIN_STEM and len(commonprefix([word, lemma])) >= MIN_STEM
        if not shares_stem or self.rules.marks(word, lemma):
            return False
        return word not in self._lexicon.regular_forms(lemma, support=MOST)
