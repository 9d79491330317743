"""Text in any usual encoding comes in, and a file that goes out is whole or absent."""

import io
import json
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipeline.support.charsets import decode, likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines, write_atomically
from data_pipeline.terminology.requests import read_requests

PAIR = ("en", "cs")


def sources(path, input_format=None, encoding=None):
    return [request.source for request in read_requests(path, PAIR, input_format, encoding)]


@given(st.text("ab éř§©®±×÷→…„“€™🎉⚠\ufe0f", min_size=1), st.sampled_from(["cs", "de", "ru"]))
def test_valid_utf_8_is_never_taken_for_a_code_page(text, language):
    assert decode(text.encode(), likely_encodings(["en", language]), "a")[0] == text


def test_one_broken_byte_gets_a_warning_with_the_code_page_and_the_flag(write, caplog):
    path = write("a.txt", "A café.\n".encode() + b"A \xe9.\n")
    sources(path)
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert all(word in record.message for word in ("a.txt", "cp1250", "--input-encoding"))
    with pytest.raises(InputError, match=r"a\.txt:2: is not utf-8 text"):
        sources(path, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1250"])
@pytest.mark.parametrize("newline", ["\r", "\n", "\r\n"])
def test_a_file_longer_than_the_sample_has_the_same_lines(write, newline, encoding):
    lines = ["Žluťoučký kůň" * 9, "", "čč"] * 2500
    assert (
        list(read_lines(write("a", newline.join(lines), encoding), likely_encodings(PAIR))) == lines
    )


def test_standard_input_is_read_as_it_comes(monkeypatch):
    stream = io.BytesIO("A café.\n".encode() * 200_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    requests = read_requests(None, PAIR, None, None)
    assert (next(requests).source, stream.tell() < 500_000) == ("A café.", True)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.json", '{\n  "title": "A book"\n}\n', "JSON"),
        ("a.json", '{"title": "A book"}', "JSON"),
        ("a", '[{"source": "A book"}]', "JSON"),
        ("a.xml", "<a>A book</a>", "XML"),
        ("a.txt", '\ufeff<?xml version="1.0"?>\n<resources/>', "XML"),
        ("a", "<!DOCTYPE html>\n<p>A book</p>", "HTML"),
        ("a", '<?xml version="1.0"?>\n<xliff/>', "XLIFF"),
        ("a", '# Title\nmsgid ""\nmsgstr ""', "PO"),
        ("a.YML", "title: A book", "YAML"),
        ("a.properties", "title=A book", "a file of keys"),
        ("a", "1\n00:00:01,000 --> 00:00:02,000\nA book", "a file of subtitles"),
        ("a.txt", "%PDF-1.7\n", "PDF"),
    ],
)
def test_a_structured_file_is_refused_as_what_it_is_unless_it_is_called_text(
    write, name, content, kind
):
    with pytest.raises(InputError, match=f"{name}: is {kind}.*--input-format"):
        sources(path := write(name, content))
    assert sources(path, "text") == content.removeprefix("\ufeff").splitlines()


@pytest.mark.parametrize(
    ("content", "kind"),
    [(b"PK\x03\x04\xe9", "a ZIP"), (b"\x89PNG\r\n", "an image"), (b"\x7fELF\xe9\0\0", "a binary")],
)
def test_a_binary_file_is_refused_without_a_guess_at_its_encoding(write, caplog, content, kind):
    with pytest.raises(InputError, match=f"is {kind}"):
        sources(write("a", content))
    assert not caplog.records


@pytest.mark.parametrize(
    "text",
    ["<b>Save</b> it", "{name} left", "[{name}] left", '["Hi"] he said', "# Title\n- one", "1\n2"],
)
def test_text_may_begin_like_code(write, text):
    assert sources(write("a.md", text)) == text.splitlines()


def test_tsv_as_a_spreadsheet_saves_it(write, caplog):
    assert sources(write("a.tsv", '"A ""big"" dog"\t"pes"\n"Hi"\tahoj')) == ['A "big" dog', '"Hi"']
    assert not caplog.records
    sources(write("b.tsv", "A dog;pes"))
    assert "b.tsv: has no tab" in caplog.text


def test_json_lines_may_be_named_json(write):
    assert sources(write("a.json", f"{json.dumps({'source': 'A book'})}\n" * 2)) == ["A book"] * 2


def test_a_link_to_a_descriptor_is_appended_to(write, tmp_path):
    log = write("log.txt", "old\n")
    with log.open("ab") as stream:
        (tmp_path / "link").symlink_to(f"/dev/fd/{stream.fileno()}")
        write_atomically(tmp_path / "link", "new\n")
    assert log.read_text() == "old\nnew\n"


def test_sigterm_while_writing_leaves_the_old_files_and_nothing_else(write, tmp_path):
    script = """import pathlib, sys
from data_pipeline.support.files import replacing
with replacing(pathlib.Path("a")) as a, replacing(pathlib.Path("b")):
    a.write(b"new")
    print(flush=True)
    sys.stdin.read()"""
    old, pipes = write("a", "old"), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        assert len(list(tmp_path.glob(".partial-*"))) == 2
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


def test_a_truncated_compiled_program_is_replaced_quietly(tmp_path):
    script = """import pathlib, sys, zlib, jax
from lcmt_jax.commands.runtime import set_up_jax
set_up_jax(1)
def double(x): return 2 * x
jax.jit(double)(1.0)
[entry] = pathlib.Path(sys.argv[1]).glob("jit_double-*")
entry.write_bytes(entry.read_bytes()[:50])
jax.clear_caches()
print(jax.jit(double)(1.0), bool(zlib.decompress(entry.read_bytes())))"""
    cache = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    command = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(
        command, env=os.environ | cache, capture_output=True, text=True, check=True
    )
    assert (done.stdout, "compilation cache" in done.stderr) == ("2.0 True\n", False)
