"""Looks up the forms of known words, and guesses others by analogy with words that end alike."""

import bisect
import collections
import functools
import itertools
from collections.abc import Mapping, Sequence, Set

from data_pipeline.morphology.form_table import Change, FormTable, change_between

MIN_STEM = 3
"""Words that share fewer letters than this are related irregularly, or not at all."""
MODELS = 12
"""Analogy shortens the shared ending until this many known words (the "models") have it."""
MAX_MODELS = 200
MIN_MODEL_FORMS = 4
COMPLETE = 6
"""This many known forms are enough to show how a word inflects."""
SOME, MOST = 0.25, 0.5
"""Thresholds: the fraction of the models that must have a change of ending for it to be used."""


class Lexicon:
    """The known forms of each lemma, from a dictionary and a corpus, all in lower case."""

    def __init__(
        self, listed: Mapping[str, Sequence[str]], seen: Mapping[str, Sequence[str]]
    ) -> None:
        """`listed` (a dictionary) and `seen` (a corpus) map lemmas to forms, without repeats."""
        self._listed, self._seen = FormTable.of(listed), seen
        models = {*self._listed.with_at_least(MIN_MODEL_FORMS)}
        others = seen.keys() - models
        models.update(key for key in others if len(self.known_forms(key)) >= MIN_MODEL_FORMS)
        self._by_ending = sorted(lemma[::-1] for lemma in models)
        self._changes = functools.lru_cache(2**15)(self._changes_of)
        self._classes = functools.lru_cache(2**12)(self._classes_ending_in)

    def known_forms(self, lemma: str) -> Set[str]:
        return frozenset((*self._listed.get(lemma, ()), *self._seen.get(lemma, ())))

    def regular_forms(
        self, lemma: str, known: Set[str] = frozenset(), support: float = SOME
    ) -> set[str]:
        """Forms by analogy with the words that end like `lemma` and fit its `known` forms.

        Lexicons list only some forms of a rarer word, so this completes known words too. An
        irregular word, whose known forms fit no other's, gains nothing.
        """
        if len(lemma) < MIN_STEM:  # Words this short are prepositions and the like.
            return set()
        known_changes = {change_between(lemma, form) for form in known - {lemma}}
        models: list[frozenset[Change]] = []
        for length in range(min(len(lemma) - 1, 6), 0, -1):
            candidates = [c for other, c in self._classes(lemma[-length:]) if other != lemma]
            if len(candidates) < MODELS and length > 1:
                continue
            # With few known forms, ignore a rare change of stem: it is probably a related word.
            evidence = {
                change
                for change in known_changes
                if len(known) >= COMPLETE
                or len(change[0]) < 2
                or 10 * sum(change in other for other in candidates) > len(candidates)
            }
            least = 2 * len(evidence) / 3
            fitting = {other for other in set(candidates) if len(evidence & other) >= least}
            models = [other for other in candidates if other in fitting]
            if len(models) >= MODELS:
                break
        votes = collections.Counter(itertools.chain.from_iterable(models))
        enough = max(2, support * len(models))
        return {
            lemma.removesuffix(removed) + added
            for (removed, added), count in votes.items()
            if count >= enough and lemma[1:].endswith(removed)
        }

    def _changes_of(self, lemma: str) -> frozenset[Change]:
        listed = self._listed.changes(lemma)
        if lemma not in self._seen:
            return listed
        return listed.union(change_between(lemma, form) for form in self._seen[lemma])

    def _classes_ending_in(self, ending: str) -> list[tuple[str, frozenset[Change]]]:
        found = sample(self._by_ending, ending[::-1], MAX_MODELS)
        return [(backwards[::-1], self._changes(backwards[::-1])) for backwards in found]


def sample(words: Sequence[str], start: str, most: int) -> Sequence[str]:
    """At most `most` evenly spaced items from the sorted words that begin with `start`."""
    first, last = (bisect.bisect_left(words, key) for key in (start, start + "\U0010ffff"))
    return words[first : last : 1 + (last - first) // most]
