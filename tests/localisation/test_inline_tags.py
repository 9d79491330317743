"""Lifting tags and putting them back. The translations and their alignments are written by hand."""

import numpy as np
import pytest

from benchmarks.tags import scores
from data_pipeline.localisation.tags.lifting import lift_tags
from data_pipeline.localisation.tags.placement import put_tags_back
from data_pipeline.morphology.words import split_words
from lcmt_jax import Request, Term
from lcmt_jax.inference.text_check import check_text

GERMAN = {
    **{"Klicken": "Click", "Speichern": "Save", "Speicher": "storage", "platz": "space"},
    **{"rote": "red", "Auto": "car", "gekauft": "bought", "Er": "He", "das": "the"},
    **{"Eins": "One", "Zwei": "Two", "Datenbank": "Database", "Hinweis": "Note", "auf": "Click"},
}


class Dictionary:
    """An alignment in which each word attends to its translation, or else to its copy."""

    def __init__(self, source, text):
        self.source_words, self._text = split_words(source), text

    def shares(self, span):
        word = self._text[slice(*span)]
        shares = np.array([w.text == GERMAN.get(word, word) for w in self.source_words], float)
        return shares / max(1, shares.sum())


def tagged(source, text):
    lifted = lift_tags(source)
    parts = {"Speicherplatz": [8], "Datenbank": [5]}
    alignment = Dictionary(lifted.plain, text)
    return put_tags_back(lifted, text, alignment, parts=lambda word: parts.get(word, [])).tagged


@pytest.mark.parametrize(
    ("source", "plain"),
    [
        ("a <b>big <i>red</i></b> car", "a big red car"),
        ('<A title="a > b">Help</a> me', "Help me"),
        ("{1>Save<1} {2} [b]now[/b]", "Save {2} now"),
        ("***Read** the* [new](http://a.b/c_(d)) ~~old~~ __book__", "Read the new old book"),
        ("[![Logo](a.png)](b.md) and [more][1]", "Logo and more"),
        ("<x/>{name} won 👍<y/>", "{name} won 👍"),
        ("<x/>% of $<y/>", "<x/>% of $<y/>"),
        ("50%<b>off</b>", "50%off"),
        ("<x/>Run <y/>, then stop.<z/> Done. <w/>", "Run <y/>, then stop. Done. "),
        ("Click <i></i> for a <b></b>new one", "Click <i></i> for a new one"),
        ("<b>Use <code>a <i>b</i></code></b>", "Use <code>a <i>b</i></code>"),
        ("<b>See</b> <g translate='no'>a <g>b</g> c</g>", "See <g translate='no'>a <g>b</g> c</g>"),
        ("<li>One</li><li>Two</li>", "One\u2029Two"),
        ("<b>red</b><i>green</i> <g1>hel</g1><g2>lo</g2>", "red green hello"),
        ("<b>Note:</b>Stop<x/>Now", "Note: Stop Now"),
        ("A study<sup><a>12</a></sup> of H<sub>2</sub>O", "A study of H2O"),
    ],
)
def test_the_model_reads_plain_text(source, plain):
    lifted = lift_tags(source)
    assert (lifted.plain, lifted.tagged) == (plain, source)


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 * 4, 2**8 or 2**9, a*b*c",
        "*.txt and *.doc in my_file_name or __init__",
        "a[i][j] < b > c, required*",
        "Write `<b>` and `</b>`",
        "Type `<b>a</b> *b*` or cp <file> there",
        'Keep <sm id="1" translate="no"/>this<em startRef="1"/> here',
    ],
)
def test_code_and_prose_have_no_tags(text):
    assert lift_tags(text).plain == text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("He <b>bought</b> the <i>red car</i>.", "Er hat das <i>rote Auto</i> <b>gekauft</b>."),
        ("He bought <a>the <b>red</b> car</a>.", "Er hat <a>das <b>rote</b> Auto</a> gekauft."),
        ("He bought the {1>red<1} **car**.", "Er hat das {1>rote<1} **Auto** gekauft."),
        ("<b>He bought the red car.</b>", "<b>Er hat das rote Auto gekauft.</b>"),
        ("He bought<x/> the <b></b>red car.", "Er hat das <b></b>rote Auto gekauft<x/>."),
        ("<a>Click </a><b>Save</b>", "<a>Klicken Sie auf </a><b>Speichern</b>"),
        ("<b>Click</b> Save", "<b>Klicken</b> auf Speichern"),
        ("<b>storage</b> space", "<b>Speicher</b>platz"),
        ("<b>Data</b>base", "<b>Daten</b>bank"),
        ("<u>S</u>ave", "<u>S</u>peichern"),
        ("H<sub>2</sub>O", "H<sub>2</sub>O"),
        ("<b>Note:</b> Save", "<b>Hinweis:</b> Speichern"),
        ('Click <b>"Save"</b>.', "Klicken Sie auf <b>„Speichern“</b>."),
        ("One <b>car. Two</b> more", "Eins <b>Auto. Zwei</b> mehr"),
        ("<li>One</li><li>Two</li>", "<li>Eins</li><li>Zwei</li>"),
        ("<b>He</b> <i>bought</i>", "<b>Er</b><i></i>"),
    ],
)
def test_a_tag_goes_round_the_words_that_translate_its_own(source, expected):
    text = lift_tags(expected, "de").plain.replace("\u2029", " ")
    assert tagged(source, text) == expected


