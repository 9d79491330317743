"""Build one of the paper's test sets from parallel text and a dictionary or termbase."""

import argparse
import logging
import random
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_pipeline.corpora.parallel import Pair
from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines, write_atomically
from data_pipeline.terminology.requests import json_line
from lcmt_jax.commands import options
from lcmt_jax.commands.options import add_path, positive
from lcmt_jax.commands.outputs import check_outputs

if TYPE_CHECKING:
    from data_pipeline.terminology.glossary.loading import Glossary
    from data_pipeline.terminology.pairs import PairFinder

logger = logging.getLogger(__name__)

Records = list[dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)

    def add_kind(name: str, meaning: str, dictionary: str = "") -> argparse.ArgumentParser:
        kind = kinds.add_parser(name, help=meaning, description=meaning)
        add_path(
            kind,
            "text",
            "TEXT",
            nargs="+",
            help="a source file and a target file; a TSV, TMX, XLIFF or PO file; a corpus's "
            "split, as in test:multi30k or valid:FOLDER; or news, as in sacrebleu:wmt19,wmt20",
        )
        add_path(kind, "--output", "FILE.jsonl", required=True)
        add_path(
            kind,
            "--dictionary",
            "FILE",
            required=not dictionary,
            help=dictionary or "a glossary, or the .index file of a FreeDict dictionary",
        )
        options.add_language_arguments(kind)
        return kind

    add_kind("oracle", "every sentence, with the dictionary pairs found on both sides")
    add_kind("glossary", "every sentence, with the terms that `lcmt translate` would find in it")
    terms = add_kind(
        "terminology",
        "one term of a termbase an example; also writes FILE.same.jsonl and FILE.diff.jsonl",
        dictionary="give the model this dictionary's pairs too, and still score only the term",
    )
    add_path(terms, "--termbase", "FILE", required=True)
    terms.add_argument(
        "--dictionary-only", action="store_true", help="give the model the dictionary's pairs alone"
    )
    terms.add_argument(
        "--per-term", type=positive, default=10, metavar="N", help="most sentences (default: 10)"
    )
    add_path(terms, "--trivial", "FILE", help="more source terms to ignore, one a line")
    rare = add_kind("rare", "sentences with a dictionary word that is rare in training")
    add_path(
        rare,
        "--train",
        "FILE",
        nargs="+",
        required=True,
        help="training sources, memories, czeng:FOLDER or train:CORPUS",
    )
    rare.add_argument(
        "--max-count", type=int, default=50, metavar="N", help="most occurrences (default: 50)"
    )
    rare.add_argument(
        "--translation",
        choices=("reference", "random"),
        default="reference",
        help="which of the dictionary's translations the model gets (default: reference)",
    )
    rare.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.corpora.named_text import pairs_of
    from lcmt_jax.evaluation.builders import as_in_use, is_inflected, oracle

    if len(arguments.text) > 2:
        raise InputError("give TEXT as a source file and a target file, or as one file of pairs")
    output: Path = arguments.output
    if output.suffix != ".jsonl":
        raise InputError(f"{output}: a test set is JSON lines; end it in .jsonl")
    splits = {name: output.with_suffix(f".{name}.jsonl") for name in ("same", "diff")}
    if arguments.kind == "terminology":
        check_outputs(arguments, *splits.values())
    pairs = pairs_of(arguments.text, (arguments.source_lang, arguments.target_lang))
    if arguments.kind == "oracle":
        records = list(oracle(pairs, _finder(arguments.dictionary, arguments)))
    elif arguments.kind == "glossary":
        glossary = _glossary(arguments.dictionary, arguments)
        records = list(as_in_use(pairs, options.matcher_of(glossary, arguments)))
    else:
        records = (_rare if arguments.kind == "rare" else _terminology)(pairs, arguments)
    if not any(map(_scored, records)):
        where = "it" if arguments.kind == "glossary" else "both a sentence and its translation"
        raise InputError(
            f"{arguments.text[0]}: no {arguments.kind} term is in {where}; "
            "check the languages and the order of the files"
        )
    _write(output, records)
    if arguments.kind == "terminology":
        for split, wanted in (("same", False), ("diff", True)):
            in_split = [record for record in records if is_inflected(record) == wanted]
            _write(splits[split], in_split)
        logger.info("To train without these sentences, give --config.data.exclude=%s", output)
    return 0


def _glossary(path: Path, arguments: argparse.Namespace) -> "Glossary":
    from data_pipeline.terminology.glossary.loading import Glossary

    return Glossary.load(path, arguments.source_lang, arguments.target_lang)


def _finder(path: Path, arguments: argparse.Namespace) -> "PairFinder":
    from data_pipeline.terminology.pairs import PairFinder

    return PairFinder(_glossary(path, arguments), *options.lemmatizers_of(arguments))


def _terminology(pairs: Iterable[Pair], arguments: argparse.Namespace) -> Records:
    from lcmt_jax.evaluation.builders import terminology, terminology_record

    if arguments.dictionary_only and not arguments.dictionary:
        raise InputError("--dictionary-only needs a --dictionary")
    listed = read_lines(arguments.trivial) if arguments.trivial else ()
    trivial = {clean(line).lower() for line in listed}
    finders = {
        path: _finder(path, arguments)
        for path in dict.fromkeys((arguments.dictionary, arguments.termbase))
        if path
    }
    dictionary = finders.get(arguments.dictionary)
    found = terminology(pairs, finders[arguments.termbase], arguments.per_term, trivial)
    return [
        terminology_record(pair, term, dictionary, withhold=arguments.dictionary_only)
        for pair, term in found
    ]


def _rare(pairs: Iterable[Pair], arguments: argparse.Namespace) -> Records:
    from data_pipeline.corpora.named_text import sources_of
    from lcmt_jax.evaluation.builders import rare_record, rare_words

    languages = (arguments.source_lang, arguments.target_lang)
    training = (line for path in arguments.train for line in sources_of(path, languages))
    dictionary = _finder(arguments.dictionary, arguments)
    found = rare_words(pairs, dictionary, map(clean, training), arguments.max_count)
    chooser = random.Random(arguments.seed) if arguments.translation == "random" else None
    return [rare_record(pair, terms, chooser) for pair, terms in found]


def _scored(record: dict[str, Any]) -> int:
    return len(record.get("expected", record["terms"]))


def _write(path: Path, records: Records) -> None:
    write_atomically(path, "".join(json_line(record) + "\n" for record in records))
    logger.info("%s: %d sentences, %d terms", path, len(records), sum(map(_scored, records)))
