"""What must come through a translation, and the check for it. The outputs are written by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipeline.corpora.translation_memory import TranslationMemory
from data_pipeline.localisation.access_keys import take_access_key
from data_pipeline.localisation.degeneration import degenerations
from data_pipeline.localisation.lost_items import lost_items
from data_pipeline.localisation.numbers import with_numbers_as_typed
from data_pipeline.localisation.placeholders import Masked
from data_pipeline.localisation.protection import masked_with_terms
from data_pipeline.morphology.language_rules import rules_for
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.terminology.glossary.matching import Matcher
from lcmt_jax import Glossary, InputError, Request

ITEMS = [
    *("helmet@example.org", "www.helmet.com", "helmet.cz/a?b=%s", "file.txt", "FILE.TXT", "*.book"),
    *("/etc/file", "~/file", "src/file.py", "C:\\file\\book", "`a helmet`", "--helmet", "@tenant"),
    *("% d", "%d%%", "{share}%", "{n:>{width}}", "%arg", "%tenant", "%1$d:%2$02d", ":tenant"),
    *("^[%lld helmet](inflect: true)", "$t(book)", "helmet_size"),
    *("<%= tenant %>", "%2$,.2f", "%<s"),
]


@pytest.fixture
def protect(write, czech, phrases):
    rows = "helmet,přilba\nfile,soubor\nbook,kniha\ntenant,nájemník\ncar,BMW X1\nfile.js,soubor.js"
    glossary = Glossary.load(write("g.csv", rows), "en", "cs")
    matcher = Matcher(glossary, Simplemma("en"), czech, phrases)
    return lambda source: masked_with_terms(Request(source, format_flags=("c-format",)), matcher)


@pytest.mark.parametrize("item", ITEMS)
def test_an_item_is_masked_whole_and_holds_no_term(protect, item):
    request, masked = protect(f"Send the helmet to {item}.")
    assert (request.source, request.targets) == ("Send the helmet to X1.", ["přilba"])
    assert masked.restore("Na X1 pošlete přilbu.") == (f"Na {item} pošlete přilbu.", [])


@pytest.mark.parametrize(
    "prose",
    [
        "Prices are 5% down, e.g. in the U.S. at 5 p.m. and/or 24/7.",
        "Note: it ends.Then 1.5kg -- or so -- remain.",
        "# of tenants",
        "-5 degrees",
    ],
)
def test_prose_is_not_masked(prose):
    assert Masked.of(prose).text == prose


def test_terms_and_stand_ins_do_not_collide(protect):
    request, masked = protect("The car of %s needs file.js.")
    assert request.source == "The car of Y1 needs file.js."
    assert masked.restore("BMW X1 od Y1 chce soubor.js.").text == "BMW X1 od %s chce soubor.js."
    assert protect("A car.")[1].restore("BMW X1.").text == "BMW X1."


@pytest.mark.parametrize(
    ("source", "seen", "output", "expected"),
    [
        ("  - A cat.", "A cat.", "Kočka.", "  - Kočka."),
        ("## 1. A cat", "A cat", "Kočka", "## 1. Kočka"),
        ("Delete <x/>", "Delete X1", "X1 löschen", "<x/> löschen"),
        ("⚠️A cat 🎉.", "A cat.", "Kočka.", "⚠️Kočka 🎉."),
        ("A cat! 👍🏽", "A cat!", "Kočka!", "Kočka! 👍🏽"),
        ("a cat.|cats.", "a cat. X1 cats.", "kočka. X1 kočky.", "kočka.|kočky."),
        ("{0} no cat|]0,Inf[ cats", "no cat X1 cats", "nic X1 kočky", "{0} nic|]0,Inf[ kočky"),
        ("Hi %s", "Hi X1", "X Ahoj Xmi X1 x1 XX1 X7-a", "Ahoj %s a"),
        ("Open %s", "Open X1", "DateiX1 X1 öffnen", "Datei %s öffnen"),
        ("A xylophone %s", "A xylophone X1", "Xylofon X1 X", "Xylofon %s"),
        ("A cat", "A cat", "Kočka X1", "Kočka"),
    ],
)
def test_structure_stays_and_stand_ins_go(source, seen, output, expected):
    masked = Masked.of(source)
    assert (masked.text, masked.restore(output)) == (seen, (expected, []))


@given(
    st.sampled_from(["", "- ", "<br/>", "🎉 "]),
    st.lists(st.sampled_from([*ITEMS, "Word", "|", "🎉", "25", "<b>a</b>"]), min_size=1),
    st.sampled_from(["", ".", "<br/>"]),
)
def test_a_model_that_copies_gives_back_any_mix(opening, words, closing):
    source = opening + " ".join(words) + closing
    masked = Masked.of(source, format_flags=["c-format"])
    assert masked.restore(" ".join(masked.text.split())) == (source, [])
    assert lost_items(source, source, {}) == []


@pytest.mark.parametrize(
    ("source", "text", "lost"),
    [
        ("25 books", "Bücher", ["25"]),
        ("25 books", "250 Bücher", ["25"]),
        ("1,000.5 or 20000", "1.000,5 oder 20 000", []),
        ("1,000.5", "1.000.5", ["1,000.5"]),
        ("0.05 mg or 1.50 g", "0,5 mg oder 1,5 g", ["0.05"]),
        ("-5 or 007, for 10-20", "5 oder 7, für 10-20", ["-5", "007"]),
        ("2.0.1 and 1/2", "1.0.2 und 2/1", ["2.0.1", "1/2"]),
        ("9am to 5:30pm in the 1990s", "9.00 bis 17.30 Uhr in den 90ern", []),
        ("on 2020-05-01", "am 1. 5. 2020", []),
        ("Q3, A4 and ½", "3. Quartal", ["A4", "½"]),
        ("2.5 kg", "25 kg", ["2.5"]),
        ("5 of 5", "5", ["5"]),
        ("in 2019, 250 books", "2019 250 Bücher", []),
        ("2 books, 1st page", "zwei Bücher, erste Seite", []),
        ("Step 1: open a file", "Schritt: eine Datei öffnen", ["1"]),
        ("on 12/31/2020 at 3:00 pm", "am 31.12.2020 um 15 Uhr", []),
        ("on 12/31/2020", "am 31.12.", ["12/31/2020"]),
        ("40% or €5", "40 Prozent oder 5 Euro", []),
        ("40% or €5 ❤️ → ©", "40 oder 5 ❤", ["%", "€", "→", "©"]),
        ("Set max_size for mp3", "Maximalgröße für MP3", ["max_size"]),
        ("Mail a1@b.org, <b>%s</b>", "a1@b.de, <b>%s", ["a1@b.org", "</b>"]),
    ],
)
def test_what_is_lost_is_named(source, text, lost):
    assert lost_items(source, text, rules_for("de").spelled) == lost


@pytest.mark.parametrize(
    ("source", "text", "found"),
    [
        ("A cat.", " .", ["empty"]),
        ("The tenant pays the rent at the end of the month.", "Der Mieter.", ["far too short"]),
        ("The tenant pays the rent at the end of the month.", "租户在月底支付租金。", []),
        ("Please wait", "Warten", []),
        ("A cat.", "Eine Katze Katze Katze.", ["repeats itself"]),
        ("Open the file.", "Öffnen Sie die Datei, öffnen Sie die Datei.", ["repeats itself"]),
        ("Those who read the file.", "Die, die die Datei lesen.", []),
        ("No, no, no!", "Nein, nein, nein!", []),
    ],
)
def test_a_breakdown_is_named(source, text, found):
    assert list(degenerations(source, text)) == found


def test_a_number_with_wrong_separators_is_written_as_typed():
    source, text = "1,000.5 or 2.5 or 25", "1.000.5 oder 25"
    assert with_numbers_as_typed(text, source, ["1,000.5", "2.5"]) == "1,000.5 oder 25"


def test_gtk_marks_a_key_inside_a_word_and_snake_case_does_not(write):
    assert take_access_key("Cu_t") == ("Cut", ("_", "t"))
    assert take_access_key("Change Pass_word")[0] == "Change Password"
    for text in ("snake_case", "Set file_name", "Set FILE_NAME", "Max_width"):
        assert take_access_key(text) == (text, None)
    path = write("a.po", 'msgid "Cu_t"\nmsgstr "_Vyjmout"\n\nmsgid "_Undo"\nmsgstr "Odčinko_vat"\n')
    pairs, _ = TranslationMemory(path, ("en", "cs")).read()
    assert pairs == [("Cut", "Vyjmout"), ("Undo", "Odčinkovat")]


def test_a_lone_surrogate_names_its_sentence(translator):
    with pytest.raises(InputError, match=r"sentence 1: has the lone surrogate '\\ud83d'"):
        translator.translate(["A \ud83d."])
    with pytest.raises(InputError, match=r"sentence 1: the term .* has a lone surrogate"):
        translator.translate(["A cat."], [["\ud83d"]])


@pytest.mark.parametrize("mode", ["none", "learned", "forced", "hybrid"])
def test_every_mode_keeps_a_number_or_reports_it(translator, mode):
    result, _ = translator.translate(["He buys 25 books."] * 2, mode=mode, batch_size=5)
    assert ("25" in result.text) != ("lost: 25" in result.unmet)
    assert "25" in result.text or mode != "hybrid"
