"""The scorer and the check of a translation accept the same forms."""

import random

import pytest

from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import AsTyped, Simplemma, UDPipe
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.requests import request_as_json
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.evaluation.coverage import broken_bans, judge_all, phrases_for
from lcmt_jax.evaluation.test_sets import from_records
from lcmt_jax.inference.translation import Translation


def unmet(lemmatizer, request, text):
    """What the check of a translation reports, and what the scorer does."""
    constraints = phrases_for(lemmatizer).constraints(request, inflected=True)
    containers = [a.container for a in anchor_terms(request.terms, request.source, Simplemma("en"))]
    checked = Translation.checked(request, constraints, text, 0.0, containers).unmet
    test_set = from_records("", [(request_as_json(request) | {"reference": "x"}, "")], "en")
    [judged] = judge_all(test_set, [text], lemmatizer)
    pairs = zip(request.terms, judged.outcomes, strict=True)
    scored = [term.label for term, outcome in pairs if not outcome.in_any_form]
    return checked, scored + [f"avoid: {ban}" for ban in broken_bans(judged, lemmatizer)]


def assert_forms(lemmatizer, term, forms, others):
    for text in (*forms, *others):
        wanted = [] if text in forms else [term]
        assert unmet(lemmatizer, Request("", (Term(term),)), text) == (wanted, wanted), text


@pytest.mark.parametrize(
    ("term", "forms", "others"),
    [
        ("relace", ["relaci", "relacemi"], ["relační", "korelace"]),
        ("hledat", ["Hledáte", "nehledáte"], ["hledisko", "dohledat"]),
        ("povolit", ["Povoleno", "Nepovoleno"], ["povolání"]),
        ("uložit jako", ["uložte jako", "neuloží jako"], ["neuloží nic"]),
        ("formát", ["formátem"], ["neformát"]),
        ("datum", ["datum", "data", "datem"], []),
        ("přilbu", ["přilba", "přilbami"], []),
        ("přítelkyně", ["přítelkyni"], ["přátelé"]),
    ],
)
def test_czech_forms(czech, term, forms, others):
    assert_forms(czech, term, forms, others)


@pytest.mark.parametrize(
    ("term", "plurals", "singulars"),
    [
        ("data", ["data", "dat", "datům", "datech", "daty"], ["datum", "datem", "datu"]),
        ("nůžky", ["nůžek", "nůžkami"], ["nůžka"]),
        ("média", ["médií", "médii"], ["médium", "médiem"]),
        ("osobní údaje", ["osobních údajů", "osobními údaji"], ["osobní údaj", "osobním údajem"]),
        ("listy", ["listů", "listech"], ["list", "listem"]),
        ("smlouvy o dílo", ["smluv o dílo"], ["smlouva o dílo", "smlouvu o dílo"]),
        ("možnosti", ["možnostem", "možností"], ["možnost"]),
        ("uživatelé", ["uživatele", "uživatelům"], ["uživatel", "uživatelem"]),
        ("lidé", ["lidí", "lidmi"], ["člověk", "člověkem"]),
    ],
)
def test_a_czech_plural_stays_plural(czech, phrases, term, plurals, singulars):
    assert_forms(czech, term, plurals, singulars)
    assert phrases.lemmas(term) == term


@pytest.mark.parametrize(("term", "singular"), [("Daten", "Datum"), ("Medien", "Medium")])
def test_a_german_plural_stays_plural(term, singular):
    german = Simplemma("de")
    assert_forms(german, term, [term], [singular])
    assert phrases_for(german).lemmas(term) == term


def test_a_banned_plural_bans_its_singular_unless_it_is_a_word_of_its_own(czech):
    request = Request("", avoid=("psi", "data"))
    assert unmet(czech, request, "Pes zná datum.") == (["avoid: psi"],) * 2
    assert unmet(czech, request, "O datech.") == (["avoid: data"],) * 2


def test_udpipe_has_simplemmas_forms_or_else_its_own_lemmas(real_data):
    model = real_data / "ud-czech" / "czech-small.udpipe"
    assert_forms(UDPipe("cs", model), "relace", ["relaci"], ["relační"])
    assert_forms(UDPipe("zz", model), "smlouva", ["smlouvy"], ["smluvní"])


VOCABULARIES = {
    "cs": ["relace", "hledat", "data", "datum", "pes", "lovecký pes", "Praha", "les", "e-mail"],
    "de": ["Speicher", "Aufgabe", "Aufgabenprotokoll", "auswählen", "Daten", "Rolle", "Roller"],
    "zh": ["文件", "文件夹", "保存", "API"],
}


@pytest.mark.parametrize("language", VOCABULARIES)
def test_the_scorer_agrees_with_the_check_on_random_sentences(language):
    lemmatizer = AsTyped(language) if language == "zh" else Simplemma(language)
    vocabulary, chooser = VOCABULARIES[language], random.Random(0)
    forms, outcomes = Phrases(Inflector(lemmatizer, {})), set()
    for _ in range(80):
        terms = tuple(
            Term(
                tuple(chooser.sample(vocabulary, chooser.choice([1, 1, 2]))),
                chooser.choice([None, "task", "task log"]),
                inflect=chooser.random() < 0.8,
            )
            for _ in range(chooser.randint(1, 3))
        )
        request = Request("Open the task logs.", terms, tuple(chooser.sample(vocabulary, 2)))
        words = [chooser.choice(forms.spellings(w, True)) for w in chooser.choices(vocabulary, k=6)]
        cases = chooser.choices([str, str.lower, str.upper, str.title], [5, 1, 1, 1], k=len(words))
        gaps = chooser.choices([" ", ", ", "-", "", " ne"], [6, 1, 1, 1, 1], k=len(words))
        text = "".join(case(w) + gap for w, case, gap in zip(words, cases, gaps, strict=True))
        checked, scored = unmet(lemmatizer, request, text.strip())
        assert checked == scored, (request, text)
        outcomes.add(len(checked))
    assert len(outcomes) > 3
