"""Runs the compiled search over a model, on all of this host's devices."""

import collections
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from data_pipeline.encoding.layout import TERM_ROLE, EncoderInput, Hint, Layout, lay_out
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.errors import InputError
from data_pipeline.terminology.patterns import Constraints
from lcmt_jax.batching import Need, group
from lcmt_jax.decoding.allocation import Policy
from lcmt_jax.decoding.alphabet import Alphabet, make_alphabet
from lcmt_jax.decoding.beam_search import EMPTY, Hypotheses, SearchSpec, beam_search
from lcmt_jax.decoding.settings import DecodeSettings, OutputLimit
from lcmt_jax.decoding.tables import Compiled, Compiler, Tables, stack
from lcmt_jax.hosts import DEVICES
from lcmt_jax.model.cached_step import decode_step, start_cache
from lcmt_jax.model.products import on_cpu
from lcmt_jax.model.transformer import Batch, Params, Transformer
from lcmt_jax.programs import traced

BATCHES_IN_FLIGHT = 3
"""The devices work on these while the host lays out the next and reads the last."""


class Query(NamedTuple):
    source: str
    place: str
    """Where it came from, for messages."""
    hints: Sequence[Hint] = ()
    """Terms for the encoder's input."""
    constraints: Constraints = Constraints()
    """What the search enforces."""
    draft: str = ""
    """An earlier translation, which tells the length of this one better than the source does."""


class Candidate(NamedTuple):
    text: str
    score: float
    is_cut: bool = False
    """It reached the length limit before its end."""


class _Encoded(NamedTuple):
    input: EncoderInput
    tables: Compiled | None
    need: Need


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


@functools.partial(jax.jit, static_argnames=("model", "spec", "mesh"))
def search_on_devices(
    model: Transformer, spec: SearchSpec, mesh: jax.sharding.Mesh, shared: Any, rows: Any
) -> Hypotheses:
    """Each device searches its share of the rows, and stops when those are done."""

    def search(shared: Any, rows: Any) -> Hypotheses:
        return Hypotheses(*program(*shared, *rows))

    def one_share(x: Any, parts: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct((len(x) // parts, *x.shape[1:]), x.dtype)

    program = traced(
        functools.partial(_search, model, spec),
        repr((model.settings, spec)),
        *jax.tree.map(lambda x: one_share(x, 1), shared),
        *jax.tree.map(lambda x: one_share(x, mesh.size), rows),
    )
    whole, split = jax.P(), jax.P(DEVICES)
    return jax.shard_map(
        search, mesh=mesh, in_specs=(whole, split), out_specs=split, check_vma=False
    )(shared, rows)


def _arrays(items: Sequence[_Encoded], rows: int, size: int) -> tuple[Batch, Tables | None]:
    names = ("source", "source_positions", "source_roles", "source_examples")
    arrays, limits = np.zeros((len(names), rows, size), np.int32), np.zeros(rows, np.int32)
    for row, item in enumerate(items):
        arrays[:, row, : item.need.length] = [*item.input, [1] * item.need.length]
        limits[row] = item.need.steps
    compiled = [item.tables for item in items if item.tables]
    tables = stack(compiled, rows, max(item.need.level for item in items)) if compiled else None
    return {**dict(zip(names, arrays, strict=True)), "limits": limits}, tables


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
        self._weights = (params, alphabet)
        self._placed: dict[int, Any] = {}

    def search(
        self,
        queries: Sequence[Query],
        settings: DecodeSettings,
        n_best: int,
        term_reward: float | None = None,
    ) -> list[list[Candidate]]:
        """For each query, up to `n_best` distinct translations, the best first."""
        encoded = [self._encode(query) for query in queries]
        groups = group([item.need for item in encoded], settings.batch_size, self._limit)
        groups = [own.for_cpu(settings.beam) if on_cpu() else own for own in groups]
        devices = jax.local_devices()
        if len(queries) == 1:
            groups, devices = [groups[0]._replace(rows=1)], devices[:1]
        results: list[list[Candidate]] = [[] for _ in queries]
        running: collections.deque[tuple[list[int], Hypotheses]] = collections.deque()

        def collect(until: int) -> None:
            while len(running) > until:
                indices, found = running.popleft()
                for index, *row in zip(indices, *jax.device_get(found), strict=False):
                    results[index] = self._distinct(Hypotheses(*row))[:n_best]

        for own in groups:
            spec = SearchSpec(
                beam=settings.beam,
                # Several hypotheses may spell the same text.
                n_best=1 if n_best == 1 else 2 * n_best,
                steps=own.steps,
                length_penalty=settings.length_penalty,
                start_id=self._vocabulary.start_id,
                end_id=self._vocabulary.end_id,
                policy=Policy(settings.repeat_penalty, term_reward),
                stragglers=own.stragglers,
            )
            rows = own.rows * len(devices)
            # The batch that is not full gets the quickest sentences.
            for end in range(len(own.indices), 0, -rows):
                chunk = own.indices[max(0, end - rows) : end]
                arrays = _arrays([encoded[index] for index in chunk], rows, own.size)
                running.append((chunk, self._start(spec, devices, arrays)))
                collect(BATCHES_IN_FLIGHT)
        collect(0)
        return results

    def _start(self, spec: SearchSpec, devices: Sequence[Any], arrays: Any) -> Hypotheses:
        mesh = jax.sharding.Mesh(devices, (DEVICES,))
        if mesh.size not in self._placed:
            self._placed[mesh.size] = jax.device_put(
                self._weights, jax.NamedSharding(mesh, jax.P())
            )
        return search_on_devices(self._model, spec, mesh, self._placed[mesh.size], arrays)

    def _encode(self, query: Query) -> _Encoded:
        try:
            tables = self._compiler.compile(query.constraints) if any(query.constraints) else None
        except InputError as error:
            raise error.at(query.place) from None
        laid_out = lay_out(self._vocabulary, query.source, query.hints, self._layout)
        term_pieces = laid_out.roles.count(TERM_ROLE)
        room = max(term_pieces, tables.room if tables else 0)
        length = len(laid_out.pieces)
        steps = self._limit.factor * (length - term_pieces) + self._limit.margin + room
        effort = len(self._vocabulary.encode_phrase(query.draft)) or (
            length + room if tables else steps
        )
        return _Encoded(
            laid_out, tables, Need(tables.level if tables else -1, effort, steps, length)
        )

    def _distinct(self, hypotheses: Hypotheses) -> list[Candidate]:
        best: dict[str, Candidate] = {}
        for pieces, score, faults in zip(*hypotheses, strict=True):
            if faults != EMPTY:
                text = self._vocabulary.decode(pieces.tolist())
                best.setdefault(text, Candidate(text, float(score), bool(faults)))
        return list(best.values()) or [Candidate("", -np.inf)]
