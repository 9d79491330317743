"""What a report says, and its Markdown, LaTeX and saved scores."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import MARKUP, RIGHT, WITHOUT, make_run
from markdown_it import MarkdownIt

from data_pipeline.support.package_data import read_table
from data_pipeline.terminology.terms import Request
from launch.plan import make_plan
from launch.sweeps import load_sweep
from lcmt_jax.evaluation import run_files
from lcmt_jax.evaluation.report import claims, exports, plots
from lcmt_jax.evaluation.report.comparisons import compare
from lcmt_jax.evaluation.report.run_folders import find_groups
from lcmt_jax.evaluation.report.tables import ALL_COLUMNS
from lcmt_jax.evaluation.scores import Scorer
from lcmt_jax.evaluation.sentence_statistics import METRICS
from lcmt_jax.evaluation.test_sets import Example, ExpectedTerm, TermTestSet

ROOT = Path(__file__).parents[2]


@pytest.fixture
def sweep(tmp_path, czech):
    make_run(tmp_path / "sweep/baseline", czech, {"none": (15, 0), "forced": (0, 30)})
    make_run(tmp_path / "sweep/lemma_suffix-small", czech, {"none": (14, 0), "learned": (27, 3)})
    surface = {"learned-lemma": (3, 27), "learned-reference": (27, 0)}
    return make_run(tmp_path / "sweep/surface_suffix", czech, surface).parent


def test_a_table_has_our_figures_beside_the_papers_and_says_what_has_not_run(sweep):
    tables, left_out = compare(*find_groups([sweep]))
    table = next(table for table in tables if "(Table 1)" in table.title)
    rows = {label: dict(zip(table.header[1:], cells, strict=True)) for label, *cells in table.rows}
    assert [rows["Baseline"][name] for name in ("Cvg", "Paper: Cvg")] == ["50.0", "68.84"]
    assert [rows["Random, lemma; lemmas"][name] for name in ("Cvg", "Cvg_L")] == ["90.0*", "100.0*"]
    assert rows["Dictionary, lemma; lemmas (not run)"]["Cvg"] == "-"
    assert [v.outcome for v in table.verdicts] == ["failed", "not run", "held", *["not run"] * 3]
    assert "Factors (Table 16)" in left_out


@pytest.mark.parametrize(
    ("checks", "outcome"),
    [
        ([("learned", "above", "base")], "held"),
        ([("base", "above", "learned")], "failed"),
        ([("base", "above", "none")], "not shown"),
        ([("none", "near", "base")], "held"),
        ([("base", "near", "learned")], "failed"),
        ([("learned", "above", "base"), ("base", "above", "none")], "held in part"),
        ([("learned", "above", "base"), ("base", "above", "learned")], "failed"),
        ([("learned", "above", "base"), ("base", "above", "absent")], "not run"),
    ],
)
def test_a_claim_holds_only_if_each_of_its_checks_does(sweep, checks, outcome):
    baseline, lemma, _ = find_groups([sweep])[0].runs
    systems = {row: lemma.systems["test", row] for row in ("none", "learned")}
    systems["base"] = baseline.systems["test", "none"]
    listed = [{"score": "Cvg", "of": a, kind: b, "margin": 4} for a, kind, b in checks]
    assert claims.judge({"text": "", "checks": listed}, systems.get).outcome == outcome


def test_runs_on_other_sentences_are_neither_pooled_nor_paired(tmp_path, czech):
    make_run(tmp_path / "a/baseline", czech, {"none": (0, 0), "forced": (0, 30)})
    make_run(tmp_path / "b/lemma_suffix", czech, {"learned": (30, 0)}, reference="Nosí přilbu.")
    [group] = find_groups([tmp_path / "a/baseline", tmp_path / "b/lemma_suffix"])
    assert list(group.by_test_set()) == ["test", "test of lemma_suffix"]
    [table] = compare(group).tables
    cells = {label: dict(zip(table.header[1:], row, strict=True)) for label, *row in table.rows}
    assert cells["Baseline, forced"]["Cvg_L"] == "100.0*"
    assert cells["Lemma, learned"]["Cvg_L"] == "100.0"


def test_the_demo_does_not_take_the_place_of_a_real_run(sweep, czech):
    record = make_run(sweep / "lemma_suffix", czech, {"learned": (0, 0)}) / "experiment.json"
    record.write_text(record.read_text().replace('"small"', '"demo"'))
    tables = compare(*find_groups([sweep])).tables
    compared = {system.run.name for table in tables for system in table.systems}
    assert compared == {"baseline", "lemma_suffix-small", "surface_suffix"}


def test_a_mark_is_on_the_word_that_has_the_references_form(czech, tmp_path):
    term = ExpectedTerm(("přilba",), "přilbu")
    test_set = TermTestSet("one", [Example(Request("A helmet."), RIGHT, (term,))])
    outputs = {"row": ["přilba a přilbu"]}
    scored = {"row": Scorer(test_set, czech).score(outputs["row"])}
    run_files.write_translations(tmp_path, "one", test_set, outputs, scored)
    marks = json.loads((tmp_path / "translations/one.marks.json").read_text())
    assert marks == {"row": [[[run_files.IN_FORM, 9, 15]]]}


def test_a_row_may_be_tested_against_another_than_the_first(tmp_path, czech):
    rows = {"none": (0, 0), "learned": (27, 0), "hybrid": (28, 0)}
    [table] = compare(*find_groups([make_run(tmp_path / "headline", czech, rows)])).tables
    column = table.header.index("Cvg")
    assert [row[column] for row in table.rows] == ["0.0", "90.0*", "-", "93.3"]
    assert table.rows[-1][0] == "hybrid (tested against row 2)"


def test_repeating_each_sentence_makes_no_difference_more_significant(czech):
    def p_value(copies):
        term = ExpectedTerm(("přilba",), "přilbu")
        examples = [Example(Request(f"Helmet {n}."), RIGHT, (term,)) for n in range(30)] * copies
        systems = {name: ([RIGHT] * n + [WITHOUT] * (30 - n)) * copies for name, n in rights}
        report = Scorer(TermTestSet("repeated", examples), czech).compare(systems)
        return report["systems"]["b"]["p_values"]["cvg"]

    rights = [("a", 15), ("b", 17)]
    assert p_value(8) == pytest.approx(p_value(1), abs=0.1)
    assert p_value(8) > 0.05


def test_two_runs_of_one_name_are_not_saved_over_each_other(tmp_path, czech, lcmt):
    runs = [make_run(tmp_path / own / "run", czech, {"none": (1, 1)}) for own in "ab"]
    status, _, err = lcmt("report", *runs, "--save-scores", tmp_path / "saved")
    assert (status, "another run has its name" in err) == (2, True)


def test_seeds_get_their_spread_and_labels_their_column(sweep, czech, write):
    for seed, right in ((1, 24), (2, 30)):
        make_run(sweep / f"lemma_suffix_seed{seed}", czech, {"learned": (right, 0)})
    write("sweep/baseline/labels/model-labelled.tsv", "Line\tCategory\n1\t2\n2\t2\n3\t6\n")
    tables = {table.title: table for table in compare(*find_groups([sweep])).tables}
    assert tables["Three seeds"].rows[-1][2] == "90.0 ± 10.0"
    labels = tables["Labelled misses (Table 9)"]
    assert labels.header[1:3] == ["baseline, model-labelled", "Paper: baseline"]
    assert [row[1:3] for row in labels.rows[:2]] == [["0", "2"], ["2", "65"]]


def test_a_file_among_the_labels_is_never_passed_over(sweep, write, lcmt):
    write("sweep/baseline/labels/mine.tab", "Line\tCategory\n1\t2\n")
    write("sweep/baseline/labels/.~lock.mine.tab#", "open in a spreadsheet")
    assert lcmt("report", sweep, "--latex", sweep / "r.tex")[0] == 0
    assert "baseline, mine" in (sweep / "r.tex").read_text("utf-8")
    write("sweep/baseline/labels/mine.csv", "Line,Category\n1,1\n2,1\n")
    assert lcmt("report", sweep, "--markdown", sweep / "r.md")[0] == 0
    written = (sweep / "r.md").read_text("utf-8")
    assert "| baseline, mine.csv | baseline, mine.tab |" in written
    assert "| Incorrect inflection | 2 | 0 |" in written
    write("sweep/baseline/labels/more.ods", "PK\x03\x04")
    status, _, err = lcmt("report", sweep, "--latex", sweep / "r.tex")
    assert (status, "more.ods: is not a readable XLSX" in err) == (2, True)


def test_saved_scores_hold_no_text_or_path_and_give_the_same_tables(sweep, tmp_path, lcmt):
    saved = tmp_path / "saved/sweep"
    assert lcmt("report", sweep, "--save-scores", saved, "--markdown", tmp_path / "1/r.md")[0] == 0
    assert lcmt("report", saved, "--markdown", tmp_path / "2/r.md")[0] == 0
    for name in ("r.md", "r.svg"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()
    text = "".join(path.read_text("utf-8") for path in saved.rglob("*.json"))
    assert "script" not in text
    assert str(tmp_path) not in text


@given(st.text("ab 1_*`[]()<>|#&~$\\!-.:\n", min_size=1).filter(str.strip))
def test_any_name_stays_text_in_a_markdown_table(name):
    table = f"| A | B |\n| --- | --- |\n| {exports._markdown(name)} | end |"
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table)
    cells = [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]
    assert cells[2:] == [[("text", " ".join(name.split()))], [("text", "end")]]


def test_latex_keeps_names_as_text_and_the_papers_columns_apart(sweep, czech, tmp_path, lcmt):
    make_run(sweep / "[a] \\input{b} 5% & c_d", czech, {"none": (1, 1)})
    assert lcmt("report", sweep, "--latex", tmp_path / "r.tex")[0] == 0
    text = (tmp_path / "r.tex").read_text("utf-8")
    assert r"{[}a{]} \textbackslash{}input\{b\} 5\% \& c\_d & none & " in text
    assert r"\multicolumn{4}{c}{Ours} & \multicolumn{4}{c}{Paper}" in text


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("metrics.json", "{", "baseline: its scores are damaged"),
        ("counts.npz", "PK", "baseline: its scores are damaged"),
        ("metrics.json", "{}", "only rescores it"),
        ("metrics.json", '{"format_version": 99}', "upgrade lcmt-jax"),
        ("translations/test.none.txt", MARKUP, "does not match the scores"),
    ],
)
def test_a_damaged_run_is_named_and_nothing_is_written(sweep, lcmt, file, content, message):
    (sweep / "baseline" / file).write_text(content, "utf-8")
    status, _, err = lcmt("report", sweep, "--output", sweep / "r.html")
    assert status == 2
    assert message in err
    assert not (sweep / "r.html").exists()


def test_an_unfinished_run_is_named_and_a_folder_without_runs_is_refused(sweep, lcmt):
    (sweep / "baseline/metrics.json").unlink()
    status, _, err = lcmt("report", sweep, "--latex", sweep / "r.tex")
    assert (status, "left out: baseline" in err) == (0, True)
    assert "holds no finished run" in lcmt("report", sweep.parent, "--latex", sweep / "r.tex")[2]


def test_the_sweeps_make_every_system_that_the_comparisons_name(corpus, write):
    inputs = {"corpus": corpus, "dictionary": write("d.tsv", "dog\tpes\n")}
    runs = make_plan(load_sweep("multi30k"), corpus / "unused", inputs).runs
    budgets = {(run.train.steps, run.stream.rows) for run in runs.values() if not run.init_from}
    assert len(budgets - {(runs["headline"].train.steps, 32)}) == 1
    for path in corpus.glob("*.cs"):
        write(f"german/{path.stem}.de", path.read_text("utf-8"))
        german = write(f"german/{path.stem}.en", path.with_suffix(".en").read_text("utf-8")).parent
    inputs = {"corpus": german, "wmt25": write("wmt25.jsonl", '{"source": "a"}\n')}
    runs = {**runs, **make_plan(load_sweep("libreoffice_de"), corpus / "unused", inputs).runs}
    for table in read_table("lcmt_jax.evaluation.report", "comparisons")["tables"]:
        checks = [check for claim in table.get("claims", ()) for check in claim["checks"]]
        assert {*table.get("columns", ()), *(c["score"] for c in checks)} <= ALL_COLUMNS.keys()
        assert {row.get("against") for row in table.get("rows", ())} <= {
            None,
            *(row["of"] for row in table.get("rows", ())),
        }
        entries = [*table.get("rows", ()), *checks]
        for name in (own[key] for own in entries for key in ("of", "above", "near") if key in own):
            run, row, test, *_ = *name.split(), table["set"]
            made = runs["headline" if run == "best" else run].test
            rows = [*made.modes, *(f"learned-{form}" for form in made.term_forms)]
            assert row in rows + [f"{own}-moved" for own in rows if made.move_terms], name
            assert test in ("test", *(Path(path).stem for path in made.sets)), name


def test_the_numbers_of_runs_that_score_alike_stand_apart_in_the_plot(tmp_path, czech):
    for name in "abcdef":
        make_run(tmp_path / name, czech, {"learned": (24, 5)})
    [group] = find_groups([tmp_path])
    svg = plots.coverage_against_bleu(group, "test", group.by_test_set()["test"]).svg
    places = re.findall(r'<text[^>]* x="([\d.]+)" y="([\d.]+)"[^>]*>[1-6]</text>', svg)
    assert len(places) == 12
    for one, other in itertools.combinations(np.array(places, float), 2):
        assert np.abs(one - other).max() > 4  # A digit's width, in points.


def test_the_committed_counts_add_up_to_the_committed_scores():
    for run in (run for group in find_groups([*ROOT.glob("results/*/")]) for run in group.runs):
        for (test, row), system in run.systems.items():
            total = run.counts[test][row].sum(axis=0)
            scores = [system.scores[name] for name in METRICS]
            assert np.allclose([metric(total) for metric in METRICS.values()], scores)


def test_the_results_page_and_the_readme_show_the_committed_scores(tmp_path, lcmt):
    sweeps = sorted(ROOT.glob("results/*/"), reverse=True)
    assert lcmt("report", *sweeps, "--markdown", tmp_path / "results.md")[0] == 0
    fresh, shipped = (path / "results.md" for path in (tmp_path, ROOT / "docs"))
    assert fresh.read_text("utf-8") == shipped.read_text("utf-8"), "run `make results`"
    systems = json.loads((ROOT / "results/multi30k/headline/metrics.json").read_text())["systems"]
    rows = re.findall(r"^\| `(\w+)`.*?\| (.*) \|$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert dict(rows) == {
        mode: " | ".join(f"{own[name]:.1f}" for name in ("bleu", "cvg_l", "cvg"))
        for mode, own in systems.items()
    }
