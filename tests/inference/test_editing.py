"""Placing terms by an alignment that is written out by hand."""

import itertools

import numpy as np
import pytest

from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.morphology.words import split_words
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax import Glossary
from lcmt_jax.inference.engine.alignment import Alignment, Pieces
from lcmt_jax.inference.repair.editing import Editor
from lcmt_jax.inference.repair.rewriting import rewritings

BAGS = "A girl carries a bag and a boy carries a bag."


def aligned(source, text, links):
    """Each word of the text attends to the source word whose index `links` gives."""
    spans = [[(word.start, word.end) for word in split_words(own)] for own in (source, text)]
    attention = np.eye(len(spans[0]))[links]
    return Alignment(source, Pieces([], spans[0]), text, Pieces([], spans[1]), attention)


def editor_of(phrases, source, *terms, avoid=()):
    request = Request(source, terms, avoid)
    required = phrases.constraints(request, inflected=True).required
    return Editor(request, required, anchor_terms(terms, source, Simplemma("en")), phrases)


def texts(editor, text, links):
    slots = editor.lattice(text, aligned(editor.request.source, text, links))
    return slots and set(map(" ".join, itertools.product(*slots)))


def test_a_repeated_term_goes_to_the_occurrence_that_lacks_it(phrases):
    editor = editor_of(phrases, BAGS, *[Term("brašna", "bag")] * 2)
    found = texts(editor, "Dívka nese brašnu a chlapec nese tašku.", [1, 2, 4, 5, 7, 8, 10, 11])
    assert "Dívka nese brašnu a chlapec nese brašnu." in found
    assert all(own.startswith("Dívka nese brašnu a ") and "tašk" not in own for own in found)


def test_a_term_over_the_wrong_noun_is_noticed(phrases):
    editor = editor_of(phrases, "A girl carries a bag.", Term("brašna", "bag"))
    counts = [
        editor.misplaced(text, aligned("A girl carries a bag.", text, [1, 2, 4, 5]))
        for text in ("Brašna nese tašku.", "Dívka nese brašnu.")
    ]
    assert counts == [1, 0]


def test_a_term_that_nothing_translates_goes_between_its_neighbours(phrases):
    editor = editor_of(phrases, "She buys a red hat.", Term("Acme", "red", inflect=False))
    assert texts(editor, "Kupuje klobouk.", [1, 4, 5]) == {"Kupuje Acme klobouk."}
    editor = editor_of(phrases, "Then she waits.", Term("pak", "then", inflect=False))
    assert "Pak čeká." in texts(editor, "Čeká.", [2, 3])


def test_a_translation_with_its_terms_needs_no_edit_and_a_banned_alternative_is_not_offered(
    phrases,
):
    editor = editor_of(phrases, "Bags.", Term(("brašna", "kabela"), "bag"), avoid=("kabela",))
    assert texts(editor, "Brašny.", [0, 1]) is None
    assert {own[:4] for own in texts(editor, "Tašky.", [0, 1])} == {"Braš"}


def test_a_french_phrase_is_replaced_whole_and_its_article_elides():
    french = Phrases(Inflector(Simplemma("fr"), {}))
    editor = editor_of(french, "The password", Term("annuaire", "password"))
    assert texts(editor, "Le mot de passe", [0, 1, 1, 1]) == {"L'annuaire"}


@pytest.mark.parametrize(
    ("source", "term", "expected"),
    [
        ("Customers pay customers.", Term("Debitor", "customer"), ["Debitoren pay Debitoren."]),
        (
            "Save the Old Invoice",
            Term("Beleg", "invoice"),
            ["Save the Old Beleg", "Save the old Beleg"],
        ),
        ("Open the views.", Term("Sicht", "view", inflect=False), ["Open the Sicht."]),
        ("Create it.", Term(("anlegen", "erzeugen"), "create"), ["Anlegen it.", "Erzeugen it."]),
        ("⚠️Pump is hot.", Term("Pumpe", "pump"), ["⚠️Pumpe is hot."]),
        ("Use project44.", Term("Vorhaben", "project"), []),
    ],
)
def test_a_term_is_written_into_the_source_in_its_number(source, term, expected):
    english, grammar = Simplemma("en"), Phrases(Inflector(Simplemma("de"), {})).grammar
    [anchor] = anchor_terms([term], source, english)
    assert rewritings(source, [(term, anchor)], grammar, english) == expected


def test_an_admitted_term_loses_to_one_with_no_status(write):
    table = write("g.csv", "en,de,status\nvoucher,Coupon,admitted\nvoucher,Wertbon,")
    assert Glossary.load(table, "en", "de").entries[0].preferred == ["Wertbon"]


def test_a_preference_survives_a_table_and_json_lines(lcmt, write, tmp_path):
    table = write(
        "g.csv", "en,de,status\nbill,Rechnung,admitted\nbill,Beleg,preferred\nx,y,preferred"
    )
    output = tmp_path / "g.jsonl"
    lcmt("terms", "--glossary", table, "--source-lang=en", "--target-lang=de", "--output", output)
    for path in (table, output):
        entries = Glossary.load(path, "en", "de").entries
        assert [(set(e.targets), e.preferred) for e in entries] == [
            ({"Rechnung", "Beleg"}, ["Beleg"]),
            ({"y"}, []),
        ]
