"""Score any system's translations and their terms, and compare each file with the first."""

import argparse
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.support.language_tags import standard_tag
from data_pipeline.terminology.wmt import WMT25_CONDITIONS
from lcmt_jax.commands.options import add_path, add_test_arguments

if TYPE_CHECKING:
    from data_pipeline.morphology.lemmatizers import Lemmatizer
    from data_pipeline.terminology.glossary.matching import Matcher
    from lcmt_jax.evaluation.test_sets import Record

logger = logging.getLogger(__name__)

TOKENIZERS = ("13a", "intl", "char", "none", "zh", "ja-mecab", "ko-mecab")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_test_arguments(parser, required=False)
    add_path(parser, "--source", "FILE", help="instead of --test: one sentence a line")
    add_path(parser, "--reference", "FILE", action="append", help="one translation a line")
    add_path(
        parser,
        "--hypotheses",
        "FILE",
        nargs="+",
        action="extend",
        required=True,
        help="one translation a line, the JSON lines of lcmt translate, or a WMT25 submission",
    )
    add_path(
        parser,
        "--glossary",
        "FILE",
        action="append",
        help="also score the terms and bans that this asks of each source; may be repeated",
    )
    parser.add_argument(
        "--condition",
        choices=WMT25_CONDITIONS,
        help="of a WMT25 test set (default: as all the hypotheses are named, or else proper)",
    )
    parser.add_argument(
        "--tokenize", choices=TOKENIZERS, help="for BLEU (default: the target language's)"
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
    from data_pipeline.morphology.lemmatizers import AsTyped, any_lemmatizer
    from lcmt_jax.evaluation import wmt25
    from lcmt_jax.evaluation.hypotheses import read_hypotheses
    from lcmt_jax.evaluation.inflection_errors import MIN_WORDS, InflectionJudge
    from lcmt_jax.evaluation.placement import with_terms_moved
    from lcmt_jax.evaluation.scores import Scorer
    from lcmt_jax.evaluation.table import format_table
    from lcmt_jax.evaluation.test_sets import from_records, with_glossary

    languages = (standard_tag(arguments.source_lang), standard_tag(arguments.target_lang))
    lemmatizer = any_lemmatizer(languages[1], arguments.udpipe)
    records, condition = _records(arguments, languages), arguments.condition
    if condition or wmt25.has_conditions(records):
        condition = condition or wmt25.condition_of(arguments.hypotheses)
        records = wmt25.in_condition(records, condition)
    name = str(arguments.test or arguments.source or arguments.reference[0])
    test_set = from_records(name, records, languages[0])
    sources = [example.request.source for example in test_set.examples]
    files = {
        str(path): read_hypotheses(path, len(sources), languages, sources)
        for path in arguments.hypotheses
    }
    if arguments.glossary:
        matcher = _matcher(arguments.glossary, languages[0], lemmatizer)
        test_set = with_glossary(test_set, matcher, files.values())
    has_terms = any(example.expected or example.request.avoid for example in test_set.examples)
    if not (has_terms or test_set.has_references or arguments.glossary):
        raise InputError(
            f"{name}: has no references, terms or bans to score; give --reference or --glossary"
        )
    if arguments.glossary and not has_terms:
        logger.warning("%s: no term or ban of the glossary applies to it", name)
    if has_terms and isinstance(lemmatizer, AsTyped):
        logger.warning(
            "'%s' has no lemmatiser, so terms count only as typed; --udpipe gives it one",
            arguments.target_lang,
        )
    systems = {}
    for path, outputs in files.items():
        systems[path] = outputs
        if arguments.move_terms:
            systems[f"{path}, moved"] = with_terms_moved(test_set, outputs, lemmatizer)
    judge, text = None, arguments.target_text
    if text and not (judge := InflectionJudge.learn(map(clean, read_lines(text)), lemmatizer)):
        raise InputError(f"{text}: has under {MIN_WORDS:,} words to learn from; give more text")
    report = Scorer(test_set, lemmatizer, judge, tokenizer=arguments.tokenize).compare(systems)
    if condition:
        report["condition"] = condition
        for row, scores in wmt25.wmt25_scores(records, systems, languages[0], lemmatizer).items():
            report["systems"][row]["wmt25"] = scores
    if arguments.json:
        print(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        print(format_table(report, wmt=arguments.wmt))
    return 0


def _records(arguments: argparse.Namespace, languages: tuple[str, str]) -> list["Record"]:
    """The sentences of --test or --source, with the lines of --reference."""
    from lcmt_jax.evaluation.hypotheses import read_aligned
    from lcmt_jax.evaluation.test_sets import read_test_records

    test, source = arguments.test, arguments.source
    reference, *others = arguments.reference or [None]
    if test and source:
        raise InputError("--test has the sources already; give either that or --source")
    if others:
        raise InputError(f"{others[0]}: is a second reference; give --reference once")
    if not (path := test or source or reference):
        raise InputError("there is nothing to score against; give --test, --source or --reference")
    if arguments.glossary and not (test or source):
        raise InputError("--glossary finds its terms in the source; give --source too")
    if test:
        records = read_test_records(test, languages)
    else:
        lines = list(read_lines(path))
        while lines and not lines[-1].strip():
            lines.pop()
        records = [
            ({"source": line if source else ""}, f"{path}:{n}") for n, line in enumerate(lines, 1)
        ]
    if not records:
        raise InputError(f"{path}: is empty; check the path")
    if reference:
        pairs = zip(records, read_aligned(reference, len(records)), strict=True)
        return [(fields | {"reference": line}, place) for (fields, place), line in pairs]
    # A submission that is its own test set has its translations where the references would be.
    if test and test.resolve() in [path.resolve() for path in arguments.hypotheses]:
        return [
            (row | {"reference": None} if "conditions" in row else row, at) for row, at in records
        ]
    return records


def _matcher(paths: list[Path], source_lang: str, target: "Lemmatizer") -> "Matcher":
    from data_pipeline.morphology.lemmatizers import any_lemmatizer
    from data_pipeline.terminology.glossary.loading import Glossary
    from data_pipeline.terminology.glossary.matching import Matcher
    from lcmt_jax.evaluation.coverage import phrases_for

    glossary = Glossary.load(paths, source_lang, target.language)
    return Matcher(glossary, any_lemmatizer(source_lang), target, phrases_for(target))
