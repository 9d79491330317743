"""German forms, compounds and agreement, against hand-worked values. No model is involved."""

import itertools

import pytest

from data_pipeline.morphology.edits import Site, slots_of
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.evaluation.coverage import Analysed, judge
from lcmt_jax.evaluation.test_sets import ExpectedTerm
from lcmt_jax.inference.translation import Translation


@pytest.fixture(scope="module")
def german():
    return Phrases(Inflector(Simplemma("de"), {}))


def unmet(german, text, *terms, source="", avoid=()):
    request = Request(source, tuple(t if isinstance(t, Term) else Term(t) for t in terms), avoid)
    containers = [
        anchor.container for anchor in anchor_terms(request.terms, source, Simplemma("en"))
    ]
    constraints = german.constraints(german.checked(request), inflected=True)
    return Translation.checked(request, constraints, text, 0, containers).unmet


MET = [
    ("Debitor", "Alle Debitoren"),
    ("Vorgang", "in den Vorgängen"),
    ("Arzt", "Die Ärzte"),
    ("Job", "zwei Jobs"),
    ("Prozess", "des Prozesses"),
    ("Datenprovider", "von Datenprovidern"),
    ("View", "Ihre Views"),
    ("Speicher", "Die Speicherressourcen"),
    ("Speicher", "des Datenspeichers"),
    ("Buchungskreis", "Die Buchungskreisnummer"),
    ("Buchungskreis", "einen buchungskreisübergreifenden Beleg"),
    ("Änderung", "Das Änderungsprotokoll"),
    ("Änderung", "Die Änderungs-ID"),
    ("Änderung", "Änderungs- und Freigabelisten"),
    ("Quelle", "Die Quelltabelle"),
    ("Provider", "Ihr Datenproviderprofil"),
    ("Rat", "Der Stadtrat"),
    ("Machine Learning", "Das Machine-Learning-Modell"),
    ("auswählen", "Wählen Sie eine Datei aus"),
    ("auswählen", "Wählen Sie die Datei, die Sie brauchen, aus."),
    ("auswählen", "um eine Datei auszuwählen"),
    ("auswählen", "die ausgewählten Dateien"),
    ("personenbezogene Daten", "der personenbezogenen Daten"),
    ("betriebswirtschaftlicher Name", "den betriebswirtschaftlichen Namen"),
    ("Art der Änderung", "Arten der Änderung"),
]
NOT_MET = [
    *(("Rat", text) for text in ("Die Ratte", "Die Ratten", "Der Vorrat", "Der Apparat", "Heirat")),
    *(("Daten", text) for text in ("Datens", "Gedatet", "Datum")),
    *(("Rolle", text) for text in ("Rolles", "Roller", "Die Kontrolle", "sie rollen")),
    ("Aktion", "Die Transaktion"),
    ("Art", "Die Startseite und die Karte"),
    ("Speicher", "Sie speichern"),
    ("auswählen", "Wählen Sie eine Datei aus der Liste."),
    ("pflegen", "Die Pflege"),
    ("abrufen", "Abruf einer Liste"),
    ("übernehmen", "Nehmen Sie es über."),
    ("Art der Änderung", "Art der Änderungen"),
]


@pytest.mark.parametrize(
    ("term", "text", "is_met"), [(*own, True) for own in MET] + [(*own, False) for own in NOT_MET]
)
def test_translation_and_the_scorer_count_the_same_forms(german, term, text, is_met):
    assert (not unmet(german, text, term)) == is_met
    analysed = Analysed.of(text, german.lemmatizer)
    [outcome] = judge([ExpectedTerm((term,), None)], analysed, analysed, german.lemmatizer)
    assert bool(outcome.output_words) == is_met


