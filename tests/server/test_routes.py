"""Our additions to DeepL's API, and what the server refuses."""

import json
import time

import pytest
from processes import wait_until

from lcmt_jax import InputError
from lcmt_jax.server import limits
from lcmt_jax.server.listening import bind

HELMET = "She comes with a new helmet."
PAIR = {"source_lang": "en", "target_lang": "cs"}
TEXT = {"text": [HELMET], "target_lang": "cs"}
BOOK = [{"source": "helmet", "targets": ["kniha"]}]


def test_each_term_has_its_entry_and_its_span_on_both_sides(server):
    source = f"<p>😀 &amp;</p>\n<p class='helmet'>{HELMET}</p><p>He buys a <i>helmet</i>.</p>"
    [result] = server.translate(source, tag_handling="html")
    assert result["text"].startswith("<p>😀 &amp;</p>\n<p class='helmet'>Přichází")
    assert [term["form"] for term in result["terms"]] == ["přilbou", "přilbu"]
    for term, start in zip(result["terms"], ("helmet.</p>", "helmet</i>"), strict=True):
        assert term["source_span"] == [source.index(start), source.index(start) + 6]
        assert result["text"][slice(*term["span"])] == term["form"]
        assert (term["entry"]["targets"], term["entry"]["avoid"]) == (["přilba"], ["helma"])


def test_a_request_may_bring_a_glossary_or_do_without_the_default(server):
    [own] = server.translate(f"\t{HELMET}\n\n", glossary_entries=BOOK)
    assert own["text"] == "\tPřichází s novou knihou.\n\n"
    assert server.translate(HELMET, glossary_entries=[])[0]["terms"] == []
    default = server.request("GET", "/lcmt/glossary/default", params=PAIR).json()["entries"]
    assert server.translate(HELMET, glossary_entries=default) == server.translate(HELMET)


def test_a_form_is_read_as_json_is(server):
    form = {"text": [HELMET, ""], "split_sentences": "0", "outline_detection": "0", "formality": ""}
    answer = server.post("/v2/translate?target_lang=CS", data=form).json()
    assert answer["translations"] == server.translate(HELMET, "")
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = server.post("/v2/translate", data=json.dumps(TEXT), headers=as_curl).json()
    assert answer["translations"] == server.translate(HELMET)


def test_a_text_that_cannot_be_translated_fails_no_other(server):
    texts = ["a" * (limits.SEGMENT_CHARACTERS + 1), "helmet " * 101, HELMET]
    long, crowded, good = server.translate(*texts)
    assert (long["text"], crowded["text"]) == (texts[0], texts[1])
    assert "without a break" in long["unmet"][0] and "101 terms" in crowded["unmet"][0]
    assert good["unmet"] == [] and "přilbou" in good["text"]


def test_check_and_repair(server):
    given = TEXT | {"translation": ["Přichází s novou přilbou."], "glossary_entries": BOOK}
    [checked] = server.post("/lcmt/check", given).json()["translations"]
    assert (checked["unmet"], checked["terms"][0]["span"]) == (["kniha"], None)
    [repaired] = server.post("/lcmt/repair", given).json()["translations"]
    assert (repaired["text"], repaired["changed"]) == ("Přichází s novou knihou.", True)
    assert (repaired["unmet"], repaired["terms"][0]["form"]) == ([], "knihou")


def test_a_glossary_file_is_parsed_and_messages_use_its_name(server):
    def parsed(name, content):
        return server.post(
            "/lcmt/glossary/parse", data=PAIR, files={"file": (name, content)}
        ).json()

    answer = parsed("../kit.tsv", "en\tcs\nhelmet\tpřilba\nforest\t\n")
    assert [(e["source"], e["targets"]) for e in answer["entries"]] == [("helmet", ["přilba"])]
    assert answer["warnings"][0].startswith("kit.tsv:3: skipped")
    assert parsed("kit.tbx", "<tbx>")["message"].startswith("kit.tbx")
    assert "is not a glossary" in parsed("kit.index", "a")["message"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("kit.txt", f"\ufeff{HELMET}\r\n\r\n", "\ufeffPřichází s novou přilbou.\r\n\r\n"),
        ("kit.json", f'{{"a": "{HELMET}"}}', '"a": "Přichází s novou přilbou."'),
        (
            "kit.po",  # The first entry serves as a memory.
            'msgid "Go"\nmsgstr "Jdi"\n\nmsgctxt "b"\nmsgid "Go"\nmsgstr ""\n\n'
            f'msgid "{HELMET}"\nmsgstr ""\n',
            'msgstr "Přichází s novou přilbou."',
        ),
        ("kit.xliff", "<xliff>", None),
    ],
)
def test_a_document_is_handed_out_once_and_only_for_its_key(server, name, content, expected):
    handle = server.post("/v2/document", data=PAIR, files={"file": (name, content)}).json()
    path = f"/v2/document/{handle['document_id']}"
    wait_until(lambda: server.post(path, handle).json()["status"] in ("done", "error"))
    assert server.post(f"{path}/result", {"document_key": "0" * 64}).status_code == 404
    if not expected:
        assert server.post(path, handle).json()["error_message"].startswith(name)
        assert server.post(f"{path}/result", handle).status_code == 400
        return
    assert expected in server.post(f"{path}/result", data=handle).content.decode()
    assert server.post(f"{path}/result", handle).status_code == 404