def test_overlapping_tags_still_open_before_they_close():
    result = tagged("<a>He <b>bought</a> the car</b>", "das Auto gekauft Er")
    assert (result.index("<a>") < result.index("</a>"), result.count("<")) == (True, 4)
    assert result.index("<b>") < result.index("</b>")


def test_tags_may_nest_deeper_than_the_stack():
    opening, closing = "<b>" * 1500, "</b>" * 1500
    assert tagged(f"the {opening}car{closing}", "das Auto") == f"das {opening}Auto{closing}"


def test_a_term_is_met_across_a_tag_and_not_inside_one(phrases):
    request = Request('A <a title="dog">blue</a> shirt', (Term("modrá košile"), Term("dog")))
    result = check_text(phrases, request, '<a title="dog">Modrá</a> košile', "en")
    assert [(term.form, term.span) for term in result.terms] == [("Modrá</a> košile", (15, 31))]
    assert result.unmet == ["dog"]


@pytest.mark.parametrize(
    ("source", "text", "flag", "unmet"),
    [
        ("<b>a</b> <x/>", "<x/> <b>a</b>", "", []),
        ("Run <x/> now", "<x/> Teď", "", []),
        ("<b>a</b> 25", "a</b>", "", ["lost: 25", "lost: <b>"]),
        ("a **b**", "a b", "", ["lost: *"]),
        ("a", "a <i/> %d", "", ["added: <i/>", "added: %d"]),
        ("<b><i>a</i></b>", "<b><i>a</b></i>", "", ["out of place: <i>"]),
        ("Run <code>ls</code>", "<code>sl</code>", "", ["lost: <code>ls</code>"]),
        ("%s of %d", "%2$d z %1$s", "c-format", []),
        ("%s of %d", "%1$d z %2$s", "c-format", ["out of place: %s", "out of place: %d"]),
        ("%s of %d", "%d z %s", "c-format", ["out of place: %s", "out of place: %d"]),
        ("{} of {}", "{1} z {0}", "", []),
    ],
)
def test_a_finished_text_is_checked_without_a_model(phrases, source, text, flag, unmet):
    assert check_text(phrases, Request(source, format_flags=(flag,)), text, "en").unmet == unmet


def test_the_benchmark_scores_a_lost_tag_as_empty():
    rows = [{"source": "<b>a</b> b", "reference": "<b>Wort</b> und mehr"}]
    assert scores(rows, ["<b>Wort</b> und mehr"]) == {"intact": 1, "inside": 100, "chrF++": 100}
    assert scores(rows, ["Wort</b> und mehr"]) == {"intact": 0, "inside": 0, "chrF++": 100}
