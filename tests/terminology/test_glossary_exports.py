"""Other tools' exports, and bans without a source: what is read, and what is warned about."""

import pytest

from data_pipeline.morphology.german.compounds import within_words
from data_pipeline.terminology.glossary.loading import Glossary


@pytest.fixture
def load(write):
    def load(*texts):
        paths = [write(f"{index}.txt", text) for index, text in enumerate(texts)]
        glossary = Glossary.load(paths, "en", "de")
        return {e.source: (e.targets, e.avoid) for e in glossary.entries}, list(glossary.avoid)

    return load


def test_an_empty_text_has_no_compounds():
    assert list(within_words("Rechnung", ["Rechnung"], [])) == []


def test_a_later_ban_removes_earlier_targets(load, caplog):
    earlier = "invoice,Rechnung\nbill,Beleg;offene Rechnung\nbilling,Abrechnung\n"
    entries, bans = load(earlier, "en,de,status\n,Rechnung,forbidden\n")
    assert entries == {"bill": (["Beleg"], []), "billing": (["Abrechnung"], [])}
    assert bans == ["Rechnung"]
    assert "1.txt: overrides an earlier glossary for 'invoice', 'bill'" in caplog.text


def test_a_later_term_overrides_a_ban_with_a_warning(load, caplog):
    assert load("en,de,status\n,Handy,forbidden\n", "phone,Handy\n")[0]["phone"] == (["Handy"], [])
    assert "overrides an earlier glossary for 'phone'" in caplog.text


@pytest.mark.parametrize("heading", ["CID", "Concept ID", "ID"])
def test_rows_with_one_id_are_one_concept(load, caplog, heading):
    entries, bans = load(
        f"{heading},en,status,forbidden,preferred,de,status,forbidden,preferred\n"
        "1,invoice,Approved,false,false,Rechnung,Approved,true,false\n"
        "1,,,,,Beleg,Approved,false,true\n"
        "2,,,,,Handy,Approved,true,false\n"
        "1,,,,,Faktura,Approved,true,false\n"
        "1,bill,Approved,false,false,,,,\n"
    )
    assert entries == dict.fromkeys(["invoice", "bill"], (["Beleg"], ["Rechnung", "Faktura"]))
    assert (bans, caplog.text) == (["Handy"], "")


def tbx(*entries):
    def section(language, term):
        note = '<termNote type="status">deprecated</termNote>' * term.endswith("!")
        group = f"<tig><term>{term.strip('!')}</term>{note}</tig>"
        return f'<langSet xml:lang="{language}">{group}</langSet>'

    bodies = ("".join(section(*item) for item in entry.items()) for entry in entries)
    return f"<martif>{''.join(f'<termEntry>{body}</termEntry>' for body in bodies)}</martif>"


@pytest.mark.parametrize(
    "text",
    [
        tbx({"en": "dog", "de": "Hund"}, {"fr": "compte", "de": "Konto!"}, {"de": "Handy!"}),
        "No,en,fr,de,status\n1,dog,,Hund\n2,,compte,Konto,deprecated\n3,,,Handy,deprecated\n",
    ],
    ids=["tbx", "table"],
)
def test_a_third_languages_ban_is_not_global(load, caplog, text):
    assert load(text) == ({"dog": (["Hund"], [])}, ["Handy"])
    assert "its ban has a term in another language" in caplog.text


def test_wildcards_are_left_out_only_in_memoqs_export(load, caplog):
    entries, _ = load("English,Term_Info,German,Term_Info\nprint*,Custom,druck|en,Custom\n")
    assert entries == {"print": (["drucken"], [])}
    assert "0.txt:2: the wildcards * and | are left out" in caplog.text
    assert list(load("en,de\nA*,A*\nprint*,drucken\n")[0]) == ["A*", "print*"]
    assert "0.txt:3: a * or | is read as part of the term" in caplog.text


def test_a_dropped_ban_is_named_as_one(load, caplog):
    load("term;translatable;forbidden;de\ninvoice;yes;no;Beleg\nwhitelist;yes;yes;\n")
    assert "0.txt:3: skipped, as its ban has no translation" in caplog.text
