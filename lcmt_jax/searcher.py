"""Runs the compiled search over a model, in batches of a few fixed shapes."""

import collections
import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from data_pipeline.encoding.layout import TERM_ROLE, EncoderInput, Hint, Layout, lay_out
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.errors import InputError
from data_pipeline.terminology.patterns import Constraints
from lcmt_jax.decoding.allocation import Policy
from lcmt_jax.decoding.alphabet import Alphabet, make_alphabet
from lcmt_jax.decoding.beam_search import EMPTY, Hypotheses, SearchSpec, beam_search
from lcmt_jax.decoding.settings import DecodeSettings, OutputLimit
from lcmt_jax.decoding.tables import Compiled, Compiler, Tables, stack
from lcmt_jax.model.cached_step import decode_step, start_cache
from lcmt_jax.model.transformer import Batch, Params, Transformer

SHORTEST_INPUT = 32
"""Inputs are padded to this times a power of two."""
USUAL_FILL = 0.75
"""A size has the steps for the output of an input that fills this much of it."""
FEW_SENTENCES = 256
"""Padding fewer than this to the next size is quicker than compiling a size for them."""


class Query(NamedTuple):
    source: str
    place: str
    """Where it came from, for messages."""
    hints: Sequence[Hint] = ()
    """Terms for the encoder's input."""
    constraints: Constraints = Constraints()
    """What the search enforces."""


class Candidate(NamedTuple):
    text: str
    score: float


class _Encoded(NamedTuple):
    input: EncoderInput
    limit: int
    tables: Compiled | None
    level: int


@functools.partial(jax.jit, static_argnames=("model", "spec"))
def _search(
    model: Transformer,
    spec: SearchSpec,
    params: Params,
    alphabet: Alphabet,
    batch: Batch,
    tables: Tables | None,
) -> Hypotheses:
    cache = start_cache(model, params, batch, spec.beam, spec.steps)
    step = functools.partial(decode_step, model, params)
    return beam_search(step, cache, batch["limits"], alphabet, tables, spec)


class Searcher:
    def __init__(
        self,
        model: Transformer,
        params: Params,
        vocabulary: Vocabulary,
        layout: Layout = Layout(),
        limit: OutputLimit = OutputLimit(),
    ) -> None:
        self._layout, self._limit = layout, limit
        self._model = model
        self._vocabulary = vocabulary
        alphabet = make_alphabet(vocabulary.piece_bytes())
        self._compiler = Compiler(
            lambda word, spaced: vocabulary.encode_word(word, spaced=spaced), alphabet
        )
        self._params, self._alphabet = jax.device_put((params, alphabet))

    def search(
        self,
        queries: Sequence[Query],
        settings: DecodeSettings,
        n_best: int,
        term_reward: float | None = None,
    ) -> list[list[Candidate]]:
        """For each query, up to `n_best` distinct translations, the best first."""
        encoded = [self._encode(query) for query in queries]
        groups = collections.defaultdict(list)
        for index, item in sorted(
            enumerate(encoded), key=lambda pair: (pair[1].level, pair[1].limit)
        ):
            groups[self._size(item), item.tables is not None].append(index)
        for (size, constrained), indices in sorted(groups.items()):
            if (2 * size, constrained) in groups and len(indices) < FEW_SENTENCES:
                groups[2 * size, constrained][:0] = groups.pop((size, constrained))
        results: list[list[Candidate]] = [[] for _ in queries]
        for (size, _), indices in groups.items():
            spec = SearchSpec(
                beam=settings.beam,
                # Several hypotheses may spell the same text.
                n_best=1 if n_best == 1 else 2 * n_best,
                steps=self._steps(size),
                length_penalty=settings.length_penalty,
                start_id=self._vocabulary.start_id,
                end_id=self._vocabulary.end_id,
                policy=Policy(settings.repeat_penalty, term_reward),
            )
            # Longer inputs come fewer at a time, so that memory stays about the same.
            rows = 1 if len(queries) == 1 else max(1, settings.batch_size * SHORTEST_INPUT // size)
            for start in range(0, len(indices), rows):
                chunk = indices[start : start + rows]
                found = self._run([encoded[index] for index in chunk], (rows, size), spec)
                for index, candidates in zip(chunk, found, strict=False):
                    results[index] = candidates[:n_best]
        return results

    def _steps(self, size: int) -> int:
        return int(size * USUAL_FILL * self._limit.factor)

    def _size(self, item: _Encoded) -> int:
        size = SHORTEST_INPUT
        while size < len(item.input.pieces) or self._steps(size) < item.limit:
            size *= 2
        return size

    def _encode(self, query: Query) -> _Encoded:
        try:
            tables = self._compiler.compile(query.constraints) if any(query.constraints) else None
        except InputError as error:
            raise error.at(query.place) from None
        laid_out = lay_out(self._vocabulary, query.source, query.hints, self._layout)
        term_pieces = laid_out.roles.count(TERM_ROLE)
        room = max(term_pieces, tables.room if tables else 0)
        return _Encoded(
            laid_out,
            self._limit.factor * (len(laid_out.pieces) - term_pieces) + self._limit.margin + room,
            tables,
            tables.level if tables else 0,
        )

    def _run(
        self, items: Sequence[_Encoded], shape: tuple[int, int], spec: SearchSpec
    ) -> list[list[Candidate]]:
        names = ("source", "source_positions", "source_roles", "source_examples")
        arrays, limits = np.zeros((len(names), *shape), np.int32), np.zeros(shape[0], np.int32)
        for row, item in enumerate(items):
            length = len(item.input.pieces)
            arrays[:, row, :length] = [*item.input, [1] * length]
            limits[row] = item.limit
        batch = {**dict(zip(names, arrays, strict=True)), "limits": limits}
        compiled = [item.tables for item in items if item.tables]
        tables = stack(compiled, shape[0], max(item.level for item in items)) if compiled else None
        found = jax.device_get(
            _search(self._model, spec, self._params, self._alphabet, batch, tables)
        )
        return [self._distinct(Hypotheses(*row)) for row in zip(*found, strict=True)]

    def _distinct(self, hypotheses: Hypotheses) -> list[Candidate]:
        scores: dict[str, float] = {}
        for pieces, score, faults in zip(*hypotheses, strict=True):
            if faults != EMPTY:
                scores.setdefault(self._vocabulary.decode(pieces.tolist()), float(score))
        return [Candidate(*item) for item in scores.items()] or [Candidate("", -np.inf)]
