"""Carrying a change of plain text back to the text with its markup, and to the file."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_pipeline.localisation.differences import as_spelled, differences, edited, word_diff
from data_pipeline.localisation.file_formats.units import Edit
from data_pipeline.localisation.view_pairs import view_pairs
from data_pipeline.terminology.sentence_pairs import sentence_pairs
from data_pipeline.terminology.terms import Request

PAIR = ("en", "de")


def view_of(text):
    return next(view_pairs(Request("a"), text, PAIR)).target


@pytest.mark.parametrize(
    ("text", "changed", "wanted"),
    [
        ("Im <b>Raum</b> sind %d.", "In der Zone sind X1.", "In der <b>Zone</b> sind %d."),
        ("<i>In der</i> Zone", "Im Raum", "<i>Im</i> Raum"),
        ("Die <b>Kunden</b>liste", "Die Debitorenliste", "Die <b>Debitoren</b>liste"),
        ("Die Ziel<b>datei</b> da", "Der Zielordner da", "Der Ziel<b>ordner</b> da"),
        ("<b>Liste</b> anzulegen", "Menü zu bauen", "<b>Menü</b> zu bauen"),
        ("die Ziel\u2010Datei", "der Ziel-Ordner", "der Ziel\u2010Ordner"),
        ("mit der\n  Datei", "mit dem Ordner", "mit dem\n  Ordner"),
        ("Wähle <b>sie</b>.", "Such sie aus.", "Such <b>sie</b> aus."),
        ("Die <a href='x'>Datei</a> %s", "Die Datei Y", None),
    ],
)
def test_a_change_keeps_the_markup_around_the_same_words(text, changed, wanted):
    edits = view_of(text).edits(changed)
    assert (edits and edited(text, edits)) == wanted


WORDS = st.sampled_from(["der", "dem", "Datei", "Ordner", "neue"])
SHAPES = st.sampled_from(["{}", "<b>{}</b>", "<i><u>{}</u></i>", "{}<br/>"])


@settings(max_examples=150)
@given(
    st.lists(st.tuples(WORDS, SHAPES, st.sampled_from([" ", "\n", "  "])), min_size=1, max_size=5),
    st.lists(WORDS, min_size=1, max_size=6),
)
def test_no_change_loses_or_reorders_a_tag(parts, words):
    text, changed = "".join(shape.format(word) + gap for word, shape, gap in parts), " ".join(words)
    view = view_of(text)
    assert view.edits(view.plain) == []
    result = edited(text, view.edits(changed))
    assert re.findall("<.*?>", result) == re.findall("<.*?>", text)
    assert re.sub("<.*?>", "", result).split() == words


@given(st.text("ab .\n"), st.text("ab .\n"))
def test_the_differences_give_the_new_text(old, new):
    assert edited(old, differences(old, new)) == new


def test_a_word_diff_marks_whole_words():
    assert word_diff("Im Raum da.", "In der Zone da.") == "[-Im Raum-]{+In der Zone+} da."


def test_both_sides_get_the_same_stand_ins():
    [views] = view_pairs(Request("{a} of {b}, X1"), "{b} von {a}, X1", PAIR)
    assert (views.source.plain, views.target.plain) == ("Y1 of Y2, X1", "Y2 von Y1, X1")


def test_each_wording_of_a_message_is_a_whole_sentence():
    source = "Has {n, plural, one {# file} other {# files}}."
    text = "Má {n, plural, one {# soubor} few {# soubory} other {# souborů}}."
    found = [
        (v.source.plain, v.target.plain) for v in view_pairs(Request(source), text, ("en", "cs"))
    ]
    assert found == [
        ("Has 1 file.", "Má 1 soubor."),
        ("Has 2 files.", "Má 2 soubory."),
        ("Has 5 files.", "Má 5 souborů."),
    ]


@pytest.mark.parametrize(
    ("new", "wanted"), [('"der Ordner" da', "&#34;der\n Ordner&#34; da"), ("a&amp;b", "a&amp;b")]
)
def test_a_file_keeps_its_spelling_unless_the_change_touches_it(new, wanted):
    file = "&#34;die\n Datei&#34; da"
    before, after = ([Edit(0, len(file), text)] for text in ('"die Datei" da', new))
    assert edited(file, as_spelled(file, before, after)) == wanted


def test_sentences_are_paired_although_the_translator_joined_two():
    source = "Open the file. Read it. Then close every window of the program."
    text = "Öffnen und lesen Sie die Datei. Schließen Sie dann alle Fenster des Programms."
    assert sentence_pairs(source, text, PAIR) == [
        ("Open the file. Read it.", "Öffnen und lesen Sie die Datei."),
        ("Then close every window of the program.", text[32:]),
    ]
