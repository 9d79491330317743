"""What the modes ask of a model, in text: search, choose in a lattice, score and align."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from data_pipeline.encoding.layout import TEXT_ROLE, EncoderInput
from data_pipeline.encoding.unknown import restore
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Span
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.inference.engine.alignment import (
    PROBES,
    Alignment,
    Heads,
    Pieces,
    choose_heads,
    readings,
)
from lcmt_jax.inference.engine.rescoring import Pair, force
from lcmt_jax.inference.engine.searcher import Candidate, Query, Searcher, Slots

LATTICE_BEAM = 4
"""The least: an article has to stay in the beam until its noun has shown whether it fits."""
_SHORTEST_GUESS = 4


class Scored(NamedTuple):
    """A translation as the model sees it, given its source."""

    log_probs: list[float]
    """Of each piece, and of the end."""
    spans: list[Span]
    """The characters of each piece."""
    alignment: Alignment


class Decoder:
    """A `Searcher` whose output has no unknown pieces, and which can also rescore and align."""

    def __init__(self, searcher: Searcher, target: Lemmatizer) -> None:
        self.searcher, self._target = searcher, target

    def search(
        self,
        queries: Sequence[Query],
        settings: DecodeSettings,
        n_best: int,
        *,
        spare: int = 0,
    ) -> list[list[Candidate]]:
        return self._restored(queries, self.searcher.search(queries, settings, n_best, spare=spare))

    def enforce(
        self, queries: Sequence[Query], settings: DecodeSettings, n_best: int
    ) -> list[list[Candidate]]:
        """The search for queries with constraints, which needs a wider beam."""
        found = self.searcher.search(queries, widened(settings), n_best, settings.repair_reward)
        return self._restored(queries, found)

    def choose(
        self, queries: Sequence[Query], lattices: Sequence[Slots], settings: DecodeSettings
    ) -> list[str]:
        """The likeliest text in each query's lattice."""
        settings = dataclasses.replace(settings, beam=max(settings.beam, LATTICE_BEAM))
        paths = self.searcher.search_lattices(queries, lattices, settings)
        return [" ".join(filter(None, path)) for path in paths]

    def rescore(self, pairs: Sequence[tuple[str, str]]) -> list[Scored]:
        """For each source and translation. Neither may be empty."""
        scored: dict[int, Scored] = {}
        for index, source, target, log_probs_T, readings_HxTxS in self._read(pairs):
            attention_TxS = readings_HxTxS[self._heads.indices].mean(axis=0)
            alignment = Alignment(pairs[index][0], source, pairs[index][1], target, attention_TxS)
            scored[index] = Scored(log_probs_T.tolist(), target.spans, alignment)
        return [scored[index] for index in range(len(pairs))]

    @property
    def aligns_by_word(self) -> bool:
        """Whether the alignment follows from a word itself, and not from the words before it."""
        return self._heads.read_input

    @functools.cached_property
    def _heads(self) -> Heads:
        found = self._read([(probe, probe) for probe in PROBES])
        return choose_heads(
            [(PROBES[i], source, target, own) for i, source, target, _, own in found]
        )

    def _read(
        self, pairs: Sequence[tuple[str, str]]
    ) -> Iterator[tuple[int, Pieces, Pieces, np.ndarray, np.ndarray]]:
        vocabulary = self.searcher.vocabulary
        sources = [Pieces.of(source, vocabulary, is_source=True) for source, _ in pairs]
        targets = [Pieces.of(text, vocabulary, is_source=False) for _, text in pairs]
        encoded = []
        for source, target in zip(sources, targets, strict=True):
            ids = [*vocabulary.opening_ids, *source.ids, vocabulary.end_id]
            laid_out = EncoderInput(ids, list(range(len(ids))), [TEXT_ROLE] * len(ids))
            encoded.append(Pair(laid_out, [vocabulary.start_id, *target.ids, vocabulary.end_id]))
        opening = len(vocabulary.opening_ids)
        for index, forced in force(self.searcher.model, self.searcher.params, encoded):
            own = readings(forced.attention_HxTxS, opening, len(sources[index].ids))
            yield index, sources[index], targets[index], forced.log_probs_T, own

    def _restored(
        self, queries: Sequence[Query], found: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        vocabulary, letters = self.searcher.vocabulary, self._target.rules.letters
        if not vocabulary.writes_unknown:
            return found
        restored = []
        for query, candidates in zip(queries, found, strict=True):
            best: dict[str, Candidate] = {}
            for own in candidates:
                text = restore(
                    own.text, query.source, query.words, vocabulary, self._guess, letters
                )
                best.setdefault(text, own._replace(text=text))
            restored.append(list(best.values()))
        return restored

    def _guess(self, spellings: Sequence[str]) -> str | None:
        """The spelling that is a word or, for a compound, that starts with the longest word."""
        length = len(spellings[0]) if spellings else 0
        ends = range(length, min(length, _SHORTEST_GUESS) - 1, -1)
        return next(
            (own for end in ends for own in spellings if self._target.knows(own[:end])), None
        )


def widened(settings: DecodeSettings) -> DecodeSettings:
    """With the beam of a repair. It takes fewer sentences at a time, for about the same memory."""
    beam = max(settings.beam, settings.repair_beam)
    batch_size = max(1, settings.batch_size * settings.beam // beam)
    return dataclasses.replace(settings, beam=beam, batch_size=batch_size)
