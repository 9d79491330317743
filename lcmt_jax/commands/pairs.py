"""Show the sentence pairs that training would take from translation memories, as TSV."""

import argparse
import logging

from lcmt_jax.commands.options import add_path

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "memory", "MEMORY", help="a TMX, XLIFF, PO or TSV file, or a folder")
    parser.add_argument("--source-lang", required=True, metavar="CODE")
    parser.add_argument("--target-lang", required=True, metavar="CODE")


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.corpora.translation_memory import TranslationMemory

    languages = (arguments.source_lang, arguments.target_lang)
    pairs, report = TranslationMemory(arguments.memory, languages).read()
    for source, target in pairs:
        print(source, target, sep="\t")
    logger.info("%s", "\n".join(report))
    return 0
