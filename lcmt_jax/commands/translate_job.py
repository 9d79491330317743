"""Connects the inputs of `lcmt translate` to its outputs, its log and its closing count."""

import argparse
import itertools
import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import IO, TYPE_CHECKING

from data_pipeline.localisation import folders
from data_pipeline.localisation.file_formats.document_files import DocumentFile
from data_pipeline.localisation.file_formats.registry import FILE_FORMATS
from data_pipeline.localisation.file_formats.reports import Counts, UnitReport
from data_pipeline.localisation.folders import FolderFile
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import name_of, replacing
from data_pipeline.support.progress import reporting
from data_pipeline.terminology.glossary.concepts import warn_about
from data_pipeline.terminology.requests import json_line, read_requests
from data_pipeline.terminology.terms import Request
from lcmt_jax.commands import options, outputs
from lcmt_jax.inference.options import TranslationOptions

if TYPE_CHECKING:
    from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)

_XLIFF_HINT = ". If it is outdated, give --update; if it copies the source, --replace-copies"

Inputs = list[FolderFile] | DocumentFile | None
"""A folder's files, one document, or None for lines, which are read as they are translated."""


def read_inputs(arguments: argparse.Namespace) -> Inputs:
    path, as_json = options.input_path(arguments), options.writes_jsonl(arguments)
    is_folder = path and path.is_dir()
    if not (kind := "a folder" if is_folder else options.document_format(arguments)):
        return None
    if arguments.n_best > 1 or arguments.verbatim:
        raise InputError(f"{kind} is translated unit by unit; leave out --n-best and --verbatim")
    output = None if as_json else arguments.output
    if not (path and is_folder):
        if output and output.is_dir():
            raise InputError(f"{output}: is a folder, and INPUT is a file; give a file as --output")
        return DocumentFile.read(path, output, kind)
    if not (output or as_json):
        raise InputError(f"{path}: is a folder; give a folder for its translation as --output")
    files = folders.files_of(path, output, arguments.input_format)
    others = [*outputs.input_paths(arguments), *filter(None, [arguments.problems])]
    if output:
        folders.check_outputs(files, others)
    outputs.check_not_among(arguments, [file.source for file in files if file.file_format])
    return files


class Job:
    """One run of `lcmt translate`."""

    def __init__(
        self, translator: "Translator", chosen: TranslationOptions, arguments: argparse.Namespace
    ) -> None:
        self._translator, self._options, self._arguments = translator, chosen, arguments
        self._as_json, self._counts = options.writes_jsonl(arguments), Counts()
        self._problems: IO[bytes] | None = None
        self._file, self._status = name_of(options.input_path(arguments)), "starting"

    def run(self, inputs: Inputs) -> Counts:
        arguments, failed = self._arguments, 0
        with ExitStack() as stack:
            stack.enter_context(reporting(lambda: f"{self._file}: {self._status}"))
            if arguments.problems:
                self._problems = stack.enter_context(replacing(arguments.problems))
            if isinstance(inputs, list) and not self._as_json:
                failed = self._folder(inputs, None)
            else:
                output = stack.enter_context(options.output_stream(arguments))
                stack.callback(output.flush)  # The lines before a mistake precede its message.
                if isinstance(inputs, list):
                    failed = self._folder(inputs, output)
                elif inputs:
                    self._document(inputs, output)
                else:
                    languages = self._translator.languages
                    self._lines(options.input_requests(arguments, languages), output)
        logger.info("%s: %s", "Units" if inputs else "Lines", self._counts)
        if failed:
            raise InputError(
                f"{arguments.input}: {failed} of its files could not be translated, and their "
                "earlier outputs are untouched; mend them as the warnings above say"
            )
        return self._counts

    def _folder(self, files: Sequence[FolderFile], rows: IO[bytes] | None) -> int:
        """Translates or copies each file, or adds its units to `rows`. Returns how many failed."""
        failed, wanted = 0, [file for file in files if file.file_format]
        for number, (source, place, kind) in enumerate(wanted, 1):
            self._file = f"{source} (file {number} of {len(wanted)})"
            stream: AbstractContextManager[IO[bytes]]
            stream, before = nullcontext(rows) if rows else replacing(place), self._counts
            try:
                with stream as output:
                    if kind in FILE_FORMATS:
                        earlier = None if rows else place
                        self._document(DocumentFile.read(source, earlier, kind), output)
                    else:
                        languages, named = (
                            self._translator.languages,
                            self._arguments.input_encoding,
                        )
                        self._lines(read_requests(source, languages, kind, named), output)
            except InputError as error:
                logger.warning("%s", error)
                failed, self._counts = failed + 1, before
        others = [] if rows else [file for file in files if not file.file_format]
        for file in others:
            file.copy()
        logger.info("Files: %d translated, %d copied", len(wanted) - failed, len(others))
        return failed

    def _lines(self, requests: Iterable[Request], output: IO[bytes]) -> None:
        requests, originals = itertools.tee(requests)
        results = self._translator.stream(requests, options=self._options)
        n_best, self._status = self._options.n_best > 1, "translating the first lines"
        for done, (result, request) in enumerate(zip(results, originals, strict=True), 1):
            _write(
                output, json_line(result.as_json(n_best=n_best)) if self._as_json else result.text
            )
            if result.unmet:
                what = "left untranslated" if result.untranslated else "unmet"
                logger.warning("%s: %s: %s", request.place, what, ", ".join(result.unmet))
            report = UnitReport(
                *(request.place, request.id, request.source, result.text, result.unmet),
                *(result.skipped, result.untranslated),
                reused=result.reused,
            )
            self._record([report])
            self._counts += Counts.of(report)
            self._status = f"{done} lines done"

    def _document(self, file: DocumentFile, output: IO[bytes]) -> None:
        wanted = 0

        def progress(done: int, total: int) -> None:
            nonlocal wanted
            self._status, wanted = f"{done} of {total} units done", total

        result = self._translator.translate_document(
            file,
            update=self._arguments.update,
            replace_copies=self._arguments.replace_copies,
            progress=progress,
            options=self._options,
        )
        for report in result.reports if self._as_json else ():
            _write(output, json_line(report.as_json()))
        if not self._as_json:
            output.write(result.content)
        for problem in result.problems:
            logger.warning("%s", problem)
        if result.left_alone:
            hint = _XLIFF_HINT * (file.kind is FILE_FORMATS["xliff"])
            places = [report.place for report in result.left_alone]
            warn_about(places, result.left_alone[0].unmet[0] + hint)
        if file.kind.is_bilingual:
            filled = result.counts.translated + result.counts.reused
            verb = "Translated" if self._as_json else "Filled"
            logger.info("%s %d of %d empty targets; review them before use", verb, filled, wanted)
        self._record([*result.reports, *result.left_alone])
        self._counts += result.counts

    def _record(self, reports: Iterable[UnitReport]) -> None:
        for report in reports:
            if self._problems and (report.unmet or report.skipped):
                _write(self._problems, json_line(report.as_json()))


def _write(stream: IO[bytes], line: str) -> None:
    stream.write(f"{line}\n".encode())
