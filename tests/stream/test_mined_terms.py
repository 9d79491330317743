"""Terms that are mined from the corpus, their substitutes, and how many a sentence gets."""

import collections
import dataclasses
import itertools

import numpy as np
import pytest
import tensorflow as tf

from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.preparation.annotation import Annotator
from data_pipeline.preparation.german_term_words import GermanTermWords
from data_pipeline.preparation.shards import Shard
from data_pipeline.preparation.term_mining import TermMiner
from data_pipeline.preparation.term_words import TermWords
from data_pipeline.stream.sampling import sample_spans
from data_pipeline.stream.settings import ConstraintSettings
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.pairs import PairFinder

NOUNS = {"file": "Datei", "page": "Seite", "column": "Spalte", "row": "Zeile"}
FRAMES = {
    "Open the {}.": "Öffnen Sie die {}.",
    "The {} is empty.": "Die {} ist leer.",
    "We need a new {}.": "Wir brauchen eine neue {}.",
}


@pytest.fixture(scope="module")
def lemmatizers():
    return Simplemma("en"), Simplemma("de")


def target_of(text, lemmatizers):
    return Annotator(lemmatizers, None, False).annotate("x", text, 1, source_in_words=True).target


@pytest.mark.parametrize(
    ("text", "old", "new", "is_plural", "expected"),
    [
        ("Öffnen Sie die Datei.", "Datei", "Tabelle", False, "Tabelle"),
        ("Öffnen Sie die Datei.", "Datei", "Dokument", False, None),
        ("Datei öffnen", "Datei", "Dokument", False, "Dokument"),
        ("Der Name des Feldes", "Feld", "Dokument", False, "Dokuments"),
        ("Es steht in den Feldern.", "Feld", "Dokument", True, "Dokumenten"),
        ("Alle Felder sind leer.", "Feld", "Änderung", True, "Änderungen"),
        ("Öffnen Sie die Absatzvorlage.", "Absatz", "Rechnung", False, "Rechnungsvorlage"),
        ("Öffnen Sie die Absatzvorlage.", "Absatz", "Space", False, "Space-Vorlage"),
        ("Öffnen Sie die Absatzvorlage.", "Vorlage", "Liste", False, "Absatzliste"),
        ("Die Datei wird erstellt.", "erstellen", "anlegen", False, "angelegt"),
        ("Erstellen Sie eine Datei.", "erstellen", "erzeugen", False, "Erzeugen"),
        ("Erstellen Sie eine Datei.", "erstellen", "anlegen", False, None),
        ("Wählen Sie eine Datei aus.", "auswählen", "markieren", False, None),
    ],
)
def test_a_german_substitute_is_inflected_to_fit(lemmatizers, text, old, new, is_plural, expected):
    words, sentence = GermanTermWords(lemmatizers[1]), target_of(text, lemmatizers)
    [part] = [part for part in words.parts(sentence) if part.lemma == old]
    assert words.replaced(sentence, part, new, is_plural) == expected


def test_other_languages_inflect_a_substitute_by_its_ending(lemmatizers, czech):
    words, sentence = TermWords(czech), target_of("Přichází s přilbou.", (lemmatizers[0], czech))
    part = words.parts(sentence)[-1]
    found = [words.replaced(sentence, part, lemma, False) for lemma in ("stavba", "pes")]
    assert found == ["stavbou", None]


def mined(lemmatizers, glossary=None):
    finder = glossary and PairFinder(glossary, *lemmatizers)
    pairs = [
        Annotator(lemmatizers, finder, False).annotate(
            a.format(noun), b.format(NOUNS[noun]), 1, source_in_words=True
        )
        for noun, (a, b) in itertools.product(NOUNS, FRAMES.items())
    ]
    return [
        (pair.source[match.source_words[-1]].form, pair.target[match.target_words[-1]].lemma, match)
        for pair in TermMiner(lemmatizers, glossary).with_terms(pairs)
        for match in pair.matches
    ]


def test_every_noun_is_mined_with_its_translation_and_other_words(lemmatizers):
    terms = [term for term in mined(lemmatizers) if term[0] in NOUNS]
    assert collections.Counter(term[:2] for term in terms) == dict.fromkeys(NOUNS.items(), 3)
    for _, target, match in terms:
        assert match.substitutes
        assert target not in [word.lemma for word in match.substitutes]


def test_a_glossary_adds_its_own_translations_to_the_substitutes(lemmatizers, write):
    glossary = Glossary.load(write("terms.csv", "en,de\nrow,Reihenposition\n"), "en", "de")
    terms = mined(lemmatizers, glossary)
    assert "Reihenposition" in [
        w.form for term in terms if term[0] == "row" for w in term[2].substitutes
    ]


@pytest.mark.parametrize("source", ["random", "aligned"])
def test_the_number_of_terms_says_nothing_of_the_length(source):
    """Half of the sentences have 10 words and half have 40. Each word is a term pair of its own."""
    lengths = np.tile([10, 40], 1500)
    words = np.arange(lengths.sum())
    fields = dict.fromkeys(Shard._fields, 0 * words) | {"pool_lengths": [0, 0]}
    fields |= {"target_lengths": lengths, "target_words": words % 7, "target_matches": words + 1}
    fields["links"] = 0 * words - 1
    shard = Shard(**{name: tf.constant(array, tf.int32) for name, array in fields.items()})
    settings = ConstraintSettings(source, "lemma", 0, 0, 1, 0, 0, 0, 1, mean_terms=1.5)

    def counts(settings):
        opens = sample_spans(shard, settings, tf.constant([1, 2])).opens.numpy()
        return np.add.reduceat(opens.astype(int), np.cumsum(lengths) - lengths).reshape(-1, 2)

    assert counts(settings).min() == 1
    assert counts(settings).mean(axis=0) == pytest.approx([1.5, 1.5], abs=0.08)
    by_word = dataclasses.replace(settings, source="random", start_rate=0.2)
    assert counts(by_word).mean(axis=0) == pytest.approx([2, 8], abs=0.2)
