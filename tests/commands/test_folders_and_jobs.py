"""A folder in gives a folder out, and a job ends with its counts."""

import gzip
import json
import logging
import os
import threading
from pathlib import Path

import pytest

from data_pipeline.support import progress
from data_pipeline.support.errors import InputError
from lcmt_jax.inference import pipeline
from lcmt_jax.inference.translation import Translation
from lcmt_jax.translator import Translator

PO = 'msgid "dog"\nmsgstr ""\n\nmsgid "cat"\nmsgstr "kočka"\n'


@pytest.fixture
def command(lcmt, translator, tmp_path, monkeypatch):
    """Runs in `tmp_path` with a model that shouts, and misses something in `miss`."""

    def translate(context, requests, matcher):
        for source in (request.source for request in requests):
            yield Translation(source, source.upper(), [], ["why"] * ("miss" in source), 0)

    monkeypatch.setattr(pipeline, "translate", translate)
    monkeypatch.setattr(Translator, "load", lambda *_, **__: translator)
    monkeypatch.chdir(tmp_path)
    return lambda line: lcmt("translate", *line.split())


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_documents_are_translated_and_other_files_copied(command, write, tmp_path):
    copied = {"a/logo.png": b"\x89PNG", "robots.txt": b"a", "b.tar.gz": gzip.compress(b"a")}
    copied |= {"package.json": b'{"name": "a"}', "layout.xml": b"<View/>"}
    for name, content in copied.items():
        write(f"site/{name}", content)
    write("site/a/b/Page.MD", "# dog\n"), write("site/notes.txt", "cat\n")
    write("site/.git/config", "a"), write("elsewhere/secret.txt", "a")
    Path("site/out.txt").symlink_to("../elsewhere/secret.txt")
    Path("site/loop").symlink_to(".")
    Path("site/same.txt").symlink_to("notes.txt")
    os.mkfifo("site/pipe.txt")
    translated = {"a/b/Page.MD": b"# DOG\n", "notes.txt": b"CAT\n", "same.txt": b"CAT\n"}
    for _ in range(2):  # The output is inside the input, and is not read by the second run.
        status, _, err = command("site --output site/cs")
        assert (status, contents(tmp_path / "site/cs")) == (0, copied | translated)
    assert "Files: 3 translated, 5 copied" in err
    assert all(f"site/{name}: is not a file" in err for name in ("out.txt", "loop", "pipe.txt"))


def test_a_bad_file_keeps_its_earlier_output_and_costs_no_other(command, write):
    write("in/a.xlf", "<xliff>\n<file>"), write("in/b.po", PO), write("in/c.txt", b"dog\n\0\n")
    earlier = [write(f"out/{name}", "earlier") for name in ("a.xlf", "c.txt")]
    later = write("out/b.po", "earlier")
    status, _, err = command("in --output out")
    assert (status, [path.read_text() for path in earlier]) == (2, ["earlier"] * 2)
    assert 'msgstr "DOG"' in later.read_text()
    assert "in/a.xlf:2: is not well-formed" in err and "2 of its files could not" in err
    assert "1 translated, 0 reused, 1 skipped, 0 flagged" in err


def test_a_key_value_output_gains_only_the_missing_keys(command, write):
    write("in/app.json", '{"a": "dog", "b": "cat"}')
    output = write("out/app.json", '{"a": "pes"}')
    for line in ("in --output out", "in/app.json --output out/app.json"):
        output.write_text('{"a": "pes"}')
        assert "1 translated, 0 reused, 1 skipped" in command(line)[2]
        assert json.loads(output.read_text()) == {"a": "pes", "b": "CAT"}


@pytest.mark.parametrize(
    "line",
    [
        "in --output in",
        "in --output link",
        "in --output .",
        "in --output out --glossary out/g.csv",
        "in --output out --problems in/a.md",
        "in --output in/a.md",
        "in --output in/a.md --output-format jsonl",
        "in",
        "in/a.md --output in/a.md",
        "in/a.md --output link/a.md",
        "in/a.md --output out",
        "in/a.md --memory m.po --output m.po",
    ],
)
def test_no_input_is_overwritten(command, write, tmp_path, line):
    write("in/a.md", "dog"), write("in/in/a.md", "cat"), write("m.po", PO)
    write("in/g.csv", "a,b"), write("out/g.csv", "dog,pes")
    Path("link").symlink_to("in")
    before = contents(tmp_path)
    assert (command(line)[0], contents(tmp_path)) == (2, before)


def test_a_folder_of_catalogues_is_filled_in_place(command, write):
    catalogue, _ = write("po/cs.po", PO), write("po/LINGUAS", "cs")
    assert (command("po --output po")[0], "DOG" in catalogue.read_text()) == (0, True)


def test_the_api_too_keeps_an_input(translator, write):
    page = write("a.md", "dog")
    with pytest.raises(InputError, match="would be replaced by its translation"):
        translator.translate_document(page, page)
    with pytest.raises(InputError, match="name its format"):
        translator.translate_document(b"dog")


@pytest.mark.parametrize("source", ["in", "in/a.txt", "in/a.po"])
def test_an_output_named_jsonl_is_jsonl(command, write, tmp_path, source):
    write("in/a.txt", "dog\n"), write("in/a.po", PO)
    command(f"{source} --output a.JSONL")
    rows = map(json.loads, (tmp_path / "a.JSONL").read_text().splitlines())
    assert [row["translation"] for row in rows] == ["DOG"] * (2 if source == "in" else 1)
    command("in/a.txt --output a.jsonl --output-format text")
    assert (tmp_path / "a.jsonl").read_text() == "DOG\n"


def test_lines_are_counted_and_reused(command, write):
    write("in.txt", "cat\n\nmiss\ndog\n"), write("m.po", PO)
    status, out, err = command("in.txt --memory m.po --strict")
    assert (status, out) == (1, "kočka\n\nMISS\nDOG\n")
    assert err.rstrip().endswith("Lines: 2 translated, 1 reused, 1 skipped, 1 flagged")


def test_progress_is_reported_until_the_job_ends(monkeypatch, caplog):
    monkeypatch.setattr(progress, "FIRST_REPORT_SECONDS", 0.001)
    caplog.set_level(logging.INFO, progress.__name__)
    reported, threads = threading.Event(), threading.active_count()
    with progress.reporting(lambda: reported.set() or "3 of 4 units done"):
        reported.wait()
    assert "3 of 4 units done after 0:" in caplog.text
    assert threading.active_count() <= threads
