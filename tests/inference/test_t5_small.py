"""Real text with the published t5-small. These skip where the hub cannot be reached."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import protection
from lcmt_jax import InputError, Term, Translator
from lcmt_jax.storage.importers import hub

NAME = "google-t5/t5-small"
ROOT = Path(__file__).parents[2]

# The source, its terms, and a pattern that the translation has to match.
TERMS = [
    ("All customers are listed.", {"customer": "Debitor"}, "^Alle Debitoren (sind|werden) "),
    ("Save the changes.", {"change": "Änderung"}, "die Änderungen"),
    ("Open the space.", {"space": "Space"}, r"^Öffnen Sie (den|das) Space\.$"),
    ("Check the storage resources.", {"storage": "Speicher"}, "die Speicherressourcen"),
    ("Select a file.", {"select": "auswählen"}, r"^Wählen Sie eine Datei aus\.$"),
    ("You can create a list.", {"create": "anlegen"}, r"eine Liste anlegen\.$"),
    ("Create a new list.", {"create": "anlegen"}, r"^Legen Sie eine neue Liste an\.$"),
    ("The deletion of the personal data is final.", {"personal data": "personenbezogene Daten"}, "der personenbezogenen Daten"),
    ("You can run actions here.", {"action": "Aktion", "Action": "Aktion"}, "^(?!.*Aktion.*Aktion).*Aktionen"),
    ("Open the task log.", {"task": "Aufgabe", "task log": "Aufgabenprotokoll"}, r"^(?!.*Aufgabe.*Aufgabe).*Aufgabenprotokoll\.$"),
    ("Enter the company code number.", {"company code": "Buchungskreis"}, "die Buchungskreisnummer"),
    ("Our shop is closed on Sundays.", {"shop": "Filiale"}, "^Unsere Filiale ist"),
    ("Please send the new invoice.", {"invoice": "Beleg"}, "den neuen Beleg"),
    ("Customers", {"customer": "Debitor"}, "^Debitoren$"),
    ("We visit the park.", {"park": "Þórsmörk"}, r"^Wir besuchen (\w+ )?Þórsmörk\.$"),
]  # fmt: skip
# The source, and what has to come through.
CHARACTERS = {
    "Changes in Austria are published.": ["Änderungen", "Österreich"],
    "The layer is 5 µm thick.": ["5 µm"],
    "Save the file in C:\\Temp.": ["C:\\Temp"],
    "Copy it to C:\\Users\\Public\\Documents first.": ["C:\\Users\\Public\\Documents"],
    "Stop if a < b.": ["a < b"],
    "Please wait…": ["…"],
    "🎉 You won! 👍🏽": ["🎉", "👍🏽"],
    "Mr Muñoz met Dvořák in 東京.": ["Muñoz", "Dvořák", "東京"],
    "Acme™ needs 25 m², says § 5.": ["Acme™", "25 m²", "§ 5"],
    "Use {name} and %s with `ls`.": ["{name}", "%s", "`ls`"],
}


@pytest.fixture(scope="module")
def t5():
    try:
        hub.download_weights(NAME)
    except InputError as error:
        pytest.skip(f"t5-small cannot be downloaded: {error}")
    # In int8, a near tie may fall either way on another CPU.
    return Translator.load(NAME, target_lang="de", dtype="float32")


def translate(translator, *arguments, **options):
    """Small batches of two sentences or more share their compiled shapes."""
    return translator.translate(*arguments, batch_size=2, **options)


@pytest.fixture(scope="module")
def with_terms(t5):
    terms = [[Term(target, source) for source, target in own.items()] for _, own, _ in TERMS]
    return translate(t5, [source for source, *_ in TERMS], terms)


@pytest.mark.parametrize("index", range(len(TERMS)), ids=[source for source, *_ in TERMS])
def test_a_term_stands_in_its_place_and_form(with_terms, index):
    result, (_, terms, pattern) = with_terms[index], TERMS[index]
    assert re.search(pattern, result.text), result.text
    assert (result.unmet, [term.target for term in result.terms]) == ([], list(terms.values()))


def test_what_the_vocabulary_lacks_comes_through(t5):
    for result, wanted in zip(
        translate(t5, list(CHARACTERS), mode="none"), CHARACTERS.values(), strict=True
    ):
        assert [own for own in wanted if own not in result.text] == result.unmet == []
        assert set(result.text) <= {*result.source, *map(chr, range(256))}


def test_a_sentence_that_has_its_terms_is_left_alone(t5):
    sources = ["All customers are listed.", "Check the storage resources."]
    plain = translate(t5, sources, mode="none")
    guided = translate(t5, sources, [[Term("Kunde", "customer")], [Term("Speicher", "storage")]])
    assert [result.text for result in guided] == [result.text for result in plain]


def test_alternatives_preferences_repeats_and_fixed_terms(t5, write):
    entry = "".join(
        f"<tig><term>{term}</term><termNote type='administrativeStatus'>{status}Term-admn-sts"
        "</termNote></tig>"
        for term, status in (("Kunde", "admitted"), ("Debitor", "preferred"))
    )
    glossary = write(
        "terms.tbx",
        "<martif><termEntry><langSet xml:lang='en'><tig><term>customer</term></tig></langSet>"
        f"<langSet xml:lang='de'>{entry}</langSet></termEntry></martif>",
    )
    sources = [
        "The customer pays.",
        "A customer greets a customer.",
        "The invoice is late.",
        "Open the views.",
    ]
    terms = [
        [],
        [],
        [Term(("Beleg", "Faktura"), "invoice")],
        [Term("Sicht", "view", inflect=False)],
    ]
    preferred, twice, either, fixed = translate(t5, sources, terms, glossary=glossary)
    assert preferred.text.startswith("Der Debitor ")
    assert (twice.text.count("Debitor"), "Kunde" in twice.text) == (2, False)
    assert either.text.startswith(("Der Beleg ", "Die Faktura "))
    assert re.search(r"\bSicht\.$", fixed.text)


@pytest.mark.slow
def test_a_ban_holds_beside_a_term(t5):
    sources, terms = ["The customer pays the invoice."] * 2, [[Term("Beleg", "invoice")], []]
    for result in translate(t5, sources, terms, avoid=[["Kunde"]] * 2):
        assert (result.unmet, bool(re.search(r"\bKunden?\b", result.text))) == ([], False)


@pytest.mark.slow
def test_french_articles_follow_the_term(t5):
    french = Translator.load(NAME, target_lang="fr", dtype="float32")
    sources = [
        "This house is too expensive.",
        "Send the message to the customer.",
        "The artwork is old.",
    ]
    terms = [
        [Term("logement", "house")],
        [Term("acheteur", "customer")],
        [Term("œuvre", "artwork")],
    ]
    texts = [result.text.replace("’", "'") for result in translate(french, sources, terms)]
    assert ["Ce logement" in texts[0], "à l'acheteur" in texts[1], "L'œuvre" in texts[2]] == [
        True
    ] * 3


def test_the_published_weights_pass_the_self_test_and_translate_as_in_transformers(t5):
    """`peers/run_t5.py greedy` wrote the fixture."""
    expected = json.loads((ROOT / "tests/fixtures/t5/t5-small.json").read_text("utf-8"))
    results = translate(t5, list(expected), mode="none", beam=1, verbatim=True)
    assert [result.text for result in results] == list(expected.values())
    assert t5.self_test()


@pytest.mark.slow
def test_the_readme_shows_what_the_example_prints_offline(t5, monkeypatch):
    """The model is in the cache by now. It also needs neither PyTorch nor TensorFlow."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", "/nonexistent")
    script = """import runpy, sys
sys.modules.update(torch=None, transformers=None, tensorflow=None)
runpy.run_path("examples/compare.py", run_name="__main__")"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert output.count("\n") == 15
    assert output in (ROOT / "README.md").read_text("utf-8")


def test_items_mixed_into_sentences_come_through(t5):
    cases = protection.generate(50, seed=0)
    results = protection.translate(t5, cases, batch_size=2)
    pairs = list(zip(cases, results, strict=True))
    assert [
        result.text for case, result in pairs if not (case.is_intact(result.text) or result.unmet)
    ] == []
    assert sum(bool(result.unmet) for result in results) <= 1
    for case, result in pairs:
        assert not re.search(r"\bX", result.text), result.text
        assert ("Schutzhelm" in result.text) == bool(
            re.search(r"(the|new) helmet[ .]", case.source)
        )


def test_structure_and_a_lost_number_come_through(t5):
    sources = [
        "She wears a helmet.|They wear helmets.",
        "You have ^[%lld helmet](inflect: true).",
        "The limit is 1,000.5, but you can change it in ~/a.md.",
    ]
    plurals, apple, limit = translate(t5, sources)
    assert plurals.text == "Sie trägt einen Helm.|Sie tragen Helme."
    assert apple.text == "Sie haben ^[%lld helmet](inflect: true)."
    assert re.fullmatch(r"\D+(1,000\.5|1\.000,5), \D+", limit.text), limit.text


@pytest.mark.slow
def test_the_default_is_int8_and_translates_nearly_as_float32_does(t5):
    default, sources = Translator.load(NAME, target_lang="de"), [source for source, *_ in TERMS]
    assert default.model.params["embedding"].dtype == "int8"
    sources.append("Open the Kubernetes dashboard.")  # German needs none of that name's pieces.
    texts = [[r.text for r in translate(one, sources, mode="none")] for one in (default, t5)]
    assert sum(ours == exact for ours, exact in zip(*texts, strict=True)) >= len(sources) - 3
    assert "Kubernetes" in texts[0][-1]
