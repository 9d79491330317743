"""`lcmt evaluate` on the files that other systems and shared tasks come with."""

import importlib.util
import json

import pytest
from sacrebleu.metrics import BLEU, CHRF

from data_pipeline.morphology.lemmatizers import AsTyped
from lcmt_jax.evaluation.scores import Scorer
from lcmt_jax.evaluation.sentence_statistics import METRICS
from lcmt_jax.evaluation.test_sets import from_records

SOURCES = ["The man wears a helmet.", "The helmets are on the old table.", "It rains today."]
REFERENCES = ["Ten muž nosí přilbu.", "Přilby jsou na starém stole.", "Dnes prší."]
OUTPUTS = ["Ten muž nosí přilby.", "Helmy jsou na starém stole.", "Dnes prší."]


def text(lines):
    return "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)


@pytest.fixture
def evaluate(lcmt, write):
    """Each keyword is a flag, with the lines of its file. Returns the scores, or else the error."""

    def evaluate(*flags, lang="cs", **files):
        paths = [f"--{flag}={write(f'{flag}.txt', text(rows))}" for flag, rows in files.items()]
        status, out, err = lcmt("evaluate", f"--target-lang={lang}", "--json", *flags, *paths)
        if status:
            return err
        report = json.loads(out)
        return next(iter(report["systems"].values())) | report | {"log": err}

    return evaluate


@pytest.mark.parametrize("source", [{"source": SOURCES}, {}])
def test_plain_files_score_as_in_sacrebleu(evaluate, source):
    scores = evaluate(**source, reference=REFERENCES, hypotheses=OUTPUTS)
    assert scores["bleu"] == BLEU().corpus_score(OUTPUTS, [REFERENCES]).score
    assert scores["chrf"] == CHRF().corpus_score(OUTPUTS, [REFERENCES]).score
    assert (scores["terms"], scores["cvg_l"]) == (0, None)


def test_glossaries_give_plain_files_their_terms(evaluate, write):
    flags = [
        f"--glossary={write(n, row)}"
        for n, row in [("a.csv", "helmet,přilba\n"), ("b.csv", "table,stůl\n")]
    ]
    scores = evaluate(*flags, source=SOURCES, reference=REFERENCES, hypotheses=OUTPUTS)
    # Only `stole` is in the reference's form, and `přilby` is in another.
    assert [scores[key] for key in ("terms", "cvg", "cvg_l")] == pytest.approx(
        [3, 100 / 3, 200 / 3]
    )


@pytest.mark.parametrize("others", [0, 150])
def test_a_glossary_bans_everywhere_and_skips_addresses(evaluate, write, others):
    bans = ["helma", *(f"slovo{number}" for number in range(others))]
    rows = ["en,cs,status", "helmet,přilba,", *(f",{ban},forbidden" for ban in bans)]
    flag, sources = f"--glossary={write('g.csv', text(rows))}", [*SOURCES[:2], "helmet@example.org"]
    scores = evaluate(flag, source=sources, hypotheses=OUTPUTS)
    assert (scores["terms"], scores["bans_broken"]) == (2, 1)


def test_terms_and_bans_need_no_references(evaluate, lcmt, write):
    test = [
        {"source": SOURCES[0], "terms": ["přilba"], "avoid": ["helma"]},
        {"source": SOURCES[1], "terms": ["přilba"], "avoid": ["helma", "stůl", "židle"]},
        {"source": SOURCES[2]},
    ]
    scores = evaluate(test=test, hypotheses=OUTPUTS)
    assert [scores[key] for key in ("terms", "cvg_l", "bans", "bans_broken")] == [2, 50, 4, 2]
    assert {scores[key] for key in ("bleu", "chrf", "bleu_l", "cvg", "placement")} == {None}
    files = [
        write(name, text(rows)) for name, rows in [("t", test), ("a", OUTPUTS), ("b", REFERENCES)]
    ]
    status, out, _ = lcmt(
        "evaluate", "--target-lang=cs", "--wmt", "--test", files[0], "--hypotheses", *files[1:]
    )
    header, _, first, second = (line.split() for line in out.splitlines()[2:6])
    assert (status, header) == (0, ["Cvg_L", "Bans", "broken"])
    assert (first[1:], second[2:]) == (["50.0", "2"], ["1"])


def test_our_own_output_is_read_and_its_order_checked(evaluate):
    rows = [{"source": s, "translation": t} for s, t in zip(SOURCES, REFERENCES, strict=True)]
    scores = evaluate(source=SOURCES, reference=REFERENCES, hypotheses=rows)
    assert (scores["chrf"], "another source" in scores["log"]) == (100, False)
    log = evaluate(source=SOURCES, reference=REFERENCES, hypotheses=rows[::-1])["log"]
    assert "hypotheses.txt:1: has another source than the test set (2 of 3" in log


WMT25 = [
    {"en": source, "cs": reference, "proper": proper, "random": random, "noterm": {}}
    for source, reference, proper, random in zip(
        SOURCES,
        REFERENCES,
        [{"helmet": "přilba"}, {"helmets": "přilba"}, {}],
        [{"man": "muž"}, {"old": "starém"}, {"today": "dnes"}],
        strict=True,
    )
]


def submission(condition):
    pairs = zip(WMT25, OUTPUTS, strict=True)
    return text({"en": row["en"], "terms": row[condition], "cs": output} for row, output in pairs)


