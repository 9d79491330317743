"""Reading what termbases say about their entries, as the common tools write it."""

import json

import pytest

from lcmt_jax import Glossary, InputError

LANGUAGES = ("--source-lang=en", "--target-lang=cs")


def read(path):
    glossary = Glossary.load(path, "en", "cs")
    return {entry.source: entry for entry in glossary.entries}, list(glossary.avoid)


def targets(path):
    return {source: entry.targets for source, entry in read(path)[0].items()}


def note(kind, text, tag="termNote"):
    return f'<{tag} type="{kind}">{text}</{tag}>'


def tig(term, *notes):
    return f"<tig><term>{term}</term>{''.join(notes)}</tig>"


def entry(notes="", **sections):
    sets = (f'<langSet xml:lang="{tag}">{tigs}</langSet>' for tag, tigs in sections.items())
    return f"<termEntry>{notes}{''.join(sets)}</termEntry>"


def tbx(*entries):
    return f"<martif><text><body>{''.join(entries)}</body></text></martif>"


DEEPL = "helmet,přilba,EN,CS\nhelmet,Helm,EN,DE\npřilba,helmet,CS,EN\n"


@pytest.mark.parametrize(
    "text",
    [
        DEEPL,
        "helmet,přilba,EN,CS\n",
        "helmet\tHelm\ten\tde\nhelmet\tpřilba\ten-us\tcs\n",
        "Source,Target,Source language,Target language\n" + DEEPL,
        "source_lang,target_lang,source,target\nen,cs,helmet,přilba\nen,de,helmet,Helm\n",
        "id,note,en,cs\n1,hard,helmet,přilba\n",
    ],
)
def test_rows_that_name_their_languages(write, text):
    assert targets(write("g.csv", text)) == {"helmet": ["přilba"]}


def test_a_row_whose_languages_are_unclear(write, caplog):
    assert targets(write("g.csv", DEEPL + "helmet,casque,EN,F.R.\n")) == {"helmet": ["přilba"]}
    assert "g.csv:4: skipped" in caplog.text


def test_rows_of_other_languages_only(write):
    with pytest.raises(InputError, match="its languages are cs to en, en to de"):
        read(write("g.csv", DEEPL.partition("\n")[2]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "Blue Foundry,,read-only\n"),
        ("g.csv", "Blue Foundry,,do not translate\n"),
        ("g.csv", "Blue Foundry,Blue Foundry,DNT\n"),
        ("g.csv", 'source,target,flags\nBlue Foundry,,"terminology, read-only"\n'),
        ("g.csv", "en,cs,Translatable\nBlue Foundry,,no\n"),
        ("g.csv", "en,cs,Note\nBlue Foundry,,Do not translate\n"),
        ("g.csv", "Term,Do not translate\nBlue Foundry,x\n"),
        ("g.jsonl", '{"source": "Blue Foundry", "translate": false}'),
        ("g.tbx", tbx(entry(note("Translation needed", "No", "descrip"), en=tig("Blue Foundry")))),
        ("g.tbx", tbx(entry(en=tig("Blue Foundry", note("translationNote", "no"))))),
        (
            "g.tbx",
            tbx(entry(en=tig("Blue Foundry"), cs=tig(""))).replace(
                "<termEntry>", '<termEntry weblate-flags="terminology, read-only">'
            ),
        ),
    ],
)
def test_do_not_translate(write, name, text):
    [only] = read(write(name, text))[0].values()
    assert (only.source, only.targets, only.inflect) == ("Blue Foundry", ["Blue Foundry"], False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", ",helma,forbidden\n"),
        ("g.csv", "en,cs,avoid,note\n,,helma\n"),
        ("g.csv", "cs,status\nhelma,deprecated\n"),
        ("g.jsonl", '{"avoid": ["helma"]}'),
        ("g.tbx", tbx(entry(cs=tig("helma", note("forbidden", "true"))))),
    ],
)
def test_a_ban_without_a_source(write, name, text):
    assert read(write(name, text)) == ({}, ["helma"])


