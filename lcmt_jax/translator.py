"""The Python API: text in, text out."""

import copy
import dataclasses
import functools
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.morphology.hunspell import Hunspell
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.language_rules import base_language
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.requests import parse_request
from data_pipeline.terminology.terms import Request
from lcmt_jax.decoding.settings import MAX_BEAM, MODES, TERM_FORMS, DecodeSettings
from lcmt_jax.hints import FORM_AS_TRAINED, Hints
from lcmt_jax.inference.decoder import Decoder
from lcmt_jax.inference.probes import probe_for
from lcmt_jax.lines import Line, Lines
from lcmt_jax.model.interface import Params
from lcmt_jax.model.settings import DTYPES
from lcmt_jax.modes import Modes
from lcmt_jax.searcher import Searcher
from lcmt_jax.storage.model_folder import TrainedModel
from lcmt_jax.storage.pretrained import default_model, open_model
from lcmt_jax.translation import Translation

logger = logging.getLogger(__name__)

BATCHES_READ_AHEAD = 32
"""Sentences are sorted by length within a window of this many batches."""


def _windows(lines: Iterable[Line], size: int) -> Iterator[list[Line]]:
    """The lines before a bad one are handed on before its error is."""
    window: list[Line] = []
    try:
        for line in lines:
            window.append(line)
            if len(window) == size:
                yield window
                window = []
    except InputError:
        yield window
        raise
    yield window


def _decoder_of(model: TrainedModel) -> Decoder:
    searcher = Searcher(
        model.transformer, model.params, model.vocabulary, model.layout, model.output_limit
    )
    return Decoder(searcher, model.target_lemmatizer)


