"""What the commands read and write: inputs survive, and problems can be had as JSON lines."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.requests import request_as_json
from data_pipeline.terminology.terms import Request, SkippedMatch
from lcmt_jax.inference import pipeline
from lcmt_jax.inference.translation import Translation
from lcmt_jax.storage.model_folder import load_model
from lcmt_jax.translator import Translator

PAIR = "--source-lang=en --target-lang=cs"
SKIPPED = SkippedMatch("book", "rezervovat", "a noun here")
SKIPPED_ROW = {"source": "book", "target": "rezervovat", "reason": "a noun here"}


@pytest.fixture
def command(lcmt, translator, tmp_path, monkeypatch):
    """Runs in `tmp_path` with a model that shouts, misses `miss`, loses `lose` and skips `book`."""

    def translate(context, requests, matcher):
        for source in (request.source for request in requests):
            lost, skipped = "lose" in source, [SKIPPED] * ("book" in source)
            unmet = ["why"] * (lost or "miss" in source)
            yield Translation(source, source.upper(), [], unmet, 0, [], lost, skipped)

    monkeypatch.setattr(pipeline, "translate", translate)
    monkeypatch.setattr(Translator, "load", lambda *_, **__: translator)
    monkeypatch.chdir(tmp_path)
    return lambda line: lcmt(*line.split())


def rows(text):
    return list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("translate in.txt --glossary g.csv --glossary h.csv --output", "g.csv"),
        ("translate in.txt --glossary d.index --output", "d.dict.dz"),
        ("translate in.txt --model model --output", "model/forms.json"),
        ("translate in.txt --model marian/model.npz --output", "marian/vocab.yml"),
        ("translate in.txt --hunspell cs.dic --output", "cs.aff"),
        ("translate in.txt --source-udpipe en.udpipe --output", "en.udpipe"),
        ("translate in.txt --problems", "in.txt"),
        ("translate app.xliff --output-format jsonl --output", "app.xliff"),
        ("translate test.jsonl --output-format jsonl --output", "test.jsonl"),
        ("translate in.tsv --output", "in.tsv"),
        ("translate dev.term.proper --output", "dev.en"),
        (f"terms {PAIR} --glossary g.csv app.xliff --output", "app.xliff"),
        (f"terms {PAIR} --glossary g.jsonl --output", "g.jsonl"),
        (f"test-set oracle {PAIR} a.tmx --dictionary g.jsonl --output", "g.jsonl"),
        (f"test-set oracle {PAIR} a.tmx --dictionary g.csv --output", "a.tmx"),
        ("errors sample --test t.jsonl --target-lang cs --hypotheses out.txt --output", "out.txt"),
        ("report run --output", "run/metrics.json"),
    ],
)
def test_no_command_overwrites_an_input(command, write, line, victim, link):
    path = write(victim, "precious")
    if link:
        link(path, victim := f"link{path.suffix}")
    status, _, err = command(f"{line} {victim}")
    assert (status, path.read_text()) == (2, "precious")
    assert f"error: {victim}: is read as the" in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("start", ["", "plain\n"])
def test_json_lines_in_a_text_file_are_not_replaced(command, write, encoding, start):
    path = write("t.txt", data := f'{start}{{"source": "a", "terms": ["b"]}}\n'.encode(encoding))
    assert (command("translate t.txt --output t.txt")[0], path.read_bytes()) == (2, data)
    write("t.txt", "{name} left\n")
    assert (command("translate t.txt --output t.txt")[0], path.read_text()) == (0, "{NAME} LEFT\n")


def test_a_file_written_beside_the_output_is_guarded_too(command, write):
    write("t.same.jsonl", "precious")
    line = f"test-set terminology {PAIR} a.tmx --termbase t.same.jsonl --output t.jsonl"
    assert "t.same.jsonl: is read as the termbase" in command(line)[2]
    assert "would be written twice" in command("translate in.txt --output a --problems ./a")[2]


def test_an_earlier_output_in_the_models_folder_is_replaced(command, write):
    write("in.txt", "new\n")
    output = write("model/out.txt", "old\n")
    assert command("translate in.txt --model model --output model/out.txt")[0] == 0
    assert output.read_text() == "NEW\n"


def test_dev_stdout_appends(write):
    log, glossary = write("log.txt", "old\n"), write("g.csv", "dog,pes")
    line = [sys.executable, "-m", "lcmt_jax", "terms", *PAIR.split(), f"--glossary={glossary}"]
    with log.open("ab") as stream:
        subprocess.run([*line, "--output=/dev/stdout"], stdout=stream, check=True)
    old, new = log.read_text().splitlines()
    assert (old, json.loads(new)["source"]) == ("old", "dog")


@pytest.mark.parametrize("name", ["a.tmx", "a.csv", "a.xlsx"])
def test_a_memory_is_no_document(command, name):
    status, _, err = command(f"translate {name}")
    assert (status, f"{name}: is a memory" in err) == (2, True)


@pytest.mark.parametrize("mistake", [b'{"source": 1}', b'{"source": "\0"}', b'{"source": "\x81"}'])
def test_the_lines_before_a_mistake_come_out(command, write, mistake):
    write("in.jsonl", b'{"source": "fine"}\n' * 1499 + mistake + b'\n{"source": "later"}\n')
    status, out, err = command("translate in.jsonl")
    assert (status, out, "in.jsonl:1500: " in err) == (2, "FINE\n" * 1499, True)


def test_the_lines_before_one_that_the_search_refuses_come_out(translator, monkeypatch):
    def translate_lines(context, lines):
        if 1500 in lines:
            raise InputError("line 1500")
        return lines

    monkeypatch.setattr(pipeline, "segment", lambda context, request, matcher: request.id)
    monkeypatch.setattr(pipeline, "translate_lines", translate_lines)
    results = []
    with pytest.raises(InputError, match="line 1500"):
        results.extend(translator.stream(Request("a", id=number) for number in range(1, 3000)))
    assert results == list(range(1, 1500))


@pytest.mark.parametrize("name", ["forms.json", "vocabulary.model", "weights.safetensors"])
def test_a_models_missing_or_damaged_file_is_named(model_folder, tmp_path, name):
    copy = shutil.copytree(model_folder, tmp_path / "copy")
    (copy / name).write_bytes(b"[1]")
    with pytest.raises(InputError, match=f"{name}: is damaged"):
        load_model(copy)
    (copy / name).unlink()
    with pytest.raises(InputError, match=f"{name}: is missing"):
        load_model(copy)


def test_the_problems_of_lines(command, write, tmp_path):
    write("in.jsonl", '{"source": "fine"}\n\n{"source": "miss", "id": 7}\n{"source": "book"}\n')
    status, out, _ = command("translate in.jsonl --problems p.jsonl --strict")
    assert (status, out) == (1, "FINE\n\nMISS\nBOOK\n")
    assert [list(row.values()) for row in rows((tmp_path / "p.jsonl").read_text())] == [
        ["in.jsonl", 3, 7, "miss", "MISS", ["why"], []],
        ["in.jsonl", 4, None, "book", "BOOK", [], [SKIPPED_ROW]],
    ]
    write("in.txt", "book\n")
    assert command("translate in.txt --strict")[0] == 0


PO = """msgid "fine"
msgstr ""

