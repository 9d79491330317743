"""The released `Lines` and `Modes`, over the stages of `lcmt_jax.inference`."""

import dataclasses
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from data_pipeline.localisation.placeholders import Masked
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import draft
from lcmt_jax.inference.engine.searcher import Candidate, Searcher
from lcmt_jax.inference.engine.text_model import TextModel
from lcmt_jax.inference.input_terms import TermFormatter
from lcmt_jax.inference.options import TranslationOptions
from lcmt_jax.inference.pipeline import translate_lines
from lcmt_jax.inference.repair.stage import repair
from lcmt_jax.inference.segmentation import split_line
from lcmt_jax.inference.translation import Translation
from lcmt_jax.storage.model_folder import TrainedModel


class Line(NamedTuple):
    """A request with stand-ins for its placeholders, and those placeholders."""

    request: Request
    masked: Masked

    @classmethod
    def of(cls, request: Request, *, verbatim: bool) -> "Line":
        source = request.source
        masked = Masked(source, source) if verbatim else Masked.of(source, request.targets)
        return cls(dataclasses.replace(request, source=masked.text), masked)


@dataclasses.dataclass(frozen=True)
class Modes:
    """The draft and repair stages, for sentences that fit the model."""

    searcher: Searcher
    phrases: Phrases
    hints: TermFormatter
    settings: DecodeSettings
    n_best: int

    def run(self, mode: str, requests: Sequence[Request]) -> list[list[Candidate]]:
        # These two stages read no more of a model than this.
        model = SimpleNamespace(
            term_form=self.hints.form, source_lemmatizer=self.hints.source_lemmatizer
        )
        context = _context(self, model, mode, verbatim=True)
        return repair(context, draft(context, requests))


@dataclasses.dataclass(frozen=True)
class Lines:
    """All the stages, for lines whose placeholders are masked."""

    model: TrainedModel
    modes: Modes
    verbatim: bool

    def translate(self, mode: str, lines: Sequence[Line]) -> list[Translation]:
        context = _context(self.modes, self.model, mode, verbatim=self.verbatim)
        return translate_lines(context, [split_line(context, *line) for line in lines])


def _context(modes: Modes, model: Any, mode: str, *, verbatim: bool) -> Context:
    text_model = TextModel(modes.searcher, modes.phrases.lemmatizer)
    options = TranslationOptions(mode=mode, n_best=modes.n_best, verbatim=verbatim)
    return Context(model, text_model, modes.phrases, options, modes.hints, modes.settings)
