"""Translates uploaded documents one at a time, and keeps each result until it is fetched."""

import hashlib
import hmac
import itertools
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from starlette.exceptions import HTTPException

from lcmt_jax import InputError, Request, Translation
from lcmt_jax.server import limits
from lcmt_jax.server.batcher import Batcher
from lcmt_jax.server.database import Database
from lcmt_jax.server.document_formats import Upload, translate_upload
from lcmt_jax.server.engines import Segment
from lcmt_jax.server.errors import reason_for
from lcmt_jax.server.responses import DocumentHandle, DocumentStatus

_SEGMENTS_AT_ONCE = 128
_PROBLEMS_LISTED = 1000
_SECONDS_A_DOWNLOAD_WAITS, _SECONDS_BETWEEN_LOOKS = 3, 0.05
_NOT_FOUND = "there is no document with this id and key; it may have been downloaded, or expired"


_Handle = tuple[str, str]
"""A document's id, and the digest of its key."""


class _Job(NamedTuple):
    upload: Upload
    status: DocumentStatus


class Documents:
    """The documents that wait or are in progress, in memory, and the finished ones, on disk."""

    def __init__(self, database: Database, batcher: Batcher) -> None:
        self._database, self._batcher = database, batcher
        self._unfinished, self._lock = dict[_Handle, _Job](), threading.Lock()
        self._worker = ThreadPoolExecutor(1, "documents")
        self.characters = 0

    def add(self, upload: Upload) -> DocumentHandle:
        id_, key = secrets.token_hex(16).upper(), secrets.token_hex(32).upper()
        with self._database.transaction() as connection:
            [stored] = connection.execute("SELECT count(*) FROM documents").fetchone()
        with self._lock:
            waiting = sum(job.status.status != "error" for job in self._unfinished.values())
            if waiting >= limits.WAITING_DOCUMENTS:
                raise HTTPException(429, "too many documents are waiting; try again shortly")
            if stored >= limits.STORED_DOCUMENTS:
                raise HTTPException(429, "too many documents are finished; download them first")
            self._unfinished[id_, _digest(key)] = _Job(upload, DocumentStatus(document_id=id_))
        self._worker.submit(self._run, (id_, _digest(key)))
        return DocumentHandle(document_id=id_, document_key=key)

    def status(self, id_: str, key: str) -> DocumentStatus:
        if job := self._unfinished.get((id_, _digest(key))):
            return job.status.model_copy()
        with self._database.transaction() as connection:
            query = "SELECT key_digest, status FROM documents WHERE id = ? AND expires > ?"
            row = connection.execute(query, (id_, time.time())).fetchone()
        if not (row and hmac.compare_digest(row[0], _digest(key))):
            raise HTTPException(404, _NOT_FOUND)
        return DocumentStatus.model_validate_json(row[1])

    def take(self, id_: str, key: str) -> tuple[str, bytes]:
        """The name and content of a translated document, which is then deleted."""
        deadline = time.monotonic() + _SECONDS_A_DOWNLOAD_WAITS
        while (status := self.status(id_, key)).status not in ("done", "error"):
            if time.monotonic() > deadline:  # DeepL's clients retry on this status.
                raise HTTPException(503, "the document is not translated yet; ask for its status")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if status.status == "error":
            raise InputError(status.error_message)
        with self._database.transaction(writes=True) as connection:
            query = "SELECT name, content FROM documents WHERE id = ?"
            if not (row := connection.execute(query, (id_,)).fetchone()):
                raise HTTPException(404, _NOT_FOUND)
            connection.execute("DELETE FROM documents WHERE id = ?", (id_,))
        return row

    def delete(self, id_: str, key: str) -> None:
        self.status(id_, key)
        with self._lock, self._database.transaction(writes=True) as connection:
            self._unfinished.pop((id_, _digest(key)), None)
            connection.execute("DELETE FROM documents WHERE id = ?", (id_,))

    def delete_expired(self) -> None:
        with self._database.transaction(writes=True) as connection:
            connection.execute("DELETE FROM documents WHERE expires <= ?", (time.time(),))

    def close(self) -> None:
        """Finishes the documents that were accepted. The next start offers their results."""
        self._worker.shutdown()

    def _run(self, handle: _Handle) -> None:
        if not (job := self._unfinished.get(handle)):
            return
        job.status.status, content = "translating", None
        try:
            content, final = self._translate(job, handle)
        except Exception as error:
            changes = {"status": "error", "error_message": reason_for(error)}
            final = job.status.model_copy(update=changes)
        expires = time.time() + limits.DOCUMENT_SECONDS
        row = (*handle, expires, job.upload.name, final.model_dump_json(), content)
        with self._lock:
            try:
                with self._database.transaction(writes=True) as connection:
                    if handle in self._unfinished:
                        connection.execute("INSERT INTO documents VALUES (?,?,?,?,?,?)", row)
            except HTTPException as error:  # It stays in memory, so that its client learns why.
                job.status.status, job.status.error_message = "error", error.detail
                self._unfinished[handle] = job._replace(upload=job.upload._replace(content=b""))
            else:
                self._unfinished.pop(handle, None)

    def _translate(self, job: _Job, handle: _Handle) -> tuple[bytes, DocumentStatus]:
        (upload, status), before = job, self.characters

        def queued(requests: Iterable[Request]) -> Iterator[Translation]:
            segments = (Segment(r, upload.glossary, wants_matches=False) for r in requests)
            while chunk := list(itertools.islice(segments, _SEGMENTS_AT_ONCE)):
                if handle not in self._unfinished:
                    raise InputError("the document was deleted")
                sizes, work = [segment.size for segment in chunk], upload.engine.translating
                self.characters += sum(sizes)
                future = self._batcher.submit(work, chunk, sizes, may_refuse=False)
                yield from (result.translation for result in future.result())

        def progress(done: int, total: int) -> None:
            status.units_done, status.units = done, total

        result = translate_upload(upload, queued, progress)
        changes = {
            "status": "done",
            "billed_characters": self.characters - before,
            "problems": result.problems[:_PROBLEMS_LISTED],
            "counts": result.counts,
        }
        return result.content, status.model_copy(update=changes)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
