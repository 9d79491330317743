"""The default grammar: inflects a term and fits it into a sentence, by `languages.toml`."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set

from data_pipeline.morphology import finders, neighbours
from data_pipeline.morphology.edits import Edit, Site, combinations, distinct
from data_pipeline.morphology.inflector import Inflector, Paradigm
from data_pipeline.morphology.words import (
    Span,
    Word,
    capitalized,
    is_punctuation,
    respell,
    split_words,
)

Finder = Callable[[Sequence[Word]], Iterator[Span]]
"""Finds a term where it is not a run of whole words: inside a compound, or as a separated verb."""

WORDS_BEFORE, WORDS_AFTER = 2, 1
"""How many words before and after an inserted term may change form to agree with it."""


class Grammar:
    """The rules for inflecting a term and fitting it into a sentence.

    This base class offers the term and its neighbours in all their forms, and leaves agreement to a
    model. A language with stricter rules subclasses it and is listed in `grammars.py`.
    """

    capitalises_nouns = False

    def __init__(self, inflector: Inflector) -> None:
        self._inflector, self._rules = inflector, inflector.rules

    def phrase_forms(self, words: Sequence[Word]) -> list[tuple[str, ...]]:
        """The forms that each word of a term may take.

        The head inflects, and so do the adjectives that agree with it and words typed as lemmas.
        The head is the first word that is not such an adjective. Adjectives after the head agree
        with it only if they end the phrase: they do in `kyselina sírová`, but nothing after the
        head inflects in `odbor ochrany přírody`. If `languages.toml` does not describe the
        language's adjectives, the head is the first word typed as a lemma. A head that is typed in
        the plural stays in the plural.
        """
        return [paradigm.forms for paradigm in self._paradigms(words)]

    def lemmas(self, words: Sequence[Word]) -> list[str]:
        """The dictionary form of each word of a term."""
        return [paradigm.lemma for paradigm in self._paradigms(words)]

    def banned_forms(self, words: Sequence[Word]) -> list[tuple[str, ...]]:
        """Like `phrase_forms`, but a plural bans its singular too, unless it is a word of its own.

        The dictionary lists `data` apart from `datum`, but not `psi` apart from `pes`.
        """
        keeps_number = self._inflector.is_headword(words[-1].text)
        return [paradigm.forms for paradigm in self._paradigms(words, keeps_number)]

    def _paradigms(self, words: Sequence[Word], keeps_number: bool = True) -> list[Paradigm]:
        paradigms = [self._inflector.paradigm(word.text, len(words) > 1) for word in words]
        is_lemma = [paradigm.is_known_lemma for paradigm in paradigms]
        agrees = [
            paradigm.is_adjective and bool(re.search(self._rules.citation, word.text.lower()))
            for word, paradigm in zip(words, paradigms, strict=True)
        ]
        # In a word like `e-mail` or `C++`, only the last part can inflect.
        joined = [not word.spaced and word.text not in ",;)" for word in words[1:]] + [False]
        nouns = [
            i
            for i, word in enumerate(words)
            if not (agrees[i] or joined[i] or is_punctuation(word.text))
        ]
        if not self._rules.knows_adjectives:
            nouns = [index for index in nouns if is_lemma[index]]
        head = min(nouns, default=len(words))
        # What follows the preposition in `feuille de calcul` keeps its form.
        links = (i for i, word in enumerate(words) if word.text in self._rules.prepositions)
        end = next((index for index in links if index > head), len(words))
        for index, word in enumerate(words[: min(head + 1, end)] if keeps_number else ()):
            paradigms[index] = self._inflector.in_its_number(word.text, paradigms[index])
        return [
            paradigm
            if (index <= head or all(agrees[head + 1 :]) or is_lemma[index])
            and not joined[index]
            and index < end
            else paradigm._replace(forms=(words[index].text,))
            for index, paradigm in enumerate(paradigms)
        ]

    def capitals(self, forms: Sequence[str], typed: str) -> set[str]:
        """The capitalised and upper-case spellings of the forms, which also count as the word."""
        return {*map(capitalized, forms), *(form.upper() for form in forms if form.islower())}

    def guesses(self, word: str, in_phrase: bool) -> frozenset[str]:
        """The word's forms, in lower case, that come from analogy and may not be real words."""
        return self._inflector.paradigm(word, in_phrase).guesses

    def finder(self, phrase: str, *, in_compounds: bool) -> Finder | None:
        """A function that finds the phrase inside compounds or split apart, if it can be."""
        lemmatizer = self._inflector.lemmatizer
        if self._rules.unspaced:
            return functools.partial(finders.in_unspaced_text, phrase)
        if lemmatizer.model_file and not self._inflector.has_dictionary:
            return functools.partial(finders.by_lemma, phrase, lemmatizer)
        words = split_words(phrase)
        if self._inflector.is_verb(words[0].text):
            forms = self.phrase_forms(words)
            return functools.partial(finders.negated, self._rules.negation, forms)
        return None

    @property
    def signature(self) -> str:
        """Says in a few words what counts as a term, for a table of scores."""
        if self._rules.unspaced:
            return "as typed, anywhere in the text"
        if self._inflector.has_dictionary:
            return "whole words, in any inflected form"
        if self._inflector.lemmatizer.model_file:
            return "whole words, by lemma"
        return "whole words, only as typed (no lemmatiser)"

    def parts(self, word: str) -> list[int]:
        """The indices at which a compound that is written as one word divides."""
        return []

    def is_function_word(self, word: str) -> bool:
        """Whether the word is a listed article or preposition, or is very short."""
        listed = {*self._rules.prepositions, *itertools.chain(*self._rules.determiners)}
        return word.lower() in listed or len(word) <= (2 if listed else 3)

    def joins_compounds(self, word: str) -> bool:
        """Whether the word, beside a noun, would have to be written together with it."""
        return False

    def plural(self, phrase: str) -> str:
        """The plural of a term, or the term unchanged if its plural is not known."""
        words = split_words(phrase)
        spellings = [
            next((f for f in self._rules.regular_plurals(word.text) if f in forms), word.text)
            for word, forms in zip(words, self.phrase_forms(words), strict=True)
        ]
        return respell(words, spellings)

    def replace(self, text: str, site: Site, phrase: str, forms: Sequence[str]) -> list[Edit]:
        """Edits that put a term at the site: the first writes it, the rest adjust neighbours.

        `forms` are the term's spellings, or only `phrase` itself if it must not inflect.
        """
        old, plural = text[slice(*site.span)].lower(), self.plural(phrase)
        if plural != phrase and plural in forms:
            if site.is_plural:
                forms = [plural]
            elif self._inflector.lemmatizer.lemmatize([old]) == [old]:
                forms = [form for form in forms if form != plural]
        if site.is_post_edit and site.is_plural and phrase.isalpha():
            forms = [form for form in forms if self._rules.may_be_plural(form, phrase)] or forms
        words = split_words(text)
        main = self._with_determiner(text, Edit(site.span, distinct(forms)), {plural} - {phrase})
        start = min(site.span[0], main.span[0])
        before = [word for word in words if word.end <= start][-WORDS_BEFORE:]
        after = [word for word in words if word.start >= site.span[1]][:WORDS_AFTER]
        if site.is_post_edit and self._rules.knows_adjectives:
            adjectives = neighbours.adjectives(self._inflector, words, (start, site.span[1]))
            verbs = neighbours.participles(self._inflector, words, site.span[1])
            prepositions = neighbours.vocalised(self._rules, words, start)
            return [main, *self._inflected(adjectives), *verbs, *prepositions]
        return [main, *self._inflected(reversed(before)), *self._inflected(after)]

    def can_replace(self, text: str, span: Span, phrase: str) -> bool:
        """Whether the term can take the place of those words without rebuilding the sentence."""
        return True

    def mend(self, text: str, site: Site, phrase: str, forms: Sequence[str]) -> list[Edit]:
        """Edits that correct the form of a term that is already at the site. Empty if it fits."""
        is_singular = text[slice(*site.span)].lower() == phrase.lower()
        if site.is_plural and is_singular and self.plural(phrase) != phrase and forms[1:]:
            return self.replace(text, site, phrase, forms)
        return []

    def phrase_start(self, text: str, span: Span, phrase: str) -> int | None:
        """The offset of the first word that must agree with the term at `span`.

        From there on, the forms follow from the term and not from the source. None means that a
        model should judge the form of the term itself.
        """
        return span[0]

    def _with_determiner(self, text: str, edit: Edit, plurals: Set[str]) -> Edit:
        """Extends the edit over the determiner before it, since French `l'` depends on the noun.

        `plurals` are the edit's options that are known to be plural.
        """
        start = text[: edit.span[0]].replace("’", "'").lower()
        found = [
            (match.start(), group)
            for group in self._rules.determiners
            for article in group
            if (match := re.search(rf"(?<![\w'-]){re.escape(article)} ?\Z", start))
        ]
        if not found:
            return edit
        first, group = min(found)
        plural_set = set(group) & set(self._rules.plural_determiners)
        apostrophe = "’" if "’" in text else "'"
        options = [
            article.replace("'", apostrophe) + " " * (article[-1] != "'") + form
            for form in edit.options
            for article in group
            if self._may_precede(article, form)
            and (not (plurals and plural_set) or (article in plural_set) == (form in plurals))
        ]
        cased = map(capitalized, options) if text[first].isupper() else options
        return Edit((first, edit.span[1]), distinct(cased))

    def _may_precede(self, determiner: str, word: str) -> bool:
        if word[:1].lower() == "h":  # Some words with an h elide, and some do not.
            return True
        elides = bool(re.match(self._rules.vowel, word.lower()))
        if determiner.endswith("'"):
            return elides
        return not (elides and determiner in self._rules.elided)

    def _inflected(self, words: Iterable[Word]) -> Iterator[Edit]:
        """For each neighbour of a term, an edit that offers its other forms."""
        for word in words:
            if not word.text.isalpha():
                return
            lower = word.text.lower()
            group = next((group for group in self._rules.determiners if lower in group), ())
            paradigm = self._inflector.paradigm(word.text, True)
            lemma = paradigm.lemma.lower()
            marks = self._rules.marks(lower, lemma)
            forms = [article for article in group if article.isalpha()] or [
                form
                for form in paradigm.forms
                if form.lower() not in paradigm.guesses
                and self._rules.marks(form.lower(), lemma) == marks
            ]
            yield Edit((word.start, word.end), distinct([word.text, *forms]))


def spellings(words: Sequence[Word], forms: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Each way to write a phrase whose words have those forms, the typed one first."""
    parts = [
        [" " * (word.spaced and index > 0) + form for form in (word.text, *others)]
        for index, (word, others) in enumerate(zip(words, forms, strict=True))
    ]
    return combinations([distinct(part) for part in parts])