PHRASE = tbx(
    entry(
        en=tig("helmet", note("partOfSpeech", "NOUN"), note("caseSensitive", "true")),
        cs=tig("přílba", note("forbidden", "false"), note("preferred", "false"))
        + tig("přilba", note("forbidden", "false"), note("preferred", "true"))
        + tig("helma", note("forbidden", "true"), note("status", "Approved")),
    )
)
MEMOQ = (
    "Entry_ID,English_United_States,Term_Info,POS,Czech,Term_Info,Czech,Term_Info,Czech,Term_Info\n"
    "0,helmet,CaseSense;HalfPrefix,noun,přilba,preferred,přílba,CasePermissive,helma,NonTerm\n"
)
CROWDIN = (
    "Term [en],Part of Speech [en],Status [en],Case sensitive,Term [cs],Status [cs]\n"
    "helmet,noun,obsolete,true,přilba,preferred\nhelmet,n.,,,přílba,\nhelmet,Noun,,,helma,obsolete"
)


@pytest.mark.parametrize(
    ("name", "text"), [("g.tbx", PHRASE), ("g.csv", MEMOQ), ("g.csv", CROWDIN)]
)
def test_the_fields_of_common_tools(write, caplog, name, text):
    [only] = read(write(name, text))[0].values()
    assert (only.targets, only.preferred, only.avoid) == (
        ["přilba", "přílba"],
        ["přilba"],
        ["helma"],
    )
    assert (only.parts_of_speech["přilba"], only.case_sensitive) == (("noun",), True)
    assert not caplog.text


def test_two_terms_in_one_group_stay_apart(write):
    text = tbx(entry(en=tig("helmet"), cs=tig("přilba", "<term>helma</term>")))
    assert targets(write("g.tbx", text)) == {"helmet": ["přilba", "helma"]}


def test_what_is_not_understood_is_reported(write, caplog):
    read(write("g.csv", "en,cs,POS,Case sensitive\n# old,starý\ndog,pes,animal,maybe\n"))
    assert "g.csv:2: starts with #" in caplog.text
    assert "g.csv:3: has a part of speech that is not known" in caplog.text
    assert "g.csv:3: 'maybe' is ignored" in caplog.text


def test_every_property_survives_json_lines(write, lcmt):
    rows = "book,rezervovat,verb\nbook,kniha,noun,preferred\nbook,bichle,noun,forbidden\n"
    rows += "Space,Prostor,case-sensitive\nFirefox,,read-only\n,helma,forbidden\n"
    table = write("g.csv", rows)
    out = lcmt("terms", "--glossary", table, *LANGUAGES)[1]
    assert json.loads(out.splitlines()[0])["part_of_speech"]["rezervovat"] == ["verb"]
    assert read(write("g.jsonl", out)) == read(table)


@pytest.mark.parametrize(
    ("earlier", "later", "expected", "is_conflict"),
    [
        ("dog,pes", "cat,kočka", {"dog": (["pes"], []), "cat": (["kočka"], [])}, False),
        ("dog,pes", "dog,pes", {"dog": (["pes"], [])}, False),
        ("dog,pes", "dog,hafan", {"dog": (["hafan"], [])}, True),
        ("Dog,Pes", "dog,hafan", {"dog": (["hafan"], [])}, True),
        ("dog,pes", "dog,čokl,forbidden", {"dog": (["pes"], ["čokl"])}, False),
        ("dog,pes", "dog,pes,forbidden", {"dog": ([], ["pes"])}, True),
        ("dog,pes,forbidden", "dog,pes", {"dog": (["pes"], [])}, True),
        ("book,kniha,noun", "book,zamluvit,verb", {"book": (["zamluvit", "kniha"], [])}, False),
        ("Word,Word", "word,slovo", {"Word": (["Word"], []), "word": (["slovo"], [])}, False),
    ],
)
def test_the_later_glossary_wins(write, caplog, earlier, later, expected, is_conflict):
    entries, _ = read([write("a.csv", earlier), write("b.csv", later)])
    assert {source: (e.targets, e.avoid) for source, e in entries.items()} == expected
    assert ("b.csv: overrides an earlier glossary" in caplog.text) == is_conflict


def test_the_flag_may_be_repeated(write, lcmt):
    first, second = write("a.csv", "dog,pes\ncat,kočka\n"), write("b.csv", "dog,hafan\n")
    _, out, error = lcmt("terms", "--glossary", first, "--glossary", second, *LANGUAGES)
    assert [json.loads(line)["target"] for line in out.splitlines()] == [["kočka"], ["hafan"]]
    assert "'dog'" in error