msgctxt "menu"
msgid "miss"
msgid_plural "books"
msgstr[0] ""
msgstr[1] ""

msgid "lose"
msgstr ""

msgid "one"
msgid_plural "two"
msgstr[0] "jedna"
msgstr[1] ""
"""


def test_the_problems_of_a_document_and_its_rows(command, write, tmp_path):
    write("a.po", PO)
    _, out, _ = command("translate a.po --problems p.jsonl --output-format jsonl")
    fine, *others = rows(out)
    missed, lost, left_alone = rows((tmp_path / "p.jsonl").read_text())
    assert (fine["translation"], fine["unmet"], others) == ("FINE", [], [missed, lost])
    assert missed == {
        **{"file": "a.po", "line": 5, "id": "menu|miss", "source": "miss", "translation": "MISS"},
        **{"unmet": ["why"], "skipped": [SKIPPED_ROW]},
        "plural": {"source": "books", "translation": "BOOKS"},
    }
    assert (lost["line"], lost["translation"], lost["untranslated"]) == (10, "", True)
    assert (left_alone["id"], left_alone["translation"]) == ("one", "jedna")


def test_an_xliff_unit_is_one_row_with_its_own_tags(command, write):
    segments = (
        '<segment><source>a <ph id="1"/></source></segment><segment><source>miss</source></segment>'
    )
    write("a.xlf", f'<xliff><file>\n<unit id="u">{segments}</unit></file></xliff>')
    [row] = rows(command("translate a.xlf --output-format jsonl")[1])
    assert (row["line"], row["id"], row["source"]) == (2, "u", 'a <ph id="1"/> miss')


def test_several_glossaries_are_all_read(command, write):
    write("a.csv", "dog,pes"), write("b.csv", "cat,kočka")
    out = command(f"terms {PAIR} --glossary a.csv --glossary b.csv")[1]
    assert sorted(row["source"] for row in rows(out)) == ["cat", "dog"]


def test_a_row_of_terms_lists_skipped_matches_only_if_there_are_any():
    assert request_as_json(Request("a", skipped=(SKIPPED,)))["skipped"] == [SKIPPED_ROW]
    assert "skipped" not in request_as_json(Request("a"))
