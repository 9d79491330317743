"""Show a glossary as it was read or, given INPUT, the terms found in each sentence."""

import argparse
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from data_pipeline.terminology.requests import json_line, request_as_json
from data_pipeline.terminology.terms import Request
from lcmt_jax.commands import options

if TYPE_CHECKING:
    from data_pipeline.terminology.glossary.matching import Matcher


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(
        parser, "input", "INPUT", nargs="?", help="sentences or a document; - for standard input"
    )
    options.add_language_arguments(parser)
    options.add_input_arguments(parser, glossary_required=True)
    options.add_path(parser, "--output", "FILE", help="default: standard output")
    parser.add_argument(
        "--one-in",
        type=options.positive,
        default=1,
        metavar="N",
        help="use a sample of the source terms, the same every time",
    )


def _requests(arguments: argparse.Namespace, languages: tuple[str, str]) -> Iterable[Request]:
    if not options.document_format(arguments):
        return options.input_requests(arguments, languages)
    from lcmt_jax.inference.documents import requests_of

    document = options.input_document(arguments, languages)
    return (request for request in requests_of(document) if request.source)


def _as_json(request: Request, matcher: "Matcher", languages: tuple[str, str]) -> dict[str, Any]:
    """The request with the terms that translation would find in it, or in its ICU branches."""
    from data_pipeline.localisation.protection import masked_with_terms
    from data_pipeline.morphology.lemmatizers import AsTyped
    from lcmt_jax.inference.branches import lines_of

    lines = lines_of(request, languages, AsTyped(languages[0])) or [request]
    first, *others = (request_as_json(masked_with_terms(line, matcher)[0]) for line in lines)
    for row in others:
        for name in row.keys() - {"source"}:
            known = first.setdefault(name, [])
            known += [item for item in row[name] if item not in known]
    return first | {"source": request.source}


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.terminology.glossary.json_lines import glossary_as_json
    from data_pipeline.terminology.glossary.loading import Glossary
    from data_pipeline.terminology.glossary.matching import MAX_LISTED_BANS

    languages = (arguments.source_lang, arguments.target_lang)
    glossary = Glossary.load(arguments.glossary, *languages, arguments.encoding)
    glossary = glossary.sample(arguments.one_in)
    records: Iterable[dict[str, Any]] = glossary_as_json(glossary.entries, glossary.avoid)
    if arguments.input is not None:
        matcher, requests = options.matcher_of(glossary, arguments), _requests(arguments, languages)
        if len(glossary.avoid) > MAX_LISTED_BANS:
            logging.getLogger(__name__).warning(
                "the %d bans without a source are too many to list on each line; "
                "give lcmt translate the glossary as well",
                len(glossary.avoid),
            )
        records = (_as_json(request, matcher, languages) for request in requests)
    with options.output_stream(arguments) as output:
        output.writelines(f"{json_line(record)}\n".encode() for record in records)
        output.flush()
    return 0
