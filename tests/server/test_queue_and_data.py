"""Taking turns, leaving, stopping, and what is on the disk. The translator waits at a gate."""

import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests
from processes import wait_until

from lcmt_jax import InputError
from lcmt_jax.server import limits
from lcmt_jax.server.database import FILE_NAME, Database

STORED = Path(__file__).parents[1] / "fixtures" / "server-data-1"
PAIR = {"source_lang": "en", "target_lang": "cs"}


@pytest.fixture
def pool():
    pool = ThreadPoolExecutor(8)
    yield pool
    pool.shutdown(wait=False)


def wait_for_jobs(server, count):
    jobs = server.app.state.service.batcher
    wait_until(lambda: sum(not job.future.done() for job in list(jobs._jobs)) == count)


def busy(server, gated, pool):
    """Sends a request that holds up the others until the gate opens."""
    first = pool.submit(server.translate, "first")
    wait_until(lambda: gated.batches)
    return first


def upload(server, text):
    handle = server.post("/v2/document", data=PAIR, files={"file": ("a.txt", text)}).json()
    return f"/v2/document/{handle['document_id']}", handle


def test_waiting_requests_share_a_batch_and_a_crash_fails_only_its_text(serve, gated, pool, caplog):
    server = serve(translator=gated)
    busy(server, gated, pool)
    entries = [{"source": "a", "targets": ["b"]}]
    one = pool.submit(server.translate, "one", "crash secret")
    other = pool.submit(server.translate, "two", glossary_entries=entries)
    wait_for_jobs(server, 3)
    gated.open()
    assert [own["text"] for own in one.result() + other.result()] == ["ONE", "crash secret", "TWO"]
    assert sorted(gated.batches[1]) == ["crash secret", "one", "two"]
    assert "internal error" in one.result()[1]["unmet"][0]
    assert "RuntimeError" in caplog.text and "secret" not in caplog.text


def test_a_full_queue_answers_429(serve, gated, pool, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 1)
    monkeypatch.setattr(limits, "WAITING_DOCUMENTS", 1)
    server = serve(translator=gated)
    first = busy(server, gated, pool)
    assert server.post("/v2/translate", {"text": ["a"], **PAIR}).status_code == 429
    upload(server, "a")
    assert server.post("/v2/document", data=PAIR, files={"file": ("a.txt", "a")}).status_code == 429
    gated.open()
    assert first.result()[0]["text"] == "FIRST"


def test_a_client_that_left_costs_no_work(serve, gated, pool):
    server = serve(translator=gated)
    busy(server, gated, pool)
    with pytest.raises(requests.Timeout):
        server.post("/v2/translate", {"text": ["left"], **PAIR}, timeout=(60, 0.5))
    wait_for_jobs(server, 1)
    gated.open()
    server.translate("last")
    assert gated.batches == [["first"], ["last"]]


def test_a_short_request_overtakes_a_document(serve, gated, pool):
    server = serve(translator=gated)
    path, handle = upload(server, "A line of a long document, which goes on and on.\n" * 1000)
    wait_until(lambda: gated.batches)
    short = pool.submit(server.translate, "short")
    wait_for_jobs(server, 2)
    gated.gate.release(2)
    assert short.result()[0]["text"] == "SHORT"
    assert len(gated.batches[0] + gated.batches[1]) < 150
    assert server.post(f"{path}/result", handle).status_code == 503


def test_a_deleted_document_costs_no_more_work(serve, gated):
    server = serve(translator=gated)
    uploads = [upload(server, "A line.\n" * 1000), upload(server, "waiting")]
    wait_until(lambda: gated.batches)
    for path, handle in uploads:
        assert server.request("DELETE", path.replace("v2", "lcmt"), json=handle).status_code == 204
    gated.open()
    server.close()
    assert len(gated.batches) == 1
    assert serve().post(uploads[0][0], uploads[0][1]).status_code == 404


def test_a_client_that_stalls_is_dropped(server, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    with contextlib.closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/v2/translate", b"{", {"Content-Length": "9"})
        assert connection.getresponse().status == 408


def test_stopping_finishes_what_was_accepted(serve, gated, pool):
    server = serve(translator=gated)
    first = busy(server, gated, pool)
    path, handle = upload(server, "a document")
    server.begin_to_close()
    wait_until(lambda: not server._server.servers[0].is_serving())
    gated.open()
    assert first.result()[0]["text"] == "FIRST"
    server.close()
    assert serve().post(f"{path}/result", handle).text == "A DOCUMENT"


def test_an_expired_document_leaves_no_trace(serve, gated, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_SECONDS", 0)
    gated.open()
    server = serve(translator=gated)
    server.translate("The sweep at the start is over by now.")
    path, handle = upload(server, "confidential")
    wait_until(lambda: server.post(path, handle).status_code == 404)
    assert b"CONFIDENTIAL" in (server.data / FILE_NAME).read_bytes()
    server.app.state.service.documents.delete_expired()
    assert not any(b"CONFIDENTIAL" in file.read_bytes() for file in server.data.iterdir())


def test_schema_1_is_read_and_a_later_or_damaged_file_is_refused(serve, tmp_path):
    server = serve(data=shutil.copytree(STORED, tmp_path / "old"))
    [glossary] = server.request("GET", "/v2/glossaries").json()["glossaries"]
    entries = server.request("GET", f"/v2/glossaries/{glossary['glossary_id']}/entries")
    assert (glossary["name"], entries.text) == ("Kit", "helmet\tpřilba")
    server.close()
    with contextlib.closing(sqlite3.connect(server.data / FILE_NAME)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="schema version 2"):
        Database(server.data)
    (server.data / FILE_NAME).write_text("not a database " * 20)
    with pytest.raises(InputError, match="give another --data"):
        Database(server.data)
