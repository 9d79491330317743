"""The glossaries that clients create. Each has a dictionary for one or more language pairs."""

import datetime
import hashlib
import sqlite3
import uuid
from collections.abc import Mapping

from starlette.exceptions import HTTPException

from lcmt_jax import InputError
from lcmt_jax.server import limits
from lcmt_jax.server.database import Database
from lcmt_jax.server.dictionaries import Entries, Pair, as_tsv, parse_entries, require_size
from lcmt_jax.server.responses import DictionaryInfo, GlossaryInfo

QUOTA_EXCEEDED = 456
_ONE = "glossary = ? AND source_lang = ? AND target_lang = ?"


class GlossaryStore:
    """Glossaries in the database. When a method returns, its change is on the disk."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, dictionaries: Mapping[Pair, Entries]) -> GlossaryInfo:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        id_, created = str(uuid.uuid4()), now.replace("+00:00", "Z")
        with self._database.transaction(writes=True) as connection:
            [count] = connection.execute("SELECT count(*) FROM glossaries").fetchone()
            if count >= limits.GLOSSARIES:
                raise HTTPException(QUOTA_EXCEEDED, f"there are {count} glossaries; delete some")
            connection.execute("INSERT INTO glossaries VALUES (?, ?, ?)", (id_, name, created))
            _write(connection, id_, dictionaries)
            return _info(connection, id_)

    def edit(
        self, id_: str, name: str | None, dictionaries: Mapping[Pair, Entries], *, merges: bool
    ) -> GlossaryInfo:
        """Renames a glossary, and adds to its dictionaries or replaces them."""
        with self._database.transaction(writes=True) as connection:
            known = {info.pair for info in _info(connection, id_).dictionaries}
            if name is not None:
                connection.execute("UPDATE glossaries SET name = ? WHERE id = ?", (name, id_))
            changed = dict(dictionaries)
            for pair in known & changed.keys() if merges else ():
                old = _column(connection, "entries", id_, pair)
                changed[pair] = parse_entries(old, "tsv", pair) | changed[pair]
            _write(connection, id_, changed)
            return _info(connection, id_)

    def delete(self, id_: str, pair: Pair | None = None) -> None:
        """Deletes a glossary, or only its dictionary for `pair`."""
        with self._database.transaction(writes=True) as connection:
            if pair:
                _column(connection, "digest", id_, pair)
                connection.execute(f"DELETE FROM dictionaries WHERE {_ONE}", (id_, *pair))
            else:
                _info(connection, id_)
                connection.execute("DELETE FROM glossaries WHERE id = ?", (id_,))

    def all(self) -> list[GlossaryInfo]:
        with self._database.transaction() as connection:
            ids = connection.execute("SELECT id FROM glossaries ORDER BY rowid").fetchall()
            return [_info(connection, id_) for [id_] in ids]

    def info(self, id_: str) -> GlossaryInfo:
        with self._database.transaction() as connection:
            return _info(connection, id_)

    def tsv(self, id_: str, pair: Pair) -> str:
        with self._database.transaction() as connection:
            return _column(connection, "entries", id_, pair)

    def digest(self, id_: str, pair: Pair) -> str:
        """It changes whenever the dictionary does."""
        with self._database.transaction() as connection:
            return _column(connection, "digest", id_, pair)


def _info(connection: sqlite3.Connection, id_: str) -> GlossaryInfo:
    row = connection.execute("SELECT name, created FROM glossaries WHERE id = ?", (id_,)).fetchone()
    if not row:
        raise HTTPException(404, "there is no such glossary; list them for their ids")
    rows = connection.execute(
        "SELECT source_lang, target_lang, entry_count FROM dictionaries WHERE glossary = ?", (id_,)
    )
    own = [DictionaryInfo(source_lang=s, target_lang=t, entry_count=count) for s, t, count in rows]
    return GlossaryInfo(glossary_id=id_, name=row[0], creation_time=row[1], dictionaries=own)


def _column(connection: sqlite3.Connection, name: str, id_: str, pair: Pair) -> str:
    row = connection.execute(
        f"SELECT {name} FROM dictionaries WHERE {_ONE}", (id_, *pair)
    ).fetchone()
    if not row:
        _info(connection, id_)
        raise HTTPException(404, f"the glossary has no dictionary from {pair[0]} to {pair[1]}")
    return row[0]


def _write(connection: sqlite3.Connection, id_: str, dictionaries: Mapping[Pair, Entries]) -> None:
    for pair, entries in dictionaries.items():
        text = as_tsv(entries)
        require_size(len(text.encode()), len(entries))
        row = (id_, *pair, len(entries), hashlib.sha256(text.encode()).hexdigest(), text)
        connection.execute("INSERT OR REPLACE INTO dictionaries VALUES (?, ?, ?, ?, ?, ?)", row)
    if len(_info(connection, id_).dictionaries) > limits.DICTIONARIES:
        raise InputError(f"a glossary has at most {limits.DICTIONARIES} dictionaries; split it")
