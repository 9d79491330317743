"""`lcmt repair`: in each format, the file changes by one word and a mark for review."""

import json

import pytest

from lcmt_jax import Translator

SOURCE, OTHER = "She comes with a new cap.", "They see a doctor."
XLIFF = """<xliff version='1.2'><file><body>
<trans-unit id='1'><source>They see a doctor.</source>
 <target state='final'>Vidí doktora.</target></trans-unit>
<trans-unit id='2'><source>She comes with a new <g id='1'>cap</g>.</source>
 <target state="final">P&#x159;ichází s novou <g id='1'>čepicí</g>.</target></trans-unit>
</body></file></xliff>"""
# Each file, and the mark for review as a change of its text.
FILES = {
    "a.xlf": (
        XLIFF,
        'state="final"',
        'state="needs-review-translation" state-qualifier="mt-suggestion"',
    ),
    "b.xlf": (
        '<xliff version="2.0" srcLang="en" trgLang="cs"><file><unit id="1"><segment state="final">'
        f"<source>{SOURCE}</source><target><![CDATA[Přichází s novou čepicí.]]></target>"
        "</segment></unit></file></xliff>",
        *('state="final"', 'state="translated" subState="lcmt:needs-review"'),
    ),
    "a.po": (
        f'msgid "{OTHER}"\r\nmsgstr "Vidí doktora."\r\n\r\n'
        f'#: a.c\r\nmsgid "{SOURCE}"\r\nmsgstr ""\r\n"Přichází s novou "\r\n"čepicí."\r\n',
        *("#: a.c\r\n", "#: a.c\r\n#, fuzzy\r\n"),
    ),
    "a.tmx": (
        f'<tmx><body><tu><tuv xml:lang="en"><seg>{SOURCE}</seg></tuv>'
        '<tuv xml:lang="cs"><seg>Přichází s novou čepicí.</seg></tuv></tu></body></tmx>',
        *('"cs">', '"cs"><prop type="x-lcmt-state">needs-review</prop>'),
    ),
}
KEY_VALUE = {
    "json": ('{{"only": "{}",\n"a" :"{}"}}', '{\n"a" :"P\\u0159ichází s novou čepicí."}'),
    "properties": ("only={}\na={}\n", "# note\na : Přichází \\\n   s novou čepicí.\n"),
    "xml": (
        '<resources><string name="only">{}</string><string name="a">{}</string></resources>',
        '<resources>\n<string name="a">"Přichází s novou čepicí."</string></resources>',
    ),
}


@pytest.fixture
def repair(lcmt, write, translator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Translator, "load", lambda *_, **__: translator)
    write("g.csv", "en,cs\ncap,přilba\n")
    return lambda line: lcmt("repair", "--glossary=g.csv", *line.split())


@pytest.mark.parametrize("name", FILES)
def test_a_file_changes_by_the_term_and_a_mark(repair, write, name):
    text, unmarked, marked = FILES[name]
    path = write(name, text)
    assert repair(f"{name} --output {name} --strict")[:2] == (0, "")
    wanted = text.replace("čepicí", "přilbou").replace(unmarked, marked)
    assert path.read_bytes().decode() == wanted
    assert repair(name)[:2] == (0, wanted)


@pytest.mark.parametrize("ending", KEY_VALUE)
def test_a_key_value_file_gains_no_key(repair, write, ending):
    source, text = KEY_VALUE[ending]
    write(f"en.{ending}", source.format(OTHER, SOURCE)), write(f"cs.{ending}", text)
    assert repair(f"en.{ending} cs.{ending}")[:2] == (0, text.replace("čepicí", "přilbou"))
    assert repair(f"cs.{ending} --source-file en.{ending} --dry-run")[1].startswith(
        f"cs.{ending}:2:"
    )


