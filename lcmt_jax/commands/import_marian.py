"""Turn a Marian or OPUS-MT model into a model folder."""

import argparse
import logging

from lcmt_jax.commands import options
from lcmt_jax.decoding.settings import DEFAULT_DECODE

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a Marian folder or .npz file, a Hugging Face MarianMT folder, or a hub name",
    )
    options.add_path(parser, "--output", "DIR", required=True, help="a new folder")
    options.add_language_arguments(parser)
    parser.add_argument(
        "--language-tag", metavar="TAG", help="as in >>TAG<< (default: the target language's)"
    )
    parser.add_argument(
        "--pre-norm-keys",
        choices=("raw", "normalised"),
        help="what a pre-norm model's self-attention reads (default: by Marian's version)",
    )


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.storage.importers.marian.importing import import_marian
    from lcmt_jax.storage.model_folder import save_model

    options.check_new_folder(arguments.output)
    raw_keys = {"raw": True, "normalised": False}.get(arguments.pre_norm_keys)
    lemmatizers, tag = options.lemmatizers_of(arguments), arguments.language_tag
    model = import_marian(arguments.source, lemmatizers, DEFAULT_DECODE, tag, raw_keys)
    save_model(model, arguments.output)
    logger.info("The model is in %s; it searches with beam %d", arguments.output, model.decode.beam)
    return 0
