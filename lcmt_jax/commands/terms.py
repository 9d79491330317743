"""Show a glossary as it was read or, given INPUT, the terms found in each sentence."""

import argparse
from pathlib import Path

from data_pipeline.terminology.requests import json_line, request_as_json
from lcmt_jax.commands.options import (
    add_input_arguments,
    add_language_arguments,
    input_requests,
    lemmatizers_of,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", type=Path, metavar="INPUT", help="sentences; - for standard input"
    )
    add_language_arguments(parser)
    add_input_arguments(parser, glossary_required=True)


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.terminology.glossary.loading import Glossary

    languages = (arguments.source_lang, arguments.target_lang)
    glossary = Glossary.load(arguments.glossary, *languages, arguments.encoding)
    if arguments.input is None:
        for entry in glossary.entries:
            fields = {"source": entry.source, "target": entry.targets, "avoid": entry.avoid}
            print(json_line(fields if entry.inflect else {**fields, "inflect": False}))
        return 0

    from data_pipeline.morphology.inflector import Inflector
    from data_pipeline.terminology.glossary.matching import Matcher
    from data_pipeline.terminology.phrases import Phrases

    source, target = lemmatizers_of(arguments)
    matcher = Matcher(glossary, source, target, Phrases(Inflector(target, {})))
    for request in input_requests(arguments, languages):
        print(json_line(request_as_json(matcher.apply(request))))
    return 0
