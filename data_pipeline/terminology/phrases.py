"""Turns target phrases into the patterns of word forms that satisfy them."""

import functools
from collections.abc import Sequence

from data_pipeline.morphology.grammar import spellings
from data_pipeline.morphology.grammars import grammar_for
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.words import capitalized, respell, split_words
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.patterns import Constraints, Pattern, WordForms, find, times_within
from data_pipeline.terminology.terms import Request


class Phrases:
    """A builder of patterns for the terms and bans of one target language."""

    def __init__(self, inflector: Inflector) -> None:
        self._inflector = inflector
        self.lemmatizer = inflector.lemmatizer
        self.grammar = grammar_for(inflector)
        self._ban = functools.lru_cache(2**14)(self._ban_pattern)
        self.pattern = functools.lru_cache(2**14)(self._pattern)

    def lemmas(self, phrase: str) -> str:
        """The phrase as a model that was trained on lemmas expects it."""
        words = split_words(phrase)
        return respell(words, self.grammar.lemmas(words) if words else [])

    def constraints(self, request: Request, *, inflected: bool) -> Constraints:
        """The request as patterns. Terms inflect only if `inflected` is set; bans always do."""
        required = tuple(
            tuple(self.pattern(target, inflected and term.inflect) for target in term.targets)
            for term in request.terms
        )
        return Constraints(required, tuple(map(self._ban, request.avoid)))

    def rules_out(self, ban: str, target: str) -> bool:
        """Whether writing `target` would break the ban."""
        return bool(times_within([self._ban(ban)], self.pattern(target, False)))

    def is_banned(self, text: str, bans: Sequence[str]) -> bool:
        return any(any(find(self._ban(ban), split_words(text))) for ban in bans)

    def validated(self, request: Request) -> Request:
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

    def spellings(self, phrase: str, inflected: bool, *, sure: bool = False) -> tuple[str, ...]:
        """Each way to write the phrase. `sure` leaves out the forms that only analogy gives."""
        forms = [
            [form for form in word.forms if not (sure and form.lower() in word.guesses)]
            for word in self.pattern(phrase, inflected)
        ]
        return spellings(split_words(phrase), forms)

    def _ban_pattern(self, phrase: str) -> Pattern:
        """The pattern of a ban. It matches the word itself, but not compounds that contain it."""
        first, *others = self._pattern(phrase, True, is_ban=True)
        return (first._replace(finder=self.grammar.finder(phrase, in_compounds=False)), *others)

    def _pattern(self, phrase: str, inflected: bool, *, is_ban: bool = False) -> Pattern:
        words, grammar = split_words(phrase), self.grammar
        forms_of = grammar.banned_forms if is_ban else grammar.phrase_forms
        choices = forms_of(words) if inflected else [(word.text,) for word in words]
        pattern: list[WordForms] = []
        for word, forms in zip(words, choices, strict=True):
            capitals = set() if pattern else {capitalized(word.text)}
            capitals = grammar.capitals(forms, word.text) if inflected else capitals
            guesses = grammar.guesses(word.text, len(words) > 1) if forms[1:] else frozenset()
            others = tuple(sorted(capitals - set(forms)))
            has_finder = (inflected or self._inflector.rules.unspaced) and not pattern
            finder = grammar.finder(phrase, in_compounds=True) if has_finder else None
            pattern.append(WordForms(forms, others, word.spaced, guesses, finder))
        return tuple(pattern)