def test_a_dry_run_shows_word_diffs_and_writes_nothing(repair, write):
    path = write("a.xlf", XLIFF)
    status, out, err = repair("a.xlf --output a.xlf --dry-run")
    assert out.endswith(": Přichází s novou <g id='1'>[-čepicí-]{+přilbou+}</g>.\n")
    assert (status, out.count("\n"), path.read_text("utf-8")) == (0, 1, XLIFF)
    assert "2 checked, 1 would be changed, 0 with a fault" in err


def test_an_access_key_stays_on_its_letter(repair, write):
    write("a.po", 'msgid "She comes with a new _cap"\nmsgstr "Přichází s novou če_picí"\n')
    assert 'msgstr "Přichází s novou _přilbou"' in repair("a.po")[1]


@pytest.mark.parametrize(
    ("attribute", "reason"),
    [("mq:locked='locked'", "the unit is locked"), ("maxwidth='24' size-unit='char'", "maxwidth")],
)
def test_a_unit_that_cannot_change_is_left_and_named(repair, write, attribute, reason):
    text = XLIFF.replace("id='2'", f"id='2' xmlns:mq='MQXliff' {attribute}")
    write("a.xlf", text)
    status, out, err = repair("a.xlf")
    assert (status, out, reason in err) == (0, text, True), err
    assert "missing term: cap → přilba; left, as" in err
    assert repair("a.xlf --strict")[0] == 1


def test_json_lines_get_a_row_each_which_check_reads(repair, lcmt, write):
    rows = [
        {"id": 7, "source": "She has a key.", "translation": "Má klíč.", "terms": ["klíč"]},
        {"source": SOURCE, "translation": "Přichází s novou čepicí."},
    ]
    write("a.jsonl", "\n".join(map(json.dumps, rows)))
    status, out, _ = repair("a.jsonl")
    kept, changed = map(json.loads, out.splitlines())
    assert (status, kept["id"], "needs_review" in kept, changed["needs_review"]) == (
        0,
        7,
        False,
        True,
    )
    assert changed["terms"] == [{"target": "přilba", "form": "přilbou", "span": [17, 24]}]
    assert repair("a.jsonl --output-format text")[1] == "Má klíč.\nPřichází s novou přilbou.\n"
    pair = ("--source-lang=en", "--target-lang=cs")
    assert lcmt("check", *pair, "--glossary=g.csv", write("b.jsonl", out))[:2] == (0, "")


def test_the_api_keeps_the_fields_of_json_lines(translator, write, tmp_path):
    terms = [{"source": "cap", "target": "přilba"}]
    row = {"source": SOURCE, "translation": "Přichází s novou čepicí.", "terms": terms}
    result = translator.repair_document(write("a.jsonl", json.dumps(row)), tmp_path / "b.jsonl")
    wanted = row | {"translation": "Přichází s novou přilbou.", "needs_review": True}
    assert json.loads((tmp_path / "b.jsonl").read_bytes()) == wanted
    assert [unit.changed for unit in result.units] == [True]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("none.po", "none.po: cannot be read"),
        (".", "is a folder"),
        ("cs.json", "has only one language"),
        ("a.po bad.xlf", "has both languages"),
        ("bad.xlf --output a.po", "bad.xlf:1"),
        ("bad.jsonl --output a.po", 'bad.jsonl:1: has no "translation"'),
        ("odd.jsonl --output a.po", "odd.jsonl:1: is not valid JSON"),
        ("bad.jsonl --output bad.jsonl", "would be overwritten"),
        ("a.po --output a.po --output-format jsonl", "would be overwritten"),
        ("en.json cs.json --output en.json", "would be overwritten"),
        ("a.po --output g.csv", "would be overwritten"),
    ],
)
def test_bad_input_is_an_error_and_changes_nothing(repair, write, tmp_path, line, message):
    write("a.po", FILES["a.po"][0]), write("bad.xlf", "<xliff><a></xliff>")
    write("en.json", '{"a": "A cap"}'), write("cs.json", '{"a": "Čepice"}')
    write("bad.jsonl", '{"source": "a"}')
    write("odd.jsonl", '{"source": "a", "translation": "\\ud800"}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = repair(line)
    assert (status, out, message in err) == (2, "", True), err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