class Translator:
    """Translates text with one model, from one language to another, obeying terms."""

    def __init__(self, model: TrainedModel, hunspell: str | Path | None = None) -> None:
        """`hunspell` is a dictionary of the target language, for more word forms."""
        self.model = model
        self.languages = (model.source_lemmatizer.language, model.target_lemmatizer.language)
        self._decoder = _decoder_of(model)
        dictionary = Hunspell(Path(hunspell)) if hunspell else None
        self._phrases = Phrases(Inflector(model.target_lemmatizer, model.forms, dictionary))
        self._matcher = functools.lru_cache(4)(self._make_matcher)

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        hunspell: str | Path | None = None,
        dtype: str | None = None,
    ) -> "Translator":
        """`folder` is a model folder, a Hugging Face or Marian folder, or a name on the hub.

        Without one, a model is chosen for the languages. They may be left out for a model that
        has only one pair. `dtype` is the precision to compute in; by default, that of training.
        """
        if dtype not in (None, *DTYPES):
            raise InputError(f"there is no dtype '{dtype}'; use one of {', '.join(DTYPES)}")
        name = default_model(source_lang, target_lang) if folder is None else str(folder)
        model, is_new = open_model(name, source_lang, target_lang)
        settings = dataclasses.replace(model.settings, dtype=dtype or model.settings.dtype)
        translator = cls(dataclasses.replace(model, settings=settings), hunspell)
        if is_new:
            translator.self_test()
        return translator

    def self_test(self) -> bool:
        """Whether the names and numbers of a probe sentence come through. It logs the result."""
        probe, wanted = probe_for(self.languages[0])
        [result] = self.translate([probe], mode="none", verbatim=True)
        lost = [own for own in wanted if own not in result.text]
        if lost or result.text == probe:
            logger.warning(
                "The model failed its self-test: '%s' became '%s'%s. Read its output with care",
                *(probe, result.text, f", without {', '.join(lost)}" * bool(lost)),
            )
            return False
        logger.info("The model passed its self-test: '%s' became '%s'", probe, result.text)
        return True

    def with_params(self, params: Params) -> "Translator":
        """The same translator with other weights. It shares this one's lexicon."""
        other = copy.copy(self)
        other.model = dataclasses.replace(self.model, params=params)
        other._decoder = _decoder_of(other.model)
        return other

    def translate(
        self,
        sentences: Sequence[str],
        terms: Sequence[Sequence[object]] | None = None,
        *,
        avoid: Sequence[Sequence[str]] | None = None,
        glossary: Glossary | str | Path | None = None,
        mode: str = "hybrid",
        beam: int | None = None,
        batch_size: int | None = None,
        n_best: int = 1,
        term_form: str | None = None,
        verbatim: bool = False,
    ) -> list[Translation]:
        """`terms` and `avoid` hold one list for each sentence.

        A term is a string, a list of alternatives, a `Term`, or a dict as in JSON input.
        `glossary` is a file, or a `Glossary` if it is to be read only once for many calls.
        `term_form` is how the model reads the terms; by default, as it did in training.
        `verbatim` leaves each line whole, and its placeholders unprotected.
        """
        if isinstance(sentences, str):
            raise InputError("sentences is one string; give a list of sentences")
        columns = {"source": sentences, "terms": terms, "avoid": avoid}
        given = {name: column for name, column in columns.items() if column is not None}
        if any(len(column) != len(sentences) for column in given.values()):
            raise InputError(
                f"terms and avoid need one list for each of the {len(sentences)} sentences"
            )
        requests = [
            parse_request(
                {name: column[index] for name, column in given.items()}, f"sentence {index + 1}"
            )
            for index in range(len(sentences))
        ]
        return list(
            self.stream(
                requests,
                glossary=glossary,
                mode=mode,
                beam=beam,
                batch_size=batch_size,
                n_best=n_best,
                term_form=term_form,
                verbatim=verbatim,
            )
        )

    def stream(
        self,
        requests: Iterable[Request],
        *,
        glossary: Glossary | str | Path | None = None,
        mode: str = "hybrid",
        beam: int | None = None,
        batch_size: int | None = None,
        n_best: int = 1,
        term_form: str | None = None,
        verbatim: bool = False,
    ) -> Iterator[Translation]:
        """Translates any amount of input in constant memory, in its order."""
        hints = self._hints(mode, term_form)
        settings = self._settings(beam, batch_size, n_best)
        decoder, learned = self._decoder, self.model.term_form != "none"
        modes = Modes(decoder.searcher, self._phrases, hints, settings, n_best, decoder, learned)
        matcher = None
        if isinstance(glossary, str | Path):
            matcher = self._make_matcher(Glossary.load(glossary, *self.languages))
        elif glossary:
            matcher = self._matcher(glossary)

        def prepared(given: Request) -> Line:
            request, masked = Line.of(given, verbatim=verbatim)
            request = matcher.apply(request) if matcher else request
            return Line(self._checked(request, hints, mode), masked)

        for window in _windows(map(prepared, requests), BATCHES_READ_AHEAD * settings.batch_size):
            yield from Lines(self.model, modes, verbatim).translate(mode, window)

    def check(self, requests: Iterable[Request], mode: str, term_form: str | None = None) -> None:
        """Raises the error that translating the requests in this way would."""
        hints = self._hints(mode, term_form)
        for request in requests:
            hints.of(self._checked(request, hints, mode))

    def _checked(self, request: Request, hints: Hints, mode: str) -> Request:
        return hints.checked(self._phrases.checked(request), enforced=mode == "hybrid")

    def _make_matcher(self, glossary: Glossary) -> Matcher:
        if list(map(base_language, glossary.languages)) != list(map(base_language, self.languages)):
            raise InputError(
                f"the glossary was loaded for {' to '.join(glossary.languages)}; "
                f"load it for the model's {' to '.join(self.languages)}"
            )
        return Matcher(
            glossary, self.model.source_lemmatizer, self.model.target_lemmatizer, self._phrases
        )

    def _hints(self, mode: str, term_form: str | None) -> Hints:
        if mode not in MODES:
            raise InputError(f"there is no mode '{mode}'; use one of {', '.join(MODES)}")
        if term_form not in (None, *TERM_FORMS):
            raise InputError(
                f"there is no term form '{term_form}'; use one of {', '.join(TERM_FORMS)}"
            )
        reads_terms, model = mode in ("learned", "hybrid"), self.model
        if term_form not in (None, "none") and not reads_terms:
            raise InputError(
                f"the model reads no terms in mode {mode}; give a term form with learned or hybrid"
            )
        if mode == "learned" and model.term_form == "none" and not term_form:
            raise InputError(
                "this model was trained without constraints; use mode hybrid or forced"
            )
        form = term_form or FORM_AS_TRAINED[model.term_form if reads_terms else "none"]
        return Hints(form, model.layout, self._phrases, model.source_lemmatizer, self.languages[1])

    def _settings(self, beam: int | None, batch_size: int | None, n_best: int) -> DecodeSettings:
        defaults = self.model.decode
        beam = max(defaults.beam, n_best) if beam is None else beam
        batch_size = defaults.batch_size if batch_size is None else batch_size
        if not 1 <= n_best <= beam <= MAX_BEAM or batch_size < 1:
            raise InputError(
                f"choose 1 <= n-best <= beam <= {MAX_BEAM}, and a batch size of at least 1"
            )
        return dataclasses.replace(defaults, beam=beam, batch_size=batch_size)