@pytest.mark.parametrize(
    ("condition", "terms", "coverage"), [("proper", 2, 50), ("random", 3, 100), ("noterm", 2, 50)]
)
def test_wmt25_submissions_in_each_condition(evaluate, write, condition, terms, coverage):
    named, other = (write(n, submission(condition)) for n in (f"x.encs.{condition}.jsonl", "y"))
    for flags in (["--hypotheses", named], ["--hypotheses", other, "--condition", condition]):
        scores = evaluate(*flags, test=WMT25)
        assert [scores[key] for key in ("condition", "terms", "cvg_l")] == [
            condition,
            terms,
            coverage,
        ]
        assert scores["bleu"] == BLEU().corpus_score(OUTPUTS, [REFERENCES]).score
        chrf = CHRF(word_order=2).corpus_score(OUTPUTS, [REFERENCES]).score
        assert scores["wmt25"] == {"proper": 50, "random": 100, "chrf++": chrf}


def test_a_submission_is_not_its_own_reference(evaluate, write):
    path = write("x.jsonl", submission("proper"))
    scores = evaluate("--test", path, "--hypotheses", path)
    assert (scores["bleu"], scores["cvg_l"]) == (None, 50)


@pytest.mark.parametrize("condition", ["proper", "random"])
def test_the_real_wmt25_references_have_their_terms(evaluate, real_data, condition):
    path = real_data / "wmt-terminology" / "wmt25.ende.jsonl"
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    flags = ("--test", path, "--condition", condition)
    scores = evaluate(*flags, lang="de", hypotheses=[row["de"] for row in rows])
    assert scores["terms"] == sum(len(row[condition]) for row in rows)
    assert scores["cvg_l"] > 90


CHINESE = (
    ["请打开这个文件夹。", "使用API接口保存文件。"],
    ["请打开那个文件夹。", "使用APIs保存文档。"],
)


@pytest.mark.parametrize("lang", ["zh", "zh-CN", "zho"])
def test_chinese_has_its_tokenizer_and_terms_inside_runs_of_text(evaluate, lang):
    references, outputs = CHINESE
    test = [
        {"source": "a", "terms": [{"target": "文件夹", "inflect": False}], "avoid": ["那个"]},
        {"source": "b", "terms": ["API", "保存", "文件"]},
    ]
    scores = evaluate(lang=lang, test=test, reference=references, hypotheses=outputs)
    assert scores["bleu"] == BLEU(trg_lang="zh").corpus_score(outputs, [references]).score
    assert [scores[key] for key in ("cvg", "cvg_l", "bans_broken", "bleu_l")] == [50, 50, 1, None]
    assert scores["signatures"]["terms"] == "as typed, anywhere in the text"


def test_the_bootstrap_counts_with_the_same_tokenizer():
    references, outputs = CHINESE
    test_set = from_records("", [({"source": "a", "reference": r}, "") for r in references], "en")
    scored = Scorer(test_set, AsTyped("zh")).score(outputs)
    assert METRICS["bleu"](scored.counts.sum(axis=0)) == pytest.approx(scored.scores["bleu"])


@pytest.mark.skipif(bool(importlib.util.find_spec("MeCab")), reason="MeCab is installed")
def test_japanese_without_mecab_is_scored_by_character_and_says_so(evaluate):
    files = {"reference": ["ファイルを開きます。"], "hypotheses": ["ファイルを開く。"]}
    scores = evaluate(lang="ja", **files)
    peer = BLEU(tokenize="char").corpus_score(files["hypotheses"], [files["reference"]])
    assert (scores["bleu"], "sacrebleu[ja]" in scores["log"]) == (peer.score, True)
    assert "pip install" in evaluate("--tokenize=ja-mecab", lang="ja", **files)


def test_without_a_lemmatiser_terms_count_only_as_typed(evaluate):
    test = [{"source": "a", "reference": "Etxe handia da hau.", "terms": ["etxe"]}] * 2
    outputs = ["Etxe handia da hau.", "Etxean dago hau."]
    scores = evaluate(lang="eu", test=test, hypotheses=outputs)
    assert scores["bleu"] == BLEU().corpus_score(outputs, [[test[0]["reference"]] * 2]).score
    assert scores["cvg_l"] == 50
    assert "only as typed" in scores["signatures"]["terms"]
    assert "only as typed" in scores["log"]


@pytest.mark.parametrize(
    ("flags", "files", "message"),
    [
        ([], {}, "give --test, --source or --reference"),
        ([], {"source": SOURCES}, "source.txt: has no references, terms or bans"),
        ([], {"source": []}, "source.txt: is empty"),
        ([], {"source": SOURCES, "test": WMT25}, "give either"),
        ([], {"source": SOURCES, "reference": REFERENCES[:2]}, "reference.txt: has 2 lines"),
        (["--reference=x"], {"reference": REFERENCES}, "is a second reference"),
        (["--glossary=x"], {"reference": REFERENCES}, "give --source too"),
        (["--condition=random"], {"reference": REFERENCES}, 'has no "random" terms'),
        ([], {"test": WMT25, "hypotheses": [{"de": "Ja."}] * 3}, 'hypotheses.txt:1: has no "tr'),
    ],
)
def test_mistakes_with_files(evaluate, flags, files, message):
    assert message in evaluate(*flags, **{"hypotheses": OUTPUTS} | files)
