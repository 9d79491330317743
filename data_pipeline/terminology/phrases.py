"""Decides which words of a target phrase may inflect, and turns phrases into patterns."""

import functools
import re

from data_pipeline.errors import InputError
from data_pipeline.morphology.inflector import Inflector, Paradigm
from data_pipeline.morphology.words import Word, capitalized, is_punctuation, respell, split_words
from data_pipeline.terminology.patterns import Constraints, Pattern, WordForms, times_within
from data_pipeline.terminology.terms import Request


class Phrases:
    def __init__(self, inflector: Inflector) -> None:
        self._inflector = inflector
        self.pattern = functools.lru_cache(2**14)(self._pattern)

    def lemmas(self, phrase: str) -> str:
        """The phrase as a model that was trained on lemmas expects it."""
        words = split_words(phrase)
        return respell(words, [self._inflector.paradigm(word.text, False).lemma for word in words])

    def constraints(self, request: Request, *, inflected: bool) -> Constraints:
        """Terms in any form, or else as typed. Bans hold in every form either way."""
        required = tuple(
            tuple(self.pattern(target, inflected and term.inflect) for target in term.targets)
            for term in request.terms
        )
        return Constraints(required, tuple(map(self._ban, request.avoid)))

    def rules_out(self, ban: str, target: str) -> bool:
        """Whether writing `target` would break the ban."""
        return bool(times_within([self._ban(ban)], self.pattern(target, False)))

    def checked(self, request: Request) -> Request:
        """Refuses a request that cannot be met."""
        for term in request.terms:
            blockers = [
                [ban for ban in request.avoid if self.rules_out(ban, t)] for t in term.targets
            ]
            if all(blockers):
                reason = f" for '{term.source}'" if term.source else ""
                raise InputError(
                    f"{request.place}: '{term.label}' is required{reason} but "
                    f"'{blockers[0][0]}' is banned; remove one of them"
                )
        return request

    def _ban(self, phrase: str) -> Pattern:
        return self.pattern(phrase, True)

    def _pattern(self, phrase: str, inflected: bool) -> Pattern:
        words = split_words(phrase)
        choices = self._choices(words) if inflected else [(word.text,) for word in words]
        pattern: list[WordForms] = []
        for word, forms in zip(words, choices, strict=True):
            capitals = {capitalized(form) for form in forms} if inflected or not pattern else set()
            capitals |= {form.upper() for form in forms if inflected and form.islower()}
            guesses = (
                self._inflector.paradigm(word.text, len(words) > 1).guesses if forms[1:] else ()
            )
            others = tuple(sorted(capitals - set(forms)))
            pattern.append(WordForms(forms, others, word.spaced, frozenset(guesses)))
        return tuple(pattern)

    def _choices(self, words: list[Word]) -> list[tuple[str, ...]]:
        """The head inflects, and so do the adjectives that agree with it and words typed as lemmas.

        The head is the first word that is no such adjective. Those after it agree only if they
        end the phrase: `kyselina sírová`, but `odbor ochrany přírody`. In a language whose
        adjectives `languages.toml` does not describe, the head is the first word typed as a lemma.
        """
        paradigms = [self._inflector.paradigm(word.text, len(words) > 1) for word in words]
        is_lemma = [paradigm.is_known_lemma for paradigm in paradigms]
        agrees = [self._agrees(word.text, p) for word, p in zip(words, paradigms, strict=True)]
        # Of `e-mail` or `C++`, only a last part could inflect.
        joined = [not word.spaced and word.text not in ",;)" for word in words[1:]] + [False]
        nouns = [
            i
            for i, word in enumerate(words)
            if not (agrees[i] or joined[i] or is_punctuation(word.text))
        ]
        if not self._inflector.rules.knows_adjectives:
            nouns = [index for index in nouns if is_lemma[index]]
        head = min(nouns, default=len(words))
        return [
            paradigm.forms
            if (index <= head or all(agrees[head + 1 :]) or is_lemma[index]) and not joined[index]
            else (words[index].text,)
            for index, paradigm in enumerate(paradigms)
        ]

    def _agrees(self, word: str, paradigm: Paradigm) -> bool:
        return paradigm.is_adjective and bool(
            re.search(self._inflector.rules.citation, word.lower())
        )
