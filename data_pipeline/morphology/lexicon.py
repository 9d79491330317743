"""Known words' forms, and likely forms for the rest by analogy with words that end alike."""

import bisect
import collections
import functools
import itertools
from collections.abc import Mapping, Sequence, Set

Change = tuple[str, str]
"""The ending taken from a lemma, and the ending put in its place."""

MIN_STEM = 3
"""Words that share fewer letters than this are related irregularly, or not at all."""
MODELS = 12
"""Analogy shortens the shared ending until this many words have it."""
MAX_MODELS = 200
MIN_MODEL_FORMS = 4
COMPLETE = 6
"""A word with this many known forms shows how it inflects."""
SOME, MOST = 0.25, 0.5
"""Shares of the models that must make a change for it to count."""


def change_between(lemma: str, form: str) -> Change:
    stem = len(lemma)
    while not form.startswith(lemma[:stem]):
        stem -= 1
    return lemma[stem:], form[stem:]


class Lexicon:
    """Everything here is in lower case."""

    def __init__(self, *sources: Mapping[str, Sequence[str]]) -> None:
        """Each source lists forms by lemma, without repeats."""
        self._forms = dict(sources[0])
        for lemma, forms in (entry for source in sources[1:] for entry in source.items()):
            self._forms[lemma] = list({*forms, *self._forms.get(lemma, ())})
        self._by_ending = sorted(
            lemma[::-1] for lemma, forms in self._forms.items() if len(forms) >= MIN_MODEL_FORMS
        )
        self._changes = functools.lru_cache(2**15)(self._changes_of)

    def known_forms(self, lemma: str) -> Set[str]:
        return frozenset(self._forms.get(lemma, ()))

    def regular_forms(
        self, lemma: str, known: Set[str] = frozenset(), support: float = SOME
    ) -> set[str]:
        """Forms by analogy with the words that end like `lemma` and fit its `known` forms.

        Lexicons list only some forms of a rarer word, so this completes known words too. An
        irregular word, whose known forms fit no other's, gains nothing.
        """
        if len(lemma) < MIN_STEM:  # Words this short are prepositions and the like.
            return set()
        own = {change_between(lemma, form) for form in known - {lemma}}
        models: list[set[Change]] = []
        for length in range(min(len(lemma) - 1, 6), 0, -1):
            candidates = list(map(self._changes, self._ending_in(lemma[-length:], lemma)))
            # Among a few known forms, one with a rare change of stem is a stray relative.
            evidence = (
                own
                if len(known) >= COMPLETE
                else {
                    change
                    for change in own
                    if len(change[0]) < 2
                    or 10 * sum(change in other for other in candidates) > len(candidates)
                }
            )
            least = 2 * len(evidence) / 3
            models = [other for other in candidates if len(evidence & other) >= least]
            if len(models) >= MODELS:
                break
        votes = collections.Counter(itertools.chain.from_iterable(models))
        enough = max(2, support * len(models))
        return {
            lemma.removesuffix(removed) + added
            for (removed, added), count in votes.items()
            if count >= enough and lemma[1:].endswith(removed)
        }

    def _changes_of(self, lemma: str) -> set[Change]:
        return {change_between(lemma, form) for form in self._forms[lemma]}

    def _ending_in(self, ending: str, other_than: str) -> list[str]:
        first = bisect.bisect_left(self._by_ending, ending[::-1])
        last = bisect.bisect_left(self._by_ending, ending[::-1] + "\U0010ffff")
        sample = self._by_ending[first : last : 1 + (last - first) // MAX_MODELS]
        return [backwards[::-1] for backwards in sample if backwards[::-1] != other_than]
