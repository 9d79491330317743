"""The Python API: text or a document in, its translation out."""

import copy
import dataclasses
import functools
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from data_pipeline.localisation.file_formats import registry
from data_pipeline.localisation.file_formats.document_files import DocumentFile
from data_pipeline.localisation.file_formats.translated_files import open_translated
from data_pipeline.localisation.memory import Memory
from data_pipeline.morphology.hunspell import Hunspell
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import load_lemmatizer
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from data_pipeline.support.language_tags import require_languages
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.requests import parse_request
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference import jobs, pipeline, post_editing
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.document_repair import RepairedDocument, repair_document
from lcmt_jax.inference.engine.searcher import Searcher
from lcmt_jax.inference.engine.shortlist import shortlist_for
from lcmt_jax.inference.engine.text_model import TextModel
from lcmt_jax.inference.engine.warm_up import warm_up
from lcmt_jax.inference.options import TranslationOptions
from lcmt_jax.inference.probes import probe_for, warming_input
from lcmt_jax.inference.reuse import translate_with_memory
from lcmt_jax.inference.segmentation import validate
from lcmt_jax.inference.shared_batch import translate_together
from lcmt_jax.inference.term_matches import TermMatch, term_matches
from lcmt_jax.inference.translation import RepairedTranslation, Translation
from lcmt_jax.inference.unit_check import UnitChecker
from lcmt_jax.model.interface import Params
from lcmt_jax.model.settings import INFERENCE_DTYPES
from lcmt_jax.storage.model_folder import TrainedModel
from lcmt_jax.storage.pretrained import default_model, open_model

logger = logging.getLogger(__name__)

_GLOSSARIES_KEPT = 16


def _text_model_of(model: TrainedModel) -> TextModel:
    shortlist = shortlist_for(model.params, model.vocabulary, model.target_lemmatizer)
    searcher = Searcher(
        model.transformer,
        model.params,
        model.vocabulary,
        model.layout,
        model.output_limit,
        shortlist,
    )
    return TextModel(searcher, model.target_lemmatizer)


def _requests(
    sentences: Sequence[str],
    terms: Sequence[Sequence[object]] | None,
    avoid: Sequence[Sequence[str]] | None,
) -> list[Request]:
    if isinstance(sentences, str):
        raise InputError("sentences is one string; give a list of sentences")
    columns = {"source": sentences, "terms": terms, "avoid": avoid}
    given = {name: column for name, column in columns.items() if column is not None}
    if any(len(column) != len(sentences) for column in given.values()):
        raise InputError(
            f"terms and avoid need one list for each of the {len(sentences)} sentences"
        )
    rows = ({name: given[name][index] for name in given} for index in range(len(sentences)))
    return [parse_request(row, f"sentence {number}") for number, row in enumerate(rows, 1)]


