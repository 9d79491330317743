"""Run folders whose translations are given, so that every figure can be worked out by hand."""

import json

from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.evaluation import run_files
from lcmt_jax.evaluation.scores import Scorer
from lcmt_jax.evaluation.test_sets import Example, ExpectedTerm, TermTestSet

MARKUP = '</script><img src=x onerror="document.title=1"> 😀 & $x$ \\ |'
SENTENCES = 30
RIGHT, UNINFLECTED, WITHOUT = "Muž nosí přilbu .", "Muž nosí přilba .", "Muž nosí klobouk ."


def make_run(folder, lemmatizer, rows, test="test", reference=RIGHT):
    """`rows` gives how many outputs are right and how many uninflected; the rest lack the term."""
    examples = [
        Example(
            Request(f"{MARKUP} A man wears helmet {n}.", (Term(("přilba",)),)),
            f"{MARKUP} {reference}",
            (ExpectedTerm(("přilba",), "přilbu"),),
        )
        for n in range(SENTENCES)
    ]
    test_set = TermTestSet(str(folder), examples)
    scorer = Scorer(test_set, lemmatizer, frequencies={"přilba": 6})
    outputs = {}
    for row, (right, uninflected) in rows.items():
        texts = [RIGHT] * right + [UNINFLECTED] * uninflected + [WITHOUT] * SENTENCES
        outputs[row] = [f"{MARKUP} {text}" for text in texts[:SENTENCES]]
    scored = {row: scorer.score(lines) for row, lines in outputs.items()}
    run_files.write_translations(folder, test, test_set, outputs, scored)
    scores = scorer.summary(scored) | run_files.checksums_of(test_set)
    scores |= {"more": {}, "split": test, "format_version": run_files.FORMAT}
    scores |= {"examples": [MARKUP], "curves": {"train/loss": [[1, 5.0], [2, 4.0]]}}
    run_files.write_scores(folder, scores, {test: {r: s.counts for r, s in scored.items()}})
    settings = {"preset": "small", "data.source_lang": "en", "data.target_lang": "cs"}
    (folder / run_files.RECORD).write_text(json.dumps(settings | {"data.corpus": str(folder)}))
    return folder
