"""The placement check, the error sheet, the inflection estimate and the WMT metrics."""

import collections
import csv
import io
import json

import openpyxl
import pytest

from data_pipeline.corpora.demo.grammar import Grammar, nouns_of
from lcmt_jax.evaluation.label_sheets import CATEGORIES
from lcmt_jax.evaluation.placement import with_terms_moved
from lcmt_jax.evaluation.test_sets import read_test_set


@pytest.fixture
def files(write):
    def files(rows, outputs):
        test = write("test.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        hypotheses = write("out.txt", "\n".join(outputs) + "\n")
        return "--test", test, "--target-lang=cs", "--hypotheses", hypotheses

    return files


@pytest.fixture
def scores(lcmt, files):
    def scores(rows, outputs, *flags):
        _, out, _ = lcmt("evaluate", *files(rows, outputs), "--json", *flags)
        return list(json.loads(out)["systems"].values())

    return scores


def row(reference, target, form, source="a", term_source=None):
    term = {"source": term_source, "target": target, "form": form}
    return {"source": source, "reference": reference, "terms": [term]}


def generated(seed, count):
    """Rows whose terms go round the same nouns for every seed."""
    grammar, nouns = Grammar(seed), nouns_of("common")
    for index in range(count):
        sentence = grammar.sentence(noun := nouns[index % len(nouns)])
        [form] = [use.czech for use in sentence.nouns if use.noun == noun]
        yield row(sentence.czech, noun.lemma, form, sentence.english)


def test_moving_terms_keeps_coverage_and_destroys_placement(scores, czech, tmp_path):
    rows = list(generated(0, 200))
    references = [r["reference"] for r in rows]
    kept, moved = scores(rows, references, "--move-terms")
    assert (kept["cvg"], moved["cvg"], kept["placement"]) == (100, 100, pytest.approx(1))
    assert moved["placement"] < 0.5
    assert moved["bleu"] < 60
    test_set = read_test_set(tmp_path / "test.jsonl", ("en", "cs"))
    for before, after in zip(
        references, with_terms_moved(test_set, references, czech), strict=True
    ):
        assert sorted(before.replace(".", " ").split()) == sorted(after.replace(".", " ").split())


def test_bleu_splits_when_each_example_has_one_term(scores):
    rows = [
        row("Tady stojí velký dům.", "dům", "dům"),
        row("Stojí tady u velkého domu.", "dům", "domu"),
    ]
    [split] = scores(rows, [rows[0]["reference"], "Nic."])
    assert (split["same"]["bleu"], split["diff"]["bleu"]) == (
        pytest.approx(100),
        pytest.approx(0, abs=1),
    )


def test_wmt_metrics_worked_by_hand(scores):
    rows = [
        row("Starý muž, jehož pes rychle běží domů.", "pes", "pes", "x dog y", "dog"),
        *[row("Pes spí.", "pes", "Pes", f"dog {n}", "dog") for n in range(4)],
        row("Kočka.", "kočka", "Kočka", "cat", "cat"),
    ]
    outputs = ["Starý muž a psi běží rychle.", "Hafan", "Hafan", "Hafan", "Pes spí.", "Kočka."]
    [wmt] = [system["wmt"] for system in scores(rows, outputs)]
    assert wmt["success_rate"] == 50
    # The first line keeps muž, rychle and běží of 4 neighbours, and starý too of 6.
    assert wmt["window_overlap_2"] == pytest.approx(100 * (3 / 4 + 2) / 6)
    assert wmt["window_overlap_3"] == pytest.approx(100 * (4 / 6 + 2) / 6)
    assert wmt["consistency"] == 60


def test_the_estimate_flags_wrong_forms_but_not_other_correct_sentences(scores, write):
    grammar = Grammar(1)
    text = write("train.cs", "\n".join(grammar.sentence().czech for _ in range(3500)))
    rows = list(generated(2, 300))
    reworded = [r["reference"] for r in generated(3, 300)]
    terms = [r["terms"][0] for r in rows]
    uninflected = [
        r["reference"].replace(t["form"], t["target"]) for r, t in zip(rows, terms, strict=True)
    ]
    wrong, fine = (
        scores(rows, outputs, "--target-text", text)[0] for outputs in (uninflected, reworded)
    )
    assert fine["cvg"] < 50
    assert fine["estimated_inflection_errors"] < 3
    assert wrong["estimated_inflection_errors"] > 0.6 * (100 - wrong["cvg"]) > 20


HOSTILE = ["=1+1", "+420", "-a", "@b", '=HYPERLINK("x")', "007", "1.5.2020", "bell\x07"]


@pytest.fixture
def sheet(lcmt, files, tmp_path):
    def sheet(name, *flags):
        rows = [row("Vidí psa.", "pes", "psa", source) for source in [*HOSTILE, "met"]]
        outputs = ["Vidí pes.", *HOSTILE[1:], "Má psa."]
        status, _, err = lcmt(
            "errors", "sample", *files(rows, outputs), "--output", tmp_path / name, *flags
        )
        return err if status else openpyxl.load_workbook(tmp_path / name)

    return sheet


def test_the_sheet_holds_a_seeded_sample_of_misses_as_text(sheet):
    _, *rows = sheet("all.xlsx").active.iter_rows()
    assert [r[1].value for r in rows] == [*HOSTILE[:-1], "bell\ufffd"]
    assert [cell.value for cell in rows[0][2:7]] == ["pes", "psa", "pes", "Vidí pes.", "Vidí psa."]
    assert {cell.data_type for r in rows for cell in r if cell.value} == {"s"}
    first, again, other = (
        list(sheet(f"{n}.xlsx", "--size=3", f"--seed={seed}").active.values)
        for n, seed in enumerate((1, 1, 2))
    )
    assert first == again != other
    assert len(first) == 4
    assert "may hold labels" in sheet("all.xlsx")


def test_a_labelled_sheet_is_tallied_however_it_was_saved(sheet, lcmt, write, tmp_path):
    workbook, names = sheet("s.xlsx"), list(CATEGORIES)
    for number, label in enumerate(
        [names[0], " incorrect INFLECTION", "CCC", 6, "cic", names[3]], 2
    ):
        workbook.active.cell(number, 8, label)
    workbook.save(tmp_path / "s.xlsx")
    csv.writer(text := io.StringIO(), delimiter=";").writerows(
        [["My labels"], [], *workbook.active.values]
    )
    saved = write("s.csv", text.getvalue().encode("cp1250", "replace"))
    _, out, _ = lcmt("errors", "tally", tmp_path / "s.xlsx", saved, "--json")
    expected = collections.Counter([*names[:4], names[0], names[5], *["Not labelled"] * 2])
    assert list(map(collections.Counter, json.loads(out).values())) == [expected] * 2

    status, _, err = lcmt("errors", "tally", write("bad.csv", "Line,Category\n1,2\n2,fine\n"))
    assert (status, "bad.csv:3: 'fine' is not a category" in err) == (2, True)
