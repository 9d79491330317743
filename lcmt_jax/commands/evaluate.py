"""Score translations of a test set with terms, and compare each file with the first."""

import argparse
import json
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.files import read_lines
from data_pipeline.terminology.requests import parse_json_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--test",
        type=Path,
        required=True,
        metavar="TERMS.jsonl",
        help="sentences with terms and a reference, or a WMT terminology file",
    )
    parser.add_argument(
        "--hypotheses",
        type=Path,
        nargs="+",
        required=True,
        metavar="FILE",
        help="one translation a line",
    )
    parser.add_argument("--target-lang", required=True, metavar="CODE")
    parser.add_argument(
        "--source-lang",
        default="en",
        metavar="CODE",
        help="needed only for WMT files (default: en)",
    )
    parser.add_argument(
        "--udpipe", type=Path, metavar="MODEL", help="lemmatise with this instead of simplemma"
    )
    parser.add_argument("--json", action="store_true", help="print every score as JSON")


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.morphology.lemmatizers import load_lemmatizer
    from lcmt_jax.evaluation.scores import Scorer
    from lcmt_jax.evaluation.table import format_table
    from lcmt_jax.evaluation.test_sets import read_test_set

    lemmatizer = load_lemmatizer(arguments.target_lang, arguments.udpipe)
    test_set = read_test_set(arguments.test, (arguments.source_lang, arguments.target_lang))
    systems = {
        str(path): _read_hypotheses(path, len(test_set.examples)) for path in arguments.hypotheses
    }
    report = Scorer(test_set, lemmatizer).compare(systems)
    print(
        json.dumps(report, indent=2, ensure_ascii=False) if arguments.json else format_table(report)
    )
    return 0


def _read_hypotheses(path: Path, count: int) -> list[str]:
    """Plain text, or the JSON lines that `lcmt translate` writes."""
    lines = list(read_lines(path))
    if len(lines) < count or any(line.strip() for line in lines[count:]):
        raise InputError(
            f"{path}: has {len(lines)} lines but the test set has {count}; "
            "give one translation a line"
        )
    lines = lines[:count]
    if lines[0].startswith('{"'):
        for index, line in enumerate(lines):
            text = parse_json_line(line, f"{path}:{index + 1}").get("translation")
            if not isinstance(text, str):
                raise InputError(
                    f'{path}:{index + 1}: has no "translation"; give the output of lcmt translate'
                )
            lines[index] = text
    return lines
