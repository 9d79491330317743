"""Export a sample of missed terms as a sheet to label, or tally the labels."""

import argparse
import json
import logging

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from lcmt_jax.commands.options import add_path, add_test_arguments, positive

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    sample = actions.add_parser("sample", help="write terms that lack the reference's form")
    add_test_arguments(sample)
    add_path(sample, "--hypotheses", "FILE", required=True, help="one translation a line")
    add_path(sample, "--output", "FILE.xlsx", required=True)
    sample.add_argument("--size", type=positive, default=100, metavar="N", help="default: 100")
    sample.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    tally = actions.add_parser("tally", help="count the categories in labelled sheets")
    add_path(tally, "sheets", "SHEET", nargs="+", help="XLSX, CSV or TSV")
    tally.add_argument("--json", action="store_true", help="print the counts as JSON")


def run(arguments: argparse.Namespace) -> int:
    (_sample if arguments.action == "sample" else _tally)(arguments)
    return 0


def _sample(arguments: argparse.Namespace) -> None:
    from data_pipeline.morphology.lemmatizers import load_lemmatizer
    from lcmt_jax.evaluation.error_analysis import find_misses, sample_misses
    from lcmt_jax.evaluation.hypotheses import read_hypotheses
    from lcmt_jax.evaluation.label_sheets import as_workbook
    from lcmt_jax.evaluation.test_sets import read_test_set

    if arguments.output.suffix.lower() != ".xlsx":
        raise InputError(
            f"{arguments.output}: only a workbook keeps cells as text; end it in .xlsx"
        )
    if arguments.output.exists():
        raise InputError(f"{arguments.output}: exists and may hold labels; give another --output")
    languages = (arguments.source_lang, arguments.target_lang)
    test_set = read_test_set(arguments.test, languages)
    outputs = read_hypotheses(arguments.hypotheses, len(test_set.examples), languages)
    lemmatizer = load_lemmatizer(arguments.target_lang, arguments.udpipe)
    misses = find_misses(test_set, outputs, lemmatizer)
    chosen = sample_misses(misses, arguments.size, arguments.seed)
    write_atomically(arguments.output, as_workbook(chosen))
    logger.info("Wrote %d of the %d misses to %s", len(chosen), len(misses), arguments.output)


def _tally(arguments: argparse.Namespace) -> None:
    from tabulate import tabulate

    from lcmt_jax.evaluation.label_sheets import CATEGORIES, UNLABELLED, tally

    counts = {str(path): tally(path) for path in arguments.sheets}
    categories = (*CATEGORIES, UNLABELLED)
    rows = [[name, *(sheet[name] for sheet in counts.values())] for name in categories]
    print(json.dumps(counts, indent=2) if arguments.json else tabulate(rows, ["", *counts]))
