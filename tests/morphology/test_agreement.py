"""The wordings that the rules offer when a noun of a finished translation is replaced."""

import itertools

import pytest

from data_pipeline.morphology.edits import Site, slots_of
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.terminology.phrases import Phrases


@pytest.fixture(scope="module")
def german():
    return Phrases(Inflector(Simplemma("de"), {}))


def offered(phrases, marked, term):
    """Every wording with the term in place of the words in brackets."""
    text = marked.replace("[", "").replace("]", "")
    site = Site((marked.index("["), marked.index("]") - 1), is_post_edit=True)
    edits = phrases.grammar.replace(text, site, term, phrases.spellings(term, True, sure=True))
    return set(map(" ".join, itertools.product(*slots_of(text, edits))))


@pytest.mark.parametrize(
    ("marked", "term", "wanted"),
    [
        ("Die [Datei] laden", "Ordner", "Den Ordner laden"),
        ("Die [Datei] wird geladen", "Ordner", "Der Ordner wird geladen"),
        ("Unbekannter System[fehler]", "Panne", "Unbekannte Systempanne"),
        ("Zu viele [Fehler]", "Panne", "Zu viele Pannen"),
        ("[Felder] werden gelesen", "Spalte", "Spalten werden gelesen"),
        ("Name jeder [Datei] zeigen", "Ordner", "Name jedes Ordners zeigen"),
        ("Text in der [Datei]", "Ordner", "Text im Ordner"),
        (
            "Wählen Sie die [Datei], die Sie wollen",
            "Ordner",
            "Wählen Sie den Ordner, den Sie wollen",
        ),
        ("mit dem [Feld], in dem er steht", "Spalte", "mit der Spalte, in der er steht"),
        ("mit einer zu löschenden [Datei]", "Ordner", "mit einem zu löschenden Ordner"),
        ("für das »Name«-[Feld]", "Spalte", "für die »Name«-Spalte"),
        ("im Ziel-[Verzeichnis]", "Ordner", "im Ziel-Ordner"),
        ("das [Archiv]-Format", "Sammlung", "das Sammlungs-Format"),
        ("der [Feld]name", "Spalte", "der Spaltenname"),
    ],
)
def test_german_has_one_right_wording(german, marked, term, wanted):
    assert offered(german, marked, term) == {wanted}


def test_czech_offers_the_words_that_agree_and_no_others(phrases):
    found = offered(phrases, "Tento [soubor] byl uložen.", "složka")
    assert "Tato složka byla uložena." in found
    found = offered(phrases, "Dívka pracuje v [domě] učitele.", "vila")
    assert "Dívka pracuje ve vile učitele." in found
    assert all(text.startswith("Dívka pracuje v") and text.endswith(" učitele.") for text in found)