@pytest.mark.parametrize(
    ("term", "forms"),
    [
        ("Rolle", "Rolle Rollen"),
        ("Daten", "Daten"),
        ("Kunde", "Kunde Kunden"),
        ("Haus", "Haus Hauses Häuser Häusern"),
        ("Museum", "Museum Museums Museen"),
        ("Fenster", "Fenster Fensters Fenstern"),
        ("Xylofump", "Xylofump"),
    ],
)
def test_a_noun_has_its_real_forms_and_no_others(german, term, forms):
    assert set(german.spellings(term, True)) == set(forms.split())


def test_a_ban_is_on_the_word_in_any_form_and_not_on_its_neighbours(german):
    assert unmet(german, "Der Roller", "Roller", avoid=("Rolle",)) == []
    assert unmet(german, "Die Rollen", avoid=("Rolle",)) == ["avoid: Rolle"]
    assert unmet(german, "Wählen Sie es aus.", avoid=("auswählen",)) == ["avoid: auswählen"]


def test_a_fixed_term_counts_only_as_typed(german):
    fixed = Term("Speicher", inflect=False)
    assert [
        bool(unmet(german, text, fixed)) for text in ("Speicher", "Speichers", "Speicherort")
    ] == [*(False, True, True)]


def test_terms_for_the_same_source_words_are_met_once(german):
    actions = (Term("Aktion", "action"), Term("Aktion", "Action"))
    assert unmet(german, "Alle Aktionen", *actions, source="All actions") == []
    assert unmet(german, "Eine Aktion", *actions, source="One action, one Action") == ["Aktion"]
    tasks = (Term("Aufgabe", "task"), Term("Aufgabenprotokoll", "task log"))
    assert unmet(german, "Das Aufgabenprotokoll", *tasks, source="The task log") == []
    assert unmet(german, "Das Aufgabenprotokoll", *tasks, source="A task log of a task") == [
        "Aufgabe"
    ]
    assert unmet(german, "Das Protokoll", *tasks, source="The task log") == [t.label for t in tasks]


def options(german, marked, term, *, is_present=False, **site):
    """`marked` has the site in square brackets, and any open compound in braces."""
    bare = marked.translate(str.maketrans("", "", "[]{}"))
    plain = marked.translate(str.maketrans("", "", "{}"))
    span = (plain.index("["), plain.index("]") - 1)
    compound = (marked.index("{"), marked.index("}") - 3) if "{" in marked else span
    plan = german.grammar.mend if is_present else german.grammar.replace
    edits = plan(bare, Site(span, compound=compound, **site), term, german.spellings(term, True))
    return set(map(" ".join, itertools.product(*slots_of(bare, edits))))


