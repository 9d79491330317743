"""All that the routes share: the engines, the stores and the queue."""

import collections
import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import Depends, Request

from lcmt_jax import Glossary, InputError
from lcmt_jax.server.batcher import Batcher
from lcmt_jax.server.database import Database
from lcmt_jax.server.dictionaries import as_glossary, parse_entries
from lcmt_jax.server.documents import Documents
from lcmt_jax.server.engines import Engine
from lcmt_jax.server.glossary_store import GlossaryStore
from lcmt_jax.server.parameters import Entry, Options

_GLOSSARIES_KEPT = 12
"""How many stay parsed. A translator keeps a few more than this indexed."""


class Service:
    """The state of a running server.

    Attributes:
        characters: How many characters of text it has been sent since it started.
    """

    def __init__(self, engines: Sequence[Engine], database: Database) -> None:
        self.engines, self.characters = engines, 0
        self.glossaries, self.batcher = GlossaryStore(database), Batcher()
        self.documents = Documents(database, self.batcher)
        self._recent, self._lock = collections.OrderedDict[object, Glossary](), threading.Lock()

    def close(self) -> None:
        self.documents.close()
        self.batcher.close()

    def engine(self, source: str | None, target: str) -> Engine:
        """Without a source language, the first engine that has the target."""
        for engine in self.engines:
            if engine.pair == (source or engine.pair[0], target):
                return engine
        offered = ", ".join(" to ".join(engine.pair) for engine in self.engines)
        asked = f"from {source} to {target}" if source else f"to {target}"
        raise InputError(f"no model translates {asked}; this server translates {offered}")

    def glossary(
        self, engine: Engine, options: Options, entries: Sequence[Entry] | None
    ) -> Glossary | None:
        """The glossary that a request names or brings, or else the default. It is indexed."""
        ids, pair = [*filter(None, [options.glossary_id]), *options.glossary_ids], engine.pair
        if len(ids) + (entries is not None) > 1:
            raise InputError("a request takes one glossary; merge their entries into one")
        if entries:
            rows = [entry.as_row() for entry in entries]
            key = hashlib.sha256(repr(rows).encode()).hexdigest()
            glossary = self._kept((pair, key), lambda: Glossary.from_rows(rows, *pair))
        elif ids:
            glossary = self._kept(
                (pair, self.glossaries.digest(ids[0], pair)),
                lambda: as_glossary(
                    parse_entries(self.glossaries.tsv(ids[0], pair), "tsv", pair), pair
                ),
            )
        elif entries is None and engine.default_glossary:
            glossary = engine.default_glossary
        else:
            return None
        engine.translator.index(glossary)
        return glossary

    def _kept(self, key: object, build: Callable[[], Glossary]) -> Glossary:
        with self._lock:
            known = self._recent.get(key)
        glossary = known or build()
        with self._lock:
            glossary = self._recent.setdefault(key, glossary)
            self._recent.move_to_end(key)
            if len(self._recent) > _GLOSSARIES_KEPT:
                self._recent.popitem(last=False)
        return glossary


async def _service_of(request: Request) -> Service:
    return request.app.state.service


CurrentService = Annotated[Service, Depends(_service_of)]
