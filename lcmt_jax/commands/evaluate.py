"""Score translations of a test set with terms, and compare each file with the first."""

import argparse
import json

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from lcmt_jax.commands.options import add_path, add_test_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_test_arguments(parser)
    add_path(
        parser, "--hypotheses", "FILE", nargs="+", required=True, help="one translation a line"
    )
    add_path(
        parser,
        "--target-text",
        "FILE",
        help="estimate inflection errors, learning from this text in the target language",
    )
    parser.add_argument(
        "--move-terms", action="store_true", help="also score each file with its terms moved"
    )
    parser.add_argument("--wmt", action="store_true", help="also show the WMT terminology metrics")
    parser.add_argument("--json", action="store_true", help="print every score as JSON")


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.morphology.lemmatizers import load_lemmatizer
    from lcmt_jax.evaluation.hypotheses import read_hypotheses
    from lcmt_jax.evaluation.inflection_errors import MIN_WORDS, InflectionJudge
    from lcmt_jax.evaluation.placement import with_terms_moved
    from lcmt_jax.evaluation.scores import Scorer
    from lcmt_jax.evaluation.table import format_table
    from lcmt_jax.evaluation.test_sets import read_test_set

    lemmatizer = load_lemmatizer(arguments.target_lang, arguments.udpipe)
    test_set = read_test_set(arguments.test, (arguments.source_lang, arguments.target_lang))
    systems = {}
    for path in arguments.hypotheses:
        systems[str(path)] = outputs = read_hypotheses(path, len(test_set.examples))
        if arguments.move_terms:
            systems[f"{path}, moved"] = with_terms_moved(test_set, outputs, lemmatizer)
    judge, text = None, arguments.target_text
    if text and not (judge := InflectionJudge.learn(map(clean, read_lines(text)), lemmatizer)):
        raise InputError(f"{text}: has under {MIN_WORDS:,} words to learn from; give more text")
    report = Scorer(test_set, lemmatizer, judge).compare(systems)
    if arguments.json:
        print(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        print(format_table(report, wmt=arguments.wmt))
    return 0
