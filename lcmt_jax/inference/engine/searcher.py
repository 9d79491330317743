"""Turns queries into pieces for the search, and its hypotheses into text."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_pipeline.encoding.layout import TERM_ROLE, InputTerm, Layout, lay_out
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.patterns import Constraints
from lcmt_jax.decoding import lattice
from lcmt_jax.decoding.alphabet import make_alphabet
from lcmt_jax.decoding.beam_allocation import Policy
from lcmt_jax.decoding.beam_search import EMPTY, FinishedHypotheses, SearchSpec
from lcmt_jax.decoding.settings import DecodeSettings, OutputLimit
from lcmt_jax.decoding.tables import Compiler
from lcmt_jax.inference.engine.batching import SearchSize
from lcmt_jax.inference.engine.fixed_shapes import NO_ROOM
from lcmt_jax.inference.engine.runner import Encoded, Runner
from lcmt_jax.inference.engine.shortlist import Shortlist, pieces_to_copy
from lcmt_jax.model.interface import EncoderDecoder, Params

Slots = Sequence[Sequence[str]]
"""A lattice: for each slot, the runs of words that may fill it."""


class Query(NamedTuple):
    """A sentence to search a translation for.

    Attributes:
        source: The source text.
        place: Where it came from, such as a file and line, for error messages.
        input_terms: Terms for the encoder's input.
        constraints: The terms and bans that the search enforces.
        draft: An earlier translation, if any. Its length predicts this one's, for batching.
        words: Words that the translation is likely to have, for replacing unknown pieces.
    """

    source: str
    place: str
    input_terms: Sequence[InputTerm] = ()
    constraints: Constraints = Constraints()
    draft: str = ""
    words: Sequence[str] = ()


class Candidate(NamedTuple):
    """One translation of a sentence, with its length-normalised log-probability.

    `is_cut` is set if it reached the length limit before it ended.
    """

    text: str
    score: float
    is_cut: bool = False


class Searcher:
    """A model with its weights, which searches any number of sentences in batches of few shapes."""

    def __init__(
        self,
        model: EncoderDecoder,
        params: Params,
        vocabulary: Vocabulary,
        layout: Layout = Layout(),
        limit: OutputLimit = OutputLimit(),
        shortlist: Shortlist | None = None,
    ) -> None:
        self.shortlist = shortlist
        self.model, self.vocabulary, self.layout, self._limit = model, vocabulary, layout, limit
        alphabet = make_alphabet(vocabulary.piece_bytes())
        self._compiler = Compiler(
            lambda word, spaced: vocabulary.encode_word(word, spaced=spaced),
            alphabet,
            vocabulary.as_written,
        )
        self.runner = Runner(model, params, alphabet, shortlist)

    @property
    def params(self) -> Params:
        """The weights, on all of this host's devices."""
        return self.runner.weights[0]

    def search(
        self,
        queries: Sequence[Query],
        settings: DecodeSettings,
        n_best: int,
        term_reward: float | None = None,
        *,
        spare: int = 0,
    ) -> list[list[Candidate]]:
        """For each query, up to `n_best` distinct translations, the best first.

        Up to `spare` more are added if they happen to finish before the search stops. The search
        does not wait for them, so they never change the best ones.
        """
        encoded = [self._encode(query) for query in queries]
        # Several hypotheses may spell the same text.
        wanted = 1 if n_best == 1 else 2 * n_best
        found = self._run(encoded, settings, wanted, spare, term_reward)
        return [self._distinct(hypotheses)[: n_best + spare] for hypotheses in found]

    def search_lattices(
        self, queries: Sequence[Query], lattices: Sequence[Slots], settings: DecodeSettings
    ) -> list[list[str]]:
        """For each query, the spelling of each slot on the likeliest path through its lattice."""
        encode = functools.cache(self.vocabulary.encode_phrase)
        pieces = [[list(map(encode, slot)) for slot in slots] for slots in lattices]
        encoded = []
        for query, slot_pieces in zip(queries, pieces, strict=True):
            laid_out = lay_out(self.vocabulary, query.source, query.input_terms, self.layout)
            steps = sum(max(map(len, slot)) for slot in slot_pieces) + 1
            edges = lattice.edges_of(slot_pieces)
            size = SearchSize(lattice.level_of(edges), steps, steps, len(laid_out.pieces))
            self._require_room(query, size, is_lattice=True)
            extras = self.shortlist.extras(p for *_, p in edges) if self.shortlist else None
            encoded.append(Encoded(laid_out, None, size, edges, extras))
        # All paths have the same content, so their scores need no length normalisation.
        settings = dataclasses.replace(settings, length_penalty=0.0)
        results, chosen = self._run(encoded, settings), []
        for slots, slot_pieces, found in zip(lattices, pieces, results, strict=True):
            written = [id_ for id_ in found.pieces[0].tolist() if id_ != self.vocabulary.end_id]
            path = lattice.path_of(written, slot_pieces)
            chosen.append([slot[index] for slot, index in zip(slots, path, strict=True)])
        return chosen

    def _run(
        self,
        encoded: Sequence[Encoded],
        settings: DecodeSettings,
        wanted: int = 1,
        spare: int = 0,
        term_reward: float | None = None,
    ) -> list[FinishedHypotheses]:
        spec = SearchSpec(
            beam=settings.beam,
            n_best=wanted + spare,
            steps=0,  # The batch sets its own.
            length_penalty=settings.length_penalty,
            start_id=self.vocabulary.start_id,
            end_id=self.vocabulary.end_id,
            policy=Policy(settings.repeat_penalty, term_reward),
            wait_for=wanted,
        )
        return self.runner.run(encoded, spec, settings.batch_size)

    def _encode(self, query: Query) -> Encoded:
        try:
            tables = self._compiler.compile(query.constraints) if any(query.constraints) else None
        except InputError as error:
            raise error.at(query.place) from None
        laid_out = lay_out(self.vocabulary, query.source, query.input_terms, self.layout)
        term_pieces = laid_out.roles.count(TERM_ROLE)
        room = max(term_pieces, tables.room if tables else 0)
        length = len(laid_out.pieces)
        steps = self._limit.factor * (length - term_pieces) + self._limit.margin + room
        expected_steps = length - term_pieces + (tables.room if tables else 0)
        effort = len(self.vocabulary.encode_phrase(query.draft)) or expected_steps
        size = SearchSize(tables.level if tables else -1, effort, steps, length)
        self._require_room(query, size, is_lattice=False)
        if not self.shortlist or tables:
            return Encoded(laid_out, tables, size)
        copied = pieces_to_copy(self.vocabulary, [query.source, *query.words])
        return Encoded(laid_out, None, size, extras=self.shortlist.extras(copied))

    def _require_room(self, query: Query, size: SearchSize, *, is_lattice: bool) -> None:
        shapes = self.runner.fixed_shapes
        if shapes and not shapes.has_room(size, is_lattice=is_lattice):
            raise InputError(NO_ROOM).at(query.place)

    def _distinct(self, hypotheses: FinishedHypotheses) -> list[Candidate]:
        best: dict[str, Candidate] = {}
        for pieces, score, violations in zip(*hypotheses, strict=True):
            if violations != EMPTY:
                text = self.vocabulary.decode(pieces.tolist())
                best.setdefault(text, Candidate(text, float(score), bool(violations)))
        return list(best.values()) or [Candidate("", -np.inf)]
