"""The model's operations on text: search, choose a path in a lattice, rescore and align."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from data_pipeline.encoding.layout import TEXT_ROLE, EncoderInput
from data_pipeline.encoding.unknown import restore
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Span
from data_pipeline.support.errors import InputError
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.inference.engine import alignment
from lcmt_jax.inference.engine.alignment import PROBES, Alignment, Heads, Pieces
from lcmt_jax.inference.engine.fixed_shapes import NO_ROOM
from lcmt_jax.inference.engine.rescoring import Pair, force
from lcmt_jax.inference.engine.searcher import Candidate, Query, Searcher, Slots

LATTICE_BEAM = 4
"""The smallest beam for a lattice. Each article must stay in the beam until its noun is scored."""
_SHORTEST_GUESS = 4


class Scored(NamedTuple):
    """A given translation, scored and aligned by the model.

    Attributes:
        log_probs: The log-probability of each piece, and then of the end piece.
        spans: The characters that each piece spells.
        alignment: The alignment with the source.
    """

    log_probs: list[float]
    spans: list[Span]
    alignment: Alignment


class TextModel:
    """A wrapper of `Searcher` that replaces unknown pieces, and can also rescore and align."""

    def __init__(self, searcher: Searcher, target: Lemmatizer) -> None:
        self.searcher, self._target = searcher, target

    def search(
        self, queries: Sequence[Query], settings: DecodeSettings, n_best: int, *, spare: int = 0
    ) -> list[list[Candidate]]:
        return self._restored(queries, self.searcher.search(queries, settings, n_best, spare=spare))

    def constrained_search(
        self, queries: Sequence[Query], settings: DecodeSettings, n_best: int
    ) -> list[list[Candidate]]:
        """The search for queries with constraints, which needs a wider beam."""
        found = self.searcher.search(queries, widened(settings), n_best, settings.repair_reward)
        return self._restored(queries, found)

    def best_in_lattice(
        self, queries: Sequence[Query], lattices: Sequence[Slots], settings: DecodeSettings
    ) -> list[str]:
        """The likeliest text in each query's lattice."""
        settings = dataclasses.replace(settings, beam=max(settings.beam, LATTICE_BEAM))
        paths = [[slot[0] for slot in slots] for slots in lattices]
        # Most lattices have one path, which needs no model.
        choices = [i for i, slots in enumerate(lattices) if any(slot[1:] for slot in slots)]
        found = self.searcher.search_lattices(
            [queries[i] for i in choices], [lattices[i] for i in choices], settings
        )
        for index, path in zip(choices, found, strict=True):
            paths[index] = path
        return [" ".join(filter(None, path)) for path in paths]

    def rescore(self, pairs: Sequence[tuple[str, str]]) -> list[Scored]:
        """Scores and aligns each (source, translation) pair. Neither text may be empty."""
        scored: dict[int, Scored] = {}
        heads = self._heads.indices if pairs else []
        with self.searcher.runner.lock:
            for index, source, target, log_probs_T, readings_HxTxS in self._teacher_force(pairs):
                attention_TxS = readings_HxTxS[heads].mean(axis=0)
                aligned = Alignment(pairs[index][0], source, pairs[index][1], target, attention_TxS)
                scored[index] = Scored(log_probs_T.tolist(), target.spans, aligned)
        return [scored[index] for index in range(len(pairs))]

    @property
    def aligns_by_word(self) -> bool:
        """Whether a word's alignment depends on the word itself, not only on earlier words."""
        return self._heads.read_input

    @functools.cached_property
    def _heads(self) -> Heads:
        with self.searcher.runner.lock:
            found = list(self._teacher_force([(probe, probe) for probe in PROBES]))
        return alignment.choose_heads(
            [(PROBES[i], source, target, attention) for i, source, target, _, attention in found]
        )

    def _teacher_force(
        self, pairs: Sequence[tuple[str, str]]
    ) -> Iterator[tuple[int, Pieces, Pieces, np.ndarray, np.ndarray]]:
        """Yields each pair's index, source and target pieces, log-probabilities and `readings`."""
        vocabulary = self.searcher.vocabulary
        sources = [Pieces.of(source, vocabulary, is_source=True) for source, _ in pairs]
        targets = [Pieces.of(text, vocabulary, is_source=False) for _, text in pairs]
        encoded = []
        for source, target in zip(sources, targets, strict=True):
            ids = [*vocabulary.opening_ids, *source.ids, vocabulary.end_id]
            laid_out = EncoderInput(ids, list(range(len(ids))), [TEXT_ROLE] * len(ids))
            encoded.append(Pair(laid_out, [vocabulary.start_id, *target.ids, vocabulary.end_id]))
        opening, runner = len(vocabulary.opening_ids), self.searcher.runner
        longest = max((length for pair in encoded for length in pair.lengths), default=0)
        if runner.fixed_shapes and longest > runner.fixed_shapes.longest_rescored:
            raise InputError(f"a sentence {NO_ROOM}")
        for index, forced in force(self.searcher.model, self.searcher.params, encoded):
            attention = alignment.readings(forced.attention_HxTxS, opening, len(sources[index].ids))
            yield index, sources[index], targets[index], forced.log_probs_T, attention

    def _restored(
        self, queries: Sequence[Query], found: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        """The candidates with their unknown pieces replaced by text, and without duplicates."""
        vocabulary, letters = self.searcher.vocabulary, self._target.rules.letters
        if not vocabulary.writes_unknown:
            return found
        restored = []
        for query, candidates in zip(queries, found, strict=True):
            best: dict[str, Candidate] = {}
            for candidate in candidates:
                text = restore(
                    candidate.text, query.source, query.words, vocabulary, self._guess, letters
                )
                best.setdefault(text, candidate._replace(text=text))
            restored.append(list(best.values()))
        return restored

    def _guess(self, spellings: Sequence[str]) -> str | None:
        """The spelling that is a word or, for a compound, that starts with the longest word."""
        length = len(spellings[0]) if spellings else 0
        ends = range(length, min(length, _SHORTEST_GUESS) - 1, -1)
        return next(
            (word for end in ends for word in spellings if self._target.knows(word[:end])), None
        )


def widened(settings: DecodeSettings) -> DecodeSettings:
    """The settings with the repair's wider beam, and a smaller batch to keep memory the same."""
    beam = max(settings.beam, settings.repair_beam)
    batch_size = max(1, settings.batch_size * settings.beam // beam)
    return dataclasses.replace(settings, beam=beam, batch_size=batch_size)
