"""The SQLite file under `--data`, which holds the glossaries and the translated documents."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from starlette.exceptions import HTTPException

from lcmt_jax import InputError

FILE_NAME = "server.sqlite"
SCHEMA_VERSION = 1
_SCHEMA = (
    """CREATE TABLE glossaries (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, created TEXT NOT NULL)""",
    """CREATE TABLE dictionaries (
        glossary TEXT NOT NULL REFERENCES glossaries ON DELETE CASCADE,
        source_lang TEXT NOT NULL, target_lang TEXT NOT NULL, entry_count INTEGER NOT NULL,
        digest TEXT NOT NULL, entries TEXT NOT NULL,
        PRIMARY KEY (glossary, source_lang, target_lang))""",
    """CREATE TABLE documents (
        id TEXT PRIMARY KEY, key_digest TEXT NOT NULL, expires REAL NOT NULL, name TEXT NOT NULL,
        status TEXT NOT NULL, content BLOB)""",
)
_SECONDS_TO_WAIT = 30


class Database:
    """Opens a connection for each transaction, so any thread or process may use the file."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = folder / FILE_NAME
        self._path.touch(mode=0o600)
        try:
            with self._connected("IMMEDIATE") as connection:
                self._set_up(connection)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self._path}: {error}; restore it, or give another --data") from None

    @contextlib.contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        """When the block ends, its changes are on the disk. An error undoes them all."""
        try:
            with self._connected("IMMEDIATE" if writes else "DEFERRED") as connection:
                yield connection
        except sqlite3.OperationalError as error:  # The disk is full, or the file stays locked.
            raise HTTPException(503, f"the server's data cannot be used: {error}") from None

    @contextlib.contextmanager
    def _connected(self, mode: str) -> Iterator[sqlite3.Connection]:
        connection = sqlite3.connect(self._path, _SECONDS_TO_WAIT, isolation_level=None)
        with contextlib.closing(connection):
            # Without secure_delete, an expired document would stay readable in the free pages.
            for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
                connection.execute(f"PRAGMA {pragma}")
            connection.execute(f"BEGIN {mode}")
            yield connection
            connection.execute("COMMIT")

    def _set_up(self, connection: sqlite3.Connection) -> None:
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise InputError(
                f"{self._path}: has schema version {version}, and this release reads up to "
                f"{SCHEMA_VERSION}; upgrade lcmt-jax, or give another --data"
            )
        if not version:
            for statement in (*_SCHEMA, f"PRAGMA user_version = {SCHEMA_VERSION}"):
                connection.execute(statement)