@pytest.mark.parametrize(
    ("marked", "term", "is_plural", "expected"),
    [
        ("Öffnen Sie den neuen [Raum].", "Ansicht", False, ["Öffnen Sie die neue Ansicht."]),
        ("mit einer alten [Ansicht]", "Debitor", False, ["mit einem alten Debitor"]),
        ("im leeren [Feld]", "Spalte", False, ["in der leeren Spalte"]),
        ("für die [Fläche]", "Ausgabebereich", False, ["für den Ausgabebereich"]),
        ("Sie sehen den [Namen].", "Titel", False, ["Sie sehen den Titel."]),
        ("zur [Liste]", "Dokument", False, ["zum Dokument"]),
        ("Name des [Kunden]", "Änderung", False, ["Name der Änderung"]),
        ("von allen [Nutzern]", "Vorgang", True, ["von allen Vorgängen"]),
        ("Alle [Kunden] warten.", "Debitor", True, ["Alle Debitoren warten."]),
        (
            "für Ihre [Angaben]",
            "personenbezogene Daten",
            False,
            ["für Ihre personenbezogenen Daten"],
        ),
        ("die [Kunden]nummer", "Debitor", False, ["die Debitorennummer"]),
        ("das [Wechsel]protokoll", "Änderung", False, ["das Änderungsprotokoll"]),
        ("für den Seiten[typ]", "Vorlage", False, ["für die Seitenvorlage"]),
        ("[Erstellen] Sie eine Liste.", "anlegen", False, ["Legen Sie eine Liste an."]),
        (
            "[Wählen] Sie es aus, und warten Sie.",
            "markieren",
            False,
            ["Markieren Sie es, und warten Sie."],
        ),
        ("Rechnungs[eingang]", "buchen", False, ["Rechnung buchen"]),
        ("Es wurde [ersetzt].", "austauschen", False, ["Es wurde ausgetauscht."]),
        ("das [ersetzte] Ventil", "austauschen", False, ["das ausgetauschte Ventil"]),
        ("Er [ersetzte] den Bolzen.", "austauschen", False, ["Er tauschte den Bolzen aus."]),
        ("Der [Arzt] kommt.", "Ärztin", False, ["Die Ärztin kommt."]),
        ("für den [Vertrag]", "Abkommen", False, ["für das Abkommen"]),
        ("mit dem neuen [Mitarbeiter]", "Angestellter", False, ["mit dem neuen Angestellten"]),
        ("die [billigsten] Pumpen", "preiswert", False, ["die preiswertesten Pumpen"]),
        ("um es zu [erstellen]", "anlegen", False, ["um es anzulegen"]),
        ("um es [auszuwählen]", "markieren", False, ["um es zu markieren"]),
        ("Sie können es [erstellen].", "anlegen", False, ["Sie können es anlegen."]),
        ("einen [bildlichen] Editor", "grafisch", False, ["einen grafischen Editor"]),
    ],
)
def test_a_replacement_agrees_with_its_phrase(german, marked, term, is_plural, expected):
    assert options(german, marked, term, is_plural=is_plural) == set(expected)


def test_a_plural_for_one_thing_becomes_a_singular(german):
    found = options(german, "Prüfen Sie die [Rollen].", "Rolle", is_present=True, is_singular=True)
    assert found == {"Prüfen Sie die Rolle."}


def test_a_model_chooses_where_the_lexicon_leaves_the_gender_open(german):
    assert options(german, "für die [Fläche]", "Sessel") == {"für den Sessel", "für das Sessel"}


@pytest.mark.parametrize(
    ("marked", "term", "is_plural", "expected"),
    [
        ("mit den neuen [Rollen]", "Rolle", True, ["mit den neuen Rollen"]),
        ("Listen, die [Debitoren] zeigen", "Debitor", True, ["Listen, die Debitoren zeigen"]),
        ("die im Bild gezeigten [Rollen]", "Rolle", True, ["die im Bild gezeigten Rollen"]),
        ("Sie zeigt alle [Debitor].", "Debitor", True, ["Sie zeigt alle Debitoren."]),
        ("für den neuen [Rolle]", "Rolle", False, ["für die neue Rolle"]),
        ("eine {[Überwachung] Liste}", "Überwachung", False, ["eine Überwachungsliste"]),
        ("Jeder [Mietpartei] zahlt.", "Mietpartei", False, ["Jede Mietpartei zahlt."]),
        ("mit Fakten- und [Modelle]", "Modell", True, ["mit Fakten- und Modellen"]),
        ("Es wurde [austauschen].", "austauschen", False, ["Es wurde ausgetauscht."]),
        ("Man kann es [austauschen].", "austauschen", False, ["Man kann es austauschen."]),
        ("um es zu [austauschen]", "austauschen", False, ["um es auszutauschen"]),
        ("[Anlegen] Sie eine Liste.", "anlegen", False, ["Legen Sie eine Liste an."]),
        ("die {SAP [Rolle]}", "Rolle", False, ["die SAP-Rolle"]),
    ],
)
def test_a_term_that_a_model_wrote_is_mended_only_if_it_does_not_fit(
    german, marked, term, is_plural, expected
):
    assert options(german, marked, term, is_present=True, is_plural=is_plural) == set(expected)
