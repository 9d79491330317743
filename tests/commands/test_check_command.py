"""`lcmt check`: the faults that it finds in each format, and what it leaves in peace."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from data_pipeline.localisation import markup
from data_pipeline.localisation.file_formats.translated_files import open_translated
from lcmt_jax import Checker

PAIR = ("--source-lang=en", "--target-lang=cs")
GLOSSARY = "en,cs,status\nhelmet,přilba,\ndog,pes,\n,čepice,forbidden\n"
SOURCES, TEXTS = ("A dog", "Wear a helmet"), ("Se psem", "Noste helmu")


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    glossary = tmp_path_factory.mktemp("check") / "g.csv"
    glossary.write_text(GLOSSARY, "utf-8")
    return Checker("en", "cs", glossary=glossary)


@pytest.fixture
def check(lcmt, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("g.csv", GLOSSARY)
    return lambda line: lcmt("check", *PAIR, "--glossary=g.csv", *line.split())


def two_units(template, start="", end="", texts=TEXTS, joint="\n"):
    units = (
        template.format(n=n, s=s, t=t) for n, (s, t) in enumerate(zip(SOURCES, texts, strict=True))
    )
    return f"{start}\n{joint.join(units)}\n{end}"


# In each file, the second unit is on line 3.
BILINGUAL = {
    "a.xlf": two_units(
        '<trans-unit id="{n}"><source>{s}</source><target>{t}</target></trans-unit>',
        *("<xliff><file><body>", "</body></file></xliff>"),
    ),
    "b.XLIFF": two_units(
        '<unit id="{n}"><segment><source>{s}</source><target>{t}</target></segment></unit>',
        *('<xliff version="2.0" srcLang="en" trgLang="cs"><file>', "</file></xliff>"),
    ),
    "a.tmx": two_units(
        '<tu><tuv xml:lang="en"><seg>{s}</seg></tuv><tuv lang="CS-cz"><seg>{t}</seg></tuv></tu>',
        *("<tmx><body>", "</body></tmx>"),
    ),
    "a.po": two_units('msgid "{s}"\nmsgstr "{t}"').lstrip(),
    "a.jsonl": two_units('{{"source": "{s}", "translation": "{t}"}}'),
}
KEY_VALUE = {
    "json": ('"k{n}": "{t}"', "{", "}", ",\n"),
    "xml": ('<string name="k{n}">{t}</string>', "<resources>", "</resources>", "\n"),
    "properties": ("k{n}={t}", "# Messages", "", "\n"),
}


def files_of(write, name):
    """The arguments that name the file, after its source if it needs one."""
    if name in BILINGUAL:
        return [write(name, BILINGUAL[name])]
    template, start, end, joint = KEY_VALUE[name]
    sides = {"en": SOURCES, "cs": TEXTS}
    return [
        write(f"{k}.{name}", two_units(template, start, end, v, joint)) for k, v in sides.items()
    ]


@pytest.mark.parametrize("name", [*BILINGUAL, *KEY_VALUE])
def test_a_fault_is_named_by_its_file_and_line(check, write, name):
    names = [path.name for path in files_of(write, name)]
    status, out, err = check(" ".join(names))
    assert (status, out) == (1, f"{names[-1]}:3: missing term: helmet → přilba\n")
    assert "helmet → přilba: missing in 1 of 1" in err and "2 checked, 1 with a fault" in err


@pytest.mark.parametrize("name", [*BILINGUAL, *KEY_VALUE])
def test_a_changed_target_can_be_written_back(checker, write, name):
    *source, path = files_of(write, name)
    document = open_translated(path, ("en", "cs"), *source)
    [faulty] = [unit for unit in checker.check_document(document) if unit.missing]
    path.write_bytes(document.edited(faulty.target.as_empty.edits(['"Přilbu" & <'])))
    units = list(checker.check_file(path, *source))
    assert [(unit.target.texts[0], unit.unmet) for unit in units] == [
        ("Se psem", []),
        ('"Přilbu" & <', []),
    ]
    is_marked = not units[1].target.is_approved or "needs_review" in path.read_text("utf-8")
    assert (units[0].target.is_approved, is_marked) == (True, name in BILINGUAL)


PLURAL = "{n, plural, one {# helmet} other {# helmets}}"


@pytest.mark.parametrize(
    ("source", "text", "unmet"),
    [
        ("Two <b>hel</b>mets", "Dvě <b>přil</b>by", []),
        ("A helmet and a helmet", "Přilba a helma", ["přilba"]),
        ("A hat", "S čepicí", ["avoid: čepice"]),
        ("See helmet.txt", "Viz helmet.txt", []),
        ("A dog", " ", ["pes", "empty"]),
        ("%s of %d", "%d z %s", ["out of place: %s", "out of place: %d"]),
        ("%s of %d", "%2$d z %1$s", []),
        ("Open {name}", "Otevřít {jméno}", ["lost: {name}", "added: {jméno}"]),
        (
            "<b>Open</b> it",
            "<i>Otevřít</i>",
            ["lost: <b>", "lost: </b>", "added: <i>", "added: </i>"],
        ),
        ("1,000.5 m and 25 s", "1 000,5 m a 52 s", ["lost: 25"]),
        ("Use add <file> now", "Použijte add <soubor> hned", []),
        ("Use add <file> now", "Použijte add hned", ["lost: <file>"]),
        ("Join FILE1 and FILE2", "Spojí SOUBOR1 a SOUBOR2", []),
        ("Join FILE1 and FILE2", "Spojí SOUBOR1", ["lost: FILE1", "lost: FILE2"]),
        ("%b %e, %H:%M", "%e. %b, %H:%M", []),
        (PLURAL, "{n, plural, =0 {Bez přilby} one {Přilba} few {# přilby} other {# přileb}}", []),
        (PLURAL, "{n, plural, one {# přilba} few {# helmy} other {# přileb}}", ["přilba"]),
        (PLURAL, "{n, plural, one {# přilba} other {přileb}}", ["lost: #"]),
    ],
)
def test_what_is_a_fault(checker, source, text, unmet):
    assert checker.check(source, text).unmet == unmet


@pytest.mark.slow
@pytest.mark.parametrize(
    ("term", "text", "is_met"),
    [
        ("Branch", "Zwei Remote-Branches", True),
        ("Branch", "Siehe create a branch", True),
        ("Repository", "Außerhalb des Git-Repositories", True),
        ("Datei", "Am Dateiende", True),
        ("Datei", "Alle DATEIen", True),
        ("Arbeit", "Der Arbeitende", False),
        ("Enddatum", "Wegen des Enddatums", True),
        ("Speicher", "Der Speicherbucket", True),
        ("Zeile", "Die Fußzeile", True),
        ("Aktion", "Die Transaktion", False),
        ("Map", "Das Mapping", False),
        ("Rolle", "Des Rolles", False),
    ],
)
def test_german_forms_that_the_lexicon_lacks(term, text, is_met):
    assert Checker("en", "de").check("See create a branch", text, [term]).unmet == [term] * (
        not is_met
    )


def test_a_broken_or_huge_unit_is_a_fault_and_no_error(checker):
    assert "not well-formed" in checker.check(PLURAL, "{n, plural, one {a}").unmet[0]
    assert "over the limit of 100" in checker.check("dog " * 101, "pes").unmet[0]
    assert "characters long" in checker.check("a" * 100_001, "a").unmet[0]


def test_access_keys_plurals_and_line_breaks_hide_no_term(checker, write):
    path = write(
        "a.po",
        'msgid ""\nmsgstr "Plural-Forms: nplurals=3; plural=n==1?0:n>=2&&n<=4?1:2;\\n"\n\n'
        'msgid "New _helmet"\nmsgstr "Nová při_lba"\n\n'
        '#, c-format\nmsgid "One helmet"\nmsgid_plural "%d helmets"\n'
        'msgstr[0] "%d přilba"\nmsgstr[1] "%d přilby"\nmsgstr[2] "%d helem"\n\n'
        'msgid "A\\ndog"\nmsgstr "Se\\npsem"\n\nmsgid "helmet"\nmsgstr ""\n',
    )
    label, plural, wrapped = checker.check_file(path)
    assert label.as_json()["terms"] == [{"target": "přilba", "form": "při_lba", "span": [5, 12]}]
    assert [result.unmet for _, result in plural.texts] == [[], [], ["přilba"]]
    assert (label.unmet, wrapped.unmet) == ([], [])


def test_inline_elements_are_compared_by_id_and_shown_as_they_are(checker, write):
    source = '<source><g id="1">A dog</g><x id="2"/> <mrk mtype="term">runs</mrk></source>'
    targets = (
        '<x id="2" ctype="lb"/>Běží <g id="1"><mrk mtype="x-comment">pes</mrk></g>',
        'Běží <g id="1">pes</g>',
    )
    units = (f'<trans-unit id="1">{source}<target>{t}</target></trans-unit>' for t in targets)
    fine, lost = checker.check_file(write("a.xlf", f"<xliff><file>{''.join(units)}</file></xliff>"))
    assert (fine.unmet, lost.unmet) == ([], ['lost: <x id="2"/>'])
    row = fine.as_json()
    assert row["translation"][slice(*row["terms"][0]["span"])] == "pes"


def test_json_lines_bring_their_own_terms_and_get_a_row_each(lcmt, write, tmp_path):
    rows = [
        {"id": 7, "source": "A cat", "translation": "S kočkou", "terms": ["kočka"]},
        {"source": "A cat", "translation": "Kocour 2", "terms": ["kočka"], "avoid": ["kocour"]},
    ]
    path, output = write("a.jsonl", "\n".join(map(json.dumps, rows))), tmp_path / "out.jsonl"
    assert lcmt("check", *PAIR, path, "--output", output)[:2] == (1, "")
    first, second = map(json.loads, output.read_text("utf-8").splitlines())
    assert (first["id"], first["unmet"], first["terms"][0]["form"]) == (7, [], "kočkou")
    assert (second["line"], second["unmet"]) == (2, ["kočka", "avoid: kocour"])


def test_folders_a_shared_source_and_only_terms(check, write):
    files_of(write, "json")
    write("po/sub/a.po", 'msgid "25 dogs"\nmsgstr "psi"\n'), write("po/notes.txt", "a")
    assert check("po")[:2] == (1, "po/sub/a.po:1: lost: 25\n")
    assert check("po --only terms")[:2] == (0, "")
    assert check("--source-file en.json cs.json en.json")[1].startswith("cs.json:3: missing")


def test_it_warns_if_it_passes_for_want_of_anything_to_check(check, write):
    files_of(write, "json"), write("other.json", '{"x": "y"}'), write("empty.po", "")
    for line, warning in {
        "cs.json en.json": "has a term of the glossary; name the source file first",
        "en.json other.json": "other.json: has no translation of a key in en.json",
        "empty.po": "empty.po: has no translation to check",
    }.items():
        status, _, err = check(line)
        assert (status, warning in err) == (0, True), err
    assert "warning" not in check("en.json cs.json")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cs.json", "cs.json: has only one language"),
        ("cs.json a.po", "cs.json: has only one language, and a.po is not in its format"),
        ("en.json a.properties", "en.json: is not in the format of a.properties"),
        ("a.md", "a.md: is not in a format that holds translations"),
        ("bad.jsonl", 'bad.jsonl:1: has no "translation"'),
        ("fr.xlf", "fr.xlf: is from en to fr"),
        ("none.po", "none.po: cannot be read"),
        ("a.po --output a.po", "would be overwritten"),
        (". --output a.po", "would be overwritten"),
        ("a.po bad.jsonl --output old.txt", "bad.jsonl:1"),
    ],
)
def test_bad_input_is_an_error_and_changes_nothing(check, write, line, message):
    files_of(write, "json"), write("a.properties", "a=b"), write("a.md", "a")
    write("bad.jsonl", '{"source": "a"}')
    languages = '<file source-language="en" target-language="fr">'
    write("fr.xlf", BILINGUAL["a.xlf"].replace("<file>", languages))
    kept = [write(name, BILINGUAL["a.po"]) for name in ("a.po", "old.txt")]
    status, _, err = check(line)
    assert (status, message in err) == (2, True), err
    assert {path.read_text("utf-8") for path in kept} == {BILINGUAL["a.po"]}


def test_the_hook_runs_without_jax(write):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    path = write("a.po", 'msgid "%s runs"\nmsgstr "běží"\n')
    words = [*shlex.split(hook["entry"])[1:], *PAIR, str(path)]
    program = (
        "import sys; from lcmt_jax.commands.cli import main; "
        f"print(main({words}), 'jax' in sys.modules, 'tensorflow' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout == f"{path}:1: lost: %s\n1 False False\n"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"ab1A .,:;!?()'\"-–", "txt", "www", "--", "%s"]), max_size=8))
def test_the_quick_look_for_code_misses_none(parts):
    text = "".join(parts)
    has_code = markup.PLACEHOLDER.search(text) or markup.LITERAL.search(text)
    assert bool(markup.protected_spans(text)) == bool(has_code)