class Translator:
    """A loaded model that translates from one language to another, using the terms it is given.

    `load` creates one, `translate` takes a list of sentences, and `stream` takes input of any size.
    Each result is a `Translation`, which has the text, where each term is in it, and what is unmet.
    `translate_document` takes a file, such as a web page or an app's messages. Threads may share
    a translator, and take turns on the devices.

    Example:
        translator = Translator.load("google-t5/t5-small", source_lang="en", target_lang="de")

        # Terms for each sentence. They are inflected to fit.
        [result] = translator.translate(
            ["All customers are listed."], [[Term("Debitor", source="customer")]]
        )
        result.text   # "Alle Debitoren sind ..."
        result.unmet  # []

        # Or a glossary, whose terms are looked up in each sentence.
        results = translator.translate(["The customer pays."], glossary="terms.tbx")

    Attributes:
        model: The weights, vocabulary and settings that were loaded.
        languages: The source and the target language, such as `("en", "de")`.
    """

    def __init__(self, model: TrainedModel, hunspell: str | Path | None = None) -> None:
        """`hunspell` is a dictionary of the target language, for more word forms."""
        self.model = model
        self.languages = (model.source_lemmatizer.language, model.target_lemmatizer.language)
        self._text_model = _text_model_of(model)
        dictionary = Hunspell(Path(hunspell)) if hunspell else None
        self._inflector = Inflector(model.target_lemmatizer, model.forms, dictionary)
        self._phrases = Phrases(self._inflector)
        self._matcher = functools.lru_cache(_GLOSSARIES_KEPT)(self._make_matcher)

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        hunspell: str | Path | None = None,
        dtype: str | None = None,
        source_udpipe: str | Path | None = None,
    ) -> "Translator":
        """Loads a model folder, a Hugging Face or Marian folder, or a model on the hub by its name.

        Args:
            folder: The folder or name. Without one, a model is chosen for the languages.
            source_lang: The source language. Optional if the model has only one language pair.
            target_lang: The target language. Optional in the same case.
            hunspell: A Hunspell dictionary of the target language, for more word forms.
            dtype: The precision to compute in. The default, `auto`, is a model folder's own, and
                int8 for a published T5 on a CPU.
            source_udpipe: A UDPipe model of the source language, to find and tag glossary terms.
        """
        if dtype not in (None, *INFERENCE_DTYPES):
            known = ", ".join(INFERENCE_DTYPES)
            raise InputError(f"there is no dtype '{dtype}'; use one of {known}")
        name = default_model(source_lang, target_lang) if folder is None else str(folder)
        model, is_new = open_model(name, source_lang, target_lang, dtype or "auto")
        if source_udpipe:
            lemmatizer = load_lemmatizer(model.source_lemmatizer.language, source_udpipe)
            model = dataclasses.replace(model, source_lemmatizer=lemmatizer)
        translator = cls(model, hunspell)
        if is_new:
            translator.self_test()
        return translator

    def self_test(self) -> bool:
        """Translates a test sentence; logs and returns whether its names and numbers survive."""
        probe, wanted = probe_for(self.languages[0])
        # With three sentences, this compiles the same search as a user's first few do.
        probes = [probe, f"{probe} 1", f"{probe} 2"]
        result, *_ = self.translate(probes, mode="none", verbatim=True)
        lost = [word for word in wanted if word not in result.text]
        if lost or result.text == probe:
            logger.warning(
                "The model failed its self-test: '%s' became '%s'%s. Read its output with care",
                *(probe, result.text, f", without {', '.join(lost)}" * bool(lost)),
            )
            return False
        logger.info("The model passed its self-test: '%s' became '%s'", probe, result.text)
        return True

    def warm_up(self) -> None:
        """Compiles all that later calls with the default options need, so that none of them waits.

        The search then keeps to a few array shapes, which suit a server better than a large file,
        and refuses the rare sentence whose terms do not fit them.
        """
        warm_up(self._text_model, self.model.decode, self.model.max_length)
        # Lexicons, taggers and plural rules load when they are first needed.
        self._inflector.paradigm("test", False)
        sentences, glossary = warming_input(self.languages)
        self.translate(sentences, glossary=glossary)

    def with_params(self, params: Params) -> "Translator":
        """A copy of this translator with other weights. The two share their word forms."""
        other = copy.copy(self)
        other.model = dataclasses.replace(self.model, params=params)
        other._text_model = _text_model_of(other.model)
        return other

    def translate(
        self,
        sentences: Sequence[str],
        terms: Sequence[Sequence[object]] | None = None,
        *,
        avoid: Sequence[Sequence[str]] | None = None,
        options: TranslationOptions | None = None,
        **changes: Any,
    ) -> list[Translation]:
        """Translates the sentences, and returns one `Translation` for each.

        Args:
            sentences: The source texts.
            terms: For each sentence, a list of the terms that its translation must contain. A term
                is a string, a list of alternatives, a `Term`, or a dict as in JSON input.
            avoid: For each sentence, a list of the phrases that its translation must not contain.
            options: The mode, glossary, beam size and so on.
            **changes: Fields of `TranslationOptions` that override `options`, as in
                `mode="forced"`.
        """
        return list(self.stream(_requests(sentences, terms, avoid), options=options, **changes))

    def stream(
        self,
        requests: Iterable[Request],
        *,
        options: TranslationOptions | None = None,
        **changes: Any,
    ) -> Iterator[Translation]:
        """Like `translate`, for any amount of input: it reads and yields as it goes."""
        options = dataclasses.replace(options or TranslationOptions(), **changes)
        context, matcher = self._context(options), self._matcher_for(options)
        translate = functools.partial(pipeline.translate, context, matcher=matcher)
        if options.memory and (memory := self._memory_for(options)):
            yield from translate_with_memory(requests, translate, memory, self._checker(matcher))
        else:
            yield from translate(requests)

    def translate_together(
        self, requests: Sequence[Request], glossaries: Sequence[Glossary | None]
    ) -> list[Translation]:
        """Translates requests in shared batches, each with its own glossary.

        One that is refused comes back `untranslated`, with the reason in `unmet`.
        """
        matchers = {glossary: self._matcher(glossary) for glossary in {*glossaries} if glossary}
        own = [matchers[glossary] if glossary else None for glossary in glossaries]
        return translate_together(self._context(TranslationOptions()), requests, own)

    def index(self, glossary: Glossary) -> None:
        """Indexes a glossary now, and not in the first call that uses it."""
        self._matcher(glossary)

    def match_terms(self, translation: Translation, glossary: Glossary) -> list[TermMatch]:
        """The glossary's terms in a translation's source, each with its entry and its form."""
        matcher, lemmatizer = self._matcher(glossary), self.model.source_lemmatizer
        return term_matches(translation, matcher, lemmatizer, self.languages)

    def check_translation(
        self, source: str, translation: str, glossary: Glossary | None = None
    ) -> Translation:
        """Like `Checker.check`, with the word forms that this translator has loaded."""
        matcher = self._matcher(glossary) if glossary else None
        return self._checker(matcher).check(Request(source), translation).result

    @staticmethod
    def document_formats() -> dict[str, str]:
        """The `file_format` of each ending that `translate_document` takes, such as `.docx`."""
        names = registry.document_formats()
        return {ending: name for name in names for ending in registry.FILE_FORMATS[name].endings}

    def translate_document(
        self,
        source: str | Path | bytes | DocumentFile,
        output: str | Path | None = None,
        *,
        file_format: str | None = None,
        name: str | None = None,
        existing: bytes | None = None,
        update: bool = False,
        replace_copies: bool = False,
        progress: jobs.Progress | None = None,
        translate: jobs.Translate | None = None,
        options: TranslationOptions | None = None,
        **changes: Any,
    ) -> jobs.TranslatedDocument:
        """Translates a document. The result has the new file, a report on each unit, and counts.

        Args:
            source: The document's path, or its content.
            output: Where to write the result, once it is complete. By default nothing is written.
            file_format: A key of `FILE_FORMATS`. By default, the ending of the name tells.
            name: What messages call the document; by default, its path.
            existing: For a key-value format, the translations so far. By default, `output`'s.
            update: Whether to translate again the units whose source has changed.
            replace_copies: Whether an unconfirmed copy of the source counts as an empty target.
            progress: Is called with the number of empty targets that are done, and of all.
            translate: Translates the requests in place of `stream`, such as by queueing them.
            options: The glossary, memory, mode and so on.
            **changes: Fields of `TranslationOptions` that override `options`.
        """
        options = dataclasses.replace(options or TranslationOptions(), **changes)
        if options.verbatim or options.n_best > 1:
            raise InputError("a document is translated unit by unit; leave out n_best and verbatim")
        if not isinstance(source, DocumentFile):
            source = DocumentFile.read(source, output, file_format, name, existing)
        document = source.open(self.languages, update=update, replace_copies=replace_copies)
        memory = self._memory_for(options).with_approved(document)
        options = dataclasses.replace(options, glossary=self._glossary_for(options), memory=memory)
        checker = self._checker(self._matcher_for(options))
        if not translate:
            translate = functools.partial(self.stream, options=options)
        elif memory:
            translate = functools.partial(
                translate_with_memory, translate=translate, memory=memory, checker=checker
            )
        result = jobs.translate_document(document, translate, memory, checker, progress)
        if output:
            write_atomically(Path(output), result.content)
        return result

    def repair(
        self,
        sentences: Sequence[str],
        translations: Sequence[str],
        terms: Sequence[Sequence[object]] | None = None,
        *,
        avoid: Sequence[Sequence[str]] | None = None,
        options: TranslationOptions | None = None,
        **changes: Any,
    ) -> list[RepairedTranslation]:
        """Puts the terms that existing translations lack into them, and changes little else.

        `translations` has one text for each sentence. The other arguments are as in `translate`.

        Example:
            [result] = translator.repair(
                ["Call the <b>customer</b>."], ["Ruf den <b>Kunden</b> an."], glossary="terms.tbx"
            )
            result.text     # "Ruf den <b>Debitor</b> an."
            result.changed  # True
        """
        requests = _requests(sentences, terms, avoid)
        context, checker = self._for_repair(options, changes)
        return post_editing.repair_texts(context, checker, requests, translations)

    def repair_document(
        self,
        path: str | Path | None,
        output: str | Path | None = None,
        *,
        source: str | Path | None = None,
        file_format: str | None = None,
        progress: jobs.Progress | None = None,
        options: TranslationOptions | None = None,
        **changes: Any,
    ) -> RepairedDocument:
        """Repairs each unit of a file that lacks a term, and marks it for review.

        Args:
            path: XLIFF, PO, TMX, JSON lines or a key-value file. None is standard input.
            output: Where to write the result, once it is complete. By default nothing is written.
            source: For a key-value format, the file of the source language.
            file_format: By default, the file's ending tells.
            progress: Is called with the number of units that are done, and of all.
            options: The glossary and the beam.
            **changes: Fields of `TranslationOptions` that override `options`.
        """
        path, source = (Path(name) if name else None for name in (path, source))
        document = open_translated(path, self.languages, source, file_format)
        result = repair_document(*self._for_repair(options, changes), document, progress)
        if output:
            write_atomically(Path(output), result.content)
        return result

    def check(self, requests: Iterable[Request], mode: str, term_form: str | None = None) -> None:
        """Validates the requests without translating them. A bad one raises `InputError`."""
        context = self._context(TranslationOptions(mode=mode, term_form=term_form))
        for request in requests:
            validate(context, request)
            context.formatter.of(request)

    def _context(self, options: TranslationOptions) -> Context:
        return Context.of(self.model, self._text_model, self._phrases, options)

    def _for_repair(
        self, options: TranslationOptions | None, changes: dict[str, Any]
    ) -> tuple[Context, UnitChecker]:
        options = dataclasses.replace(options or TranslationOptions(), **changes)
        if options.mode != "hybrid" or options.verbatim or options.n_best > 1 or options.memory:
            raise InputError("a repair only edits; leave out mode, n_best, verbatim and memory")
        return self._context(options), self._checker(self._matcher_for(options))

    def _checker(self, matcher: Matcher | None) -> UnitChecker:
        return UnitChecker(self.model.source_lemmatizer, self._phrases, matcher)

    def _glossary_for(self, options: TranslationOptions) -> Glossary | None:
        if isinstance(options.glossary, str | Path):
            return Glossary.load(options.glossary, *self.languages)
        return options.glossary

    def _matcher_for(self, options: TranslationOptions) -> Matcher | None:
        glossary = self._glossary_for(options)
        return self._matcher(glossary) if glossary else None

    def _memory_for(self, options: TranslationOptions) -> Memory:
        if not isinstance(options.memory, Memory):
            return Memory.load(options.memory or (), *self.languages)
        require_languages("memory", options.memory.languages, self.languages)
        return options.memory

    def _make_matcher(self, glossary: Glossary) -> Matcher:
        require_languages("glossary", glossary.languages, self.languages)
        return Matcher(
            glossary, self.model.source_lemmatizer, self.model.target_lemmatizer, self._phrases
        )
