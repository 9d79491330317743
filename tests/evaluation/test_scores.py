import json
import random
import statistics

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from data_pipeline.corpora.demo.grammar import Grammar

TEST_SET = [
    {
        "source": "a",
        "reference": "Muž vidí psa a psa.",
        "terms": [{"target": "pes", "form": "psa"}] * 2 + ["muž"],
    },
    {
        "source": "b",
        "reference": "Ve větších obcích je les.",
        "terms": ["obec", {"target": "les", "form": "les"}],
    },
]
OUTPUTS = ["Psa vidí muž.", "Tady velká obec má lesní cestu, cestu."]


@pytest.fixture
def evaluate(lcmt, write):
    def evaluate(rows, *systems, as_json=True):
        test = write("test.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        files = [write(f"{n}.txt", "\n".join(lines) + "\n") for n, lines in enumerate(systems)]
        status, out, err = lcmt(
            "evaluate",
            "--test",
            test,
            "--target-lang=cs",
            *["--json"] * as_json,
            "--hypotheses",
            *files,
        )
        return err if status else list(json.loads(out)["systems"].values()) if as_json else out

    return evaluate


def test_scores_worked_by_hand(evaluate):
    [scores] = evaluate(TEST_SET, OUTPUTS)
    assert (scores["terms"], scores["cvg"], scores["cvg_l"]) == (5, 40, 60)
    assert scores["same"] == {"terms": 2, "cvg": 50, "cvg_l": 50, "bleu": None}
    assert scores["diff"] == pytest.approx(
        {"terms": 3, "cvg": 100 / 3, "cvg_l": 200 / 3, "bleu": None}
    )
    assert scores["placement"] == pytest.approx(statistics.correlation([0, 9, 11], [9, 0, 11]))
    assert scores["repetition"] == 50
    references = [[row["reference"] for row in TEST_SET]]
    assert scores["bleu"] == BLEU().corpus_score(OUTPUTS, references).score
    assert scores["chrf"] == CHRF().corpus_score(OUTPUTS, references).score


def test_bleu_of_lemmas_forgives_inflection(evaluate):
    [scores] = evaluate(TEST_SET, ["Muži viděli psy a psy.", "V větší obec být lesy."])
    assert scores["bleu_l"] == pytest.approx(100)
    assert scores["bleu"] < 20


def test_a_paradigm_counts_inflection_errors_exactly(evaluate):
    term = {"target": "flum", "form": "flumem", "paradigm": ["flum", "flumem", "flumu"]}
    rows = [{"source": "a", "reference": "S flumem.", "terms": [term], "generated": True}] * 4
    outputs = ["S flumem.", "S flumu.", "S flumx.", "S flumem."]
    [scores] = evaluate(rows, outputs)
    assert (scores["cvg"], scores["inflection_errors"]) == (50, 25)
    assert "generated" in evaluate(rows, outputs, as_json=False)


def test_the_bootstrap_agrees_with_sacrebleu_on_what_is_significant(evaluate):
    grammar, chooser = Grammar(0), random.Random(0)
    references = [grammar.sentence().czech + " a tak dál" for _ in range(200)]
    systems = [
        [" ".join(w for w in r.split() if chooser.random() > rate) for r in references]
        for rate in (0.2, 0.2, 0.35)
    ]
    _, alike, worse, same = evaluate(
        [{"source": "a", "reference": r} for r in references], *systems, systems[0]
    )
    peer = PairedTest(
        list(zip("abc", systems, strict=True)), {"BLEU": BLEU()}, [references], test_type="bs"
    )()[1]["BLEU"]
    assert (
        min(alike["p_values"]["bleu"], peer[1].p_value)
        > 0.05
        > max(worse["p_values"]["bleu"], peer[2].p_value)
    )
    assert same["p_values"]["bleu"] == 1


def test_mistakes(evaluate):
    assert "0.txt: has 1 lines but the test set has 2" in evaluate(TEST_SET, OUTPUTS[:1])
    partly = [TEST_SET[0], {"source": "a"}]
    assert 'test.jsonl:2: has no "reference"' in evaluate(partly, OUTPUTS)


def test_wmt_terminology_files_are_test_sets(lcmt, write):
    write("t.en", "Static models.\nNo terms.\n")
    references = write("t.cs", "Statické modely.\nNic.\n")
    wmt23 = write("t.term.proper", '[{"cs": "modely", "en": "models"}]\n[]\n')
    lines = [
        {"en": "Models.", "cs": "Modely.", "proper": {"model": "model"}},
        {"en": "No.", "cs": "Ne.", "proper": {}},
    ]
    wmt25 = write("t.jsonl", "\n".join(map(json.dumps, lines)))
    for test, kind in ((wmt23, "same"), (wmt25, "diff")):
        _, out, _ = lcmt(
            "evaluate", "--test", test, "--hypotheses", references, "--target-lang=cs", "--json"
        )
        scores = json.loads(out)["systems"][str(references)][kind]
        assert (scores["terms"], scores["cvg"], scores["cvg_l"]) == (1, 100, 100)
    assert (
        "is for en to cs, not to de"
        in lcmt("evaluate", "--test", wmt25, "--hypotheses", references, "--target-lang=de")[2]
    )


@pytest.mark.parametrize(
    ("test", "references"),
    [
        ("multi30k/valid.terms.jsonl", "multi30k/valid.cs"),
        ("wmt-terminology/wmt23.encs.term.proper", "wmt-terminology/wmt23.encs.cs"),
    ],
)
def test_real_references_cover_their_own_terms(lcmt, real_data, test, references):
    _, out, _ = lcmt(
        "evaluate",
        "--test",
        real_data / test,
        "--hypotheses",
        real_data / references,
        "--target-lang=cs",
        "--json",
    )
    [scores] = json.loads(out)["systems"].values()
    assert scores["cvg"] > 95
    assert scores["placement"] == pytest.approx(1)
