"""Reads the text that a command-line argument names.

The argument can be a file, a translation memory, a split of a corpus (`test:multi30k`) or news test
sets (`sacrebleu:wmt19,wmt20`).
"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from data_pipeline.corpora import news
from data_pipeline.corpora.corpus import SPLITS, open_corpus
from data_pipeline.corpora.parallel import Pair, ParallelFiles
from data_pipeline.corpora.translation_memory import TranslationMemory
from data_pipeline.localisation.file_formats.registry import is_memory
from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.files import read_lines

logger = logging.getLogger(__name__)


def pairs_of(names: Sequence[Path], languages: tuple[str, str]) -> Iterable[Pair]:
    """The sentence pairs of one argument, or of two: a source file and a target file."""
    first, *second = names
    if second:
        return ParallelFiles(first, second[0], likely_encodings(languages))
    if split := _split_of(first, languages):
        return split
    if str(first).startswith(news.PREFIX):
        sets = str(first).removeprefix(news.PREFIX).split(",")
        return [pair for name in sets for pair in news.read(name, languages)]
    pairs, report = TranslationMemory(first, languages).read()
    logger.info("%s", "\n".join(report))
    return pairs


def sources_of(name: Path, languages: tuple[str, str]) -> Iterable[str]:
    """The source sentences of `czeng:FOLDER`, a split, a translation memory or a plain file."""
    if str(name).startswith("czeng:"):
        corpus = open_corpus(str(name), *languages)
        return (source for part in corpus.training_parts for source, _ in corpus.pairs(part))
    if split := _split_of(name, languages):
        return (source for source, _ in split)
    if is_memory(name):
        return (source for source, _ in TranslationMemory(name, languages).read()[0])
    return read_lines(name, likely_encodings(languages))


def _split_of(name: Path, languages: tuple[str, str]) -> ParallelFiles | None:
    split, _, corpus = str(name).partition(":")
    return open_corpus(corpus, *languages).pairs(split) if corpus and split in SPLITS else None
