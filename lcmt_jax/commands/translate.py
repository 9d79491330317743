"""Translate a file or standard input, writing one line for each line."""

import argparse
import logging
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.files import name_of
from data_pipeline.terminology.requests import json_line
from lcmt_jax.commands.options import add_input_arguments, input_requests
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.decoding.settings import MODES, TERM_FORMS
from lcmt_jax.model.settings import DTYPES

logger = logging.getLogger(__name__)

TERMS_UNMET = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", type=Path, metavar="INPUT", help="default: standard input"
    )
    parser.add_argument("--model", type=Path, required=True, metavar="DIR", help="a model folder")
    add_input_arguments(parser, glossary_required=False)
    parser.add_argument(
        "--mode", choices=MODES, default="hybrid", help="how terms are used (default: hybrid)"
    )
    parser.add_argument(
        "--term-form",
        choices=TERM_FORMS,
        help="how the model reads the terms (default: as it did in training)",
    )
    parser.add_argument("--output-format", choices=("text", "jsonl"), default="text")
    parser.add_argument(
        "--strict", action="store_true", help=f"exit with status {TERMS_UNMET} if any term is unmet"
    )
    parser.add_argument("--dtype", choices=DTYPES, help="default: the one used in training")
    parser.add_argument("--beam", type=int, metavar="N", help="default: the model's")
    parser.add_argument("--batch-size", type=int, metavar="N", help="default: the model's")
    parser.add_argument(
        "--n-best", type=int, default=1, metavar="N", help="list N translations in JSON output"
    )
    parser.add_argument(
        "--hunspell", type=Path, metavar="FILE.dic", help="a dictionary for more target word forms"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.n_best > 1 and arguments.output_format != "jsonl":
        raise InputError(
            "text output has one translation a line; add --output-format jsonl to --n-best"
        )
    set_up_jax()
    from data_pipeline.terminology.glossary.loading import Glossary
    from lcmt_jax.translator import Translator

    translator = Translator.load(
        arguments.model, hunspell=arguments.hunspell, dtype=arguments.dtype
    )
    if translator.model.generated:
        logger.info(
            "This model was trained on the demo's generated text, and knows only its grammar."
        )
    glossary = arguments.glossary and Glossary.load(
        arguments.glossary, *translator.languages, arguments.encoding
    )
    results = translator.stream(
        input_requests(arguments, translator.languages),
        glossary=glossary,
        mode=arguments.mode,
        beam=arguments.beam,
        batch_size=arguments.batch_size,
        n_best=arguments.n_best,
        term_form=arguments.term_form,
    )
    all_met = True
    for number, result in enumerate(results, 1):
        print(json_line(result.as_json()) if arguments.output_format == "jsonl" else result.text)
        if result.unmet:
            all_met = False
            logger.warning(
                "%s:%d: unmet: %s", name_of(arguments.input), number, ", ".join(result.unmet)
            )
    return TERMS_UNMET if arguments.strict and not all_met else 0
