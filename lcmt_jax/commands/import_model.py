"""Turn a Marian or T5 model, from a folder or the Hugging Face hub, into a model folder."""

import argparse
import logging

from lcmt_jax.commands.options import add_pair_arguments, add_path, check_new_folder
from lcmt_jax.commands.runtime import set_up_jax

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="DIR_OR_HUB_NAME", help="such as google-t5/t5-small")
    add_path(parser, "--output", "DIR", required=True, help="a new folder")
    add_pair_arguments(parser)
    parser.add_argument(
        "--dtype", choices=("float32", "int8"), default="float32", help="int8 cannot be fine-tuned"
    )


def run(arguments: argparse.Namespace) -> int:
    check_new_folder(arguments.output)
    set_up_jax()
    from lcmt_jax.storage.model_folder import save_model
    from lcmt_jax.storage.pretrained import convert
    from lcmt_jax.translator import Translator

    model = convert(arguments.source, arguments.source_lang, arguments.target_lang)
    save_model(model.in_dtype(arguments.dtype, arguments.source), arguments.output)
    # Test the saved folder and not the model in memory, as users will load the folder.
    Translator.load(arguments.output).self_test()
    logger.info("The model is in %s", arguments.output)
    return 0
