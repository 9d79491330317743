"""`lcmt serve` as a command and as a process: flags, signals, its log, and fuzzing."""

import itertools
import random
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from processes import PATIENCE, serving

PAIR = {"source_lang": "en", "target_lang": "cs"}
HELMET = "She comes with a new helmet."


@pytest.fixture
def flags(model_folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return f"--model={model_folder}", "--no-warm-up"


def test_mistakes_in_the_flags_are_one_line(lcmt, server, flags, tmp_path, monkeypatch):
    monkeypatch.delenv("LCMT_API_KEY", raising=False)
    monkeypatch.setattr("lcmt_jax.commands.serve.set_up_jax", lambda: None)
    for more, message in (
        ([f"--port={server.url.rpartition(':')[2]}"], "give another --host or --port"),
        (["--port=0", flags[0]], "two models translate between the same languages"),
        (["--port=0", flags[0], *["--target-lang=cs"] * 3], "once, or 3 times"),
        (["--port=0", f"--glossary={tmp_path}/none.csv"], "none.csv"),
    ):
        status, out, err = lcmt("serve", *flags, f"--data={tmp_path}", *more)
        assert (status, out) == (2, "") and message in err


@pytest.mark.slow
def test_sigterm_finishes_what_was_accepted_and_no_text_is_logged(flags, tmp_path):
    data = tmp_path / "data"
    with serving(data, *flags) as (process, url), ThreadPoolExecutor() as pool:
        # Each of these makes the glossary's reader or the matcher warn.
        entries = [
            {"source": "helmet (secret)", "targets": ["přilba"]},
            {"source": "", "avoid": ["přilba"]},
        ]
        fields = {"text": [HELMET], "glossary_entries": entries, **PAIR}
        answer = pool.submit(requests.post, f"{url}/v2/translate?context=secret", json=fields)
        files = {"file": ("secret.html", f"<html lang='fr'><meta charset='utf-8'><p>{HELMET}")}
        handle = requests.post(f"{url}/v2/document", data=PAIR, files=files).json()
        threading.Event().wait(0.5)  # Both are compiling by now.
        process.send_signal(signal.SIGTERM)
        assert "přilbou" in answer.result().json()["translations"][0]["text"]
        assert process.wait(PATIENCE) == 0
    with serving(data, *flags) as (_, url):
        result = requests.post(f"{url}/v2/document/{handle['document_id']}/result", json=handle)
    assert "Přichází" in result.content.decode()
    log = data.with_suffix(".log").read_text()
    assert not [word for word in ("secret", "helmet", "přilba", "entry") if word in log]


@pytest.mark.slow
def test_twenty_kills_lose_no_acknowledged_glossary(flags, tmp_path):
    chance, acknowledged, numbers = random.Random(0), {}, itertools.count()

    def write_until_killed(url):
        for number in numbers:
            entries = "\n".join(
                f"term {row}\tpojem {number}" for row in range(1 + number % 5 * 200)
            )
            try:
                fields = {"name": str(number), "entries": entries, **PAIR}
                created = requests.post(f"{url}/v2/glossaries", json=fields)
            except requests.RequestException:
                return
            assert created.status_code == 201
            acknowledged[created.json()["glossary_id"]] = entries

    for _ in range(20):
        with serving(tmp_path / "data", *flags) as (process, url), ThreadPoolExecutor() as pool:
            writers = [pool.submit(write_until_killed, url) for _ in range(3)]
            threading.Event().wait(chance.uniform(0.05, 0.4))
            process.kill()
            assert [writer.result() for writer in writers] == [None] * 3
    with serving(tmp_path / "data", *flags) as (_, url):
        listed = requests.get(f"{url}/v3/glossaries").json()["glossaries"]
        assert all(len(glossary["dictionaries"]) == 1 for glossary in listed)  # None is partial.
        for id_, entries in acknowledged.items():
            assert requests.get(f"{url}/v2/glossaries/{id_}/entries").text == entries
    print(f"{len(acknowledged)} acknowledged, {len(listed)} stored")
    assert len(acknowledged) >= 20


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(flags, tmp_path):
    program = shutil.which("schemathesis", path=Path(sys.executable).parent)
    if not (program := program or shutil.which("schemathesis")):
        pytest.skip("schemathesis is not installed; use EXTRAS=dev,fuzz")
    # Most requests are made valid, or they would be refused before the model or the database.
    (tmp_path / "hooks.py").write_text(_HOOKS)
    (tmp_path / "schemathesis.toml").write_text('hooks = "hooks"\n')
    with serving(tmp_path / "data", *flags) as (_, url):
        options = ["--checks=not_a_server_error", "--max-examples=50", "--seed=1", "--no-color"]
        command = [program, "run", f"{url}/openapi.json", f"--request-timeout={PATIENCE}", *options]
        assert subprocess.run(command, cwd=tmp_path).returncode == 0
    # An error in a batch or a document is reported with status 200, but is logged.
    assert "failed with" not in (tmp_path / "data.log").read_text()


_HOOKS = """
import zlib
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    body = case.body
    if isinstance(body, dict) and "target_lang" in body and zlib.crc32(ascii(body).encode()) % 4:
        body.update(source_lang="en", target_lang="cs")
        for name in ("glossary_id", "glossary_ids", "formality", "output_format"):
            body.pop(name, None)
        if "translation" in body and "text" in body:
            body["translation"] = body["text"]
        if "file" in body:
            endings = ("txt", "md", "html", "po", "xlf", "json", "xml", "docx", "properties")
            body["filename"] = "a." + endings[len(ascii(body)) % len(endings)]
            body.pop("glossary_entries", None)
    dictionaries = body.get("dictionaries", [body]) if isinstance(body, dict) else None
    for own in dictionaries if isinstance(dictionaries, list) else ():
        if isinstance(own, dict) and isinstance(own.get("entries"), str) and len(ascii(own)) % 4:
            term = "".join(filter(str.isprintable, own["entries"]))
            own.update(entries=f"a{term}\\tb{term}", entries_format="tsv")
"""