def test_a_document_takes_its_glossary_as_a_field_or_as_a_larger_file(server):
    def upload(name, size):
        entries = (name, json.dumps(BOOK).ljust(size))
        files = {"file": ("a.txt", HELMET), "glossary_entries": entries}
        return server.post("/v2/document", data=PAIR, files=files)

    for handle in (upload(None, 0).json(), upload("blob", 2**21).json()):
        path = f"/v2/document/{handle['document_id']}/result"
        while (result := server.post(path, handle)).status_code == 503:
            time.sleep(0.05)
        assert result.content.decode() == "Přichází s novou knihou."
    assert "glossary is over 16 MiB" in upload("blob", limits.BODY_BYTES + 1).json()["message"]


def glossary(entries, **more):
    return {"json": {"name": "G", **PAIR, "entries": entries, **more}}


@pytest.mark.parametrize(
    ("path", "options", "status", "message"),
    [
        ("/v2/translate", {"json": TEXT | {"target_lang": "JA"}}, 400, "translates en to cs"),
        ("/v2/translate", {"json": TEXT | {"target_lang": "Czech"}}, 400, "not a language code"),
        ("/v2/translate", {"files": {"text": (None, "a")}}, 400, "not multipart"),
        ("/v2/translate", {"json": TEXT | {"text": []}}, 400, "text: "),
        ("/v2/translate", {"json": TEXT | {"text": ["\ud800"]}}, 400, "not Unicode"),
        ("/v2/translate", {"json": TEXT | {"style_id": "a"}}, 400, "style_id is not supported"),
        ("/v2/translate", {"json": TEXT | {"glossary_ids": ["a", "b"]}}, 400, "one glossary"),
        ("/v2/translate", {"json": TEXT | {"text": ["é" * 66_000]}}, 413, "128 KiB"),
        ("/v2/translate", {"data": "[" * 100_000}, 400, "not valid JSON"),
        ("/v2/translate", {"data": iter([b" " * limits.BODY_BYTES, b" "])}, 413, "16 MiB"),
        ("/lcmt/check", {"json": TEXT | {"translation": ["a", "b"]}}, 400, "one for each"),
        ("/v2/glossaries", glossary("a\tb\nc"), 400, "line 2"),
        ("/v2/glossaries", glossary("a\tb\na\tc"), 400, "repeats 'a'"),
        ("/v2/glossaries", glossary("a\t" + "b" * 201), 400, "over 200 characters"),
        ("/v2/glossaries", glossary('"a,b', entries_format="csv"), 400, "quotes"),
        ("/v2/document", {"data": PAIR, "files": {"file": ("a.pdf", "a")}}, 400, ".docx"),
    ],
)
def test_bad_requests(server, path, options, status, message):
    response = server.post(path, **options)
    assert response.status_code == status and message in response.json()["message"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "localhost.example:1", "Origin": "http://localhost.example:1"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_without_a_key_no_foreign_page_is_served(server, headers, status):
    assert server.request("GET", "/v2/usage", headers=headers).status_code == status


def test_every_route_but_health_needs_the_key(serve):
    server = serve(key="klíč")
    for path, methods in server.request("GET", "/openapi.json").json()["paths"].items():
        for method in methods:
            status = server.request(method, path, headers={"Authorization": "Bearer k"}).status_code
            assert status == (200 if path == "/health" else 403)
    headers = {"Authorization": "DeepL-Auth-Key klíč".encode(), "Host": "mt.example"}
    assert server.request("GET", "/v2/usage", headers=headers).status_code == 200
    assert "://" not in server.request("GET", "/docs").text


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "mt.example"])
def test_another_address_needs_a_key(host, monkeypatch):
    monkeypatch.setattr("socket.socket", lambda *_: pytest.fail("it must not bind"))
    with pytest.raises(InputError, match="set LCMT_API_KEY"):
        bind(host, 0, has_key=False)
