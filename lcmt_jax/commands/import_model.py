"""Turn a Marian or T5 model, from a folder or the Hugging Face hub, into a model folder."""

import argparse
import logging
from pathlib import Path

from lcmt_jax.commands.options import add_pair_arguments, check_new_folder
from lcmt_jax.commands.runtime import set_up_jax

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="DIR_OR_HUB_NAME", help="such as google-t5/t5-small")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add_pair_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    check_new_folder(arguments.output)
    set_up_jax()
    from lcmt_jax.storage.model_folder import save_model
    from lcmt_jax.storage.pretrained import convert
    from lcmt_jax.translator import Translator

    save_model(
        convert(arguments.source, arguments.source_lang, arguments.target_lang), arguments.output
    )
    # The folder is what users will load, so that is what is tested.
    Translator.load(arguments.output).self_test()
    logger.info("The model is in %s", arguments.output)
    return 0
