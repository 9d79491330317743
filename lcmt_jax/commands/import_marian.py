"""Turn a Marian or OPUS-MT model into a model folder."""

import argparse
import dataclasses
import logging
from pathlib import Path

from data_pipeline.errors import InputError
from lcmt_jax.commands.options import add_language_arguments, lemmatizers_of
from lcmt_jax.config import KEYS
from lcmt_jax.decoding.settings import DecodeSettings

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a Marian folder or .npz file, a Hugging Face MarianMT folder, or a hub name",
    )
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add_language_arguments(parser)
    parser.add_argument(
        "--language-tag", metavar="TAG", help="as in >>TAG<< (default: the target language's)"
    )
    parser.add_argument(
        "--pre-norm-keys",
        choices=("raw", "normalised"),
        help="what a pre-norm model's self-attention reads (default: by Marian's version)",
    )


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.storage.marian.importing import import_marian
    from lcmt_jax.storage.model_folder import save_model

    if arguments.output.is_file() or any(arguments.output.glob("*")):
        raise InputError(f"{arguments.output}: exists and is not empty; give another --output")
    names = (field.name for field in dataclasses.fields(DecodeSettings))
    decode = DecodeSettings(**{name: KEYS[f"decode.{name}"].default for name in names})
    raw_keys = {"raw": True, "normalised": False}.get(arguments.pre_norm_keys)
    model = import_marian(
        arguments.source, lemmatizers_of(arguments), decode, arguments.language_tag, raw_keys
    )
    save_model(model, arguments.output)
    logger.info("The model is in %s; it searches with beam %d", arguments.output, model.decode.beam)
    return 0
