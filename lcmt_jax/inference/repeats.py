"""Translates a repeated sentence only once."""

import collections
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from data_pipeline.terminology.terms import Request

MOST_SENTENCES = 20_000

Result = TypeVar("Result")


class RecentSentences:
    """The results for the sentences that were seen last. Their number is bounded."""

    def __init__(self, most: int = MOST_SENTENCES) -> None:
        self._most, self._results = most, collections.OrderedDict[object, Any]()

    def results(
        self, sentences: Sequence[Request], compute: Callable[[list[Request]], Sequence[Result]]
    ) -> list[Result]:
        """A result for each sentence. `compute` is given those that are new, once each."""
        keys, new = list(map(_key, sentences)), dict[object, Request]()
        for key, sentence in zip(keys, sentences, strict=True):
            if key in self._results:
                self._results.move_to_end(key)
            else:
                new.setdefault(key, sentence)
        self._results.update(zip(new, compute(list(new.values())), strict=True))
        results = [self._results[key] for key in keys]
        while len(self._results) > self._most:
            self._results.popitem(last=False)
        return results


def _key(sentence: Request) -> object:
    """All that can change a translation, including the fields that terms are not compared by."""
    details = tuple((term.reference_form, term.context) for term in sentence.terms)
    return dataclasses.replace(sentence, place="", skipped=()), details
