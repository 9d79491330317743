"""The `Context` that all stages of one translation call share."""

import dataclasses

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.phrases import Phrases
from lcmt_jax.decoding.settings import MAX_BEAM, DecodeSettings
from lcmt_jax.inference.engine.text_model import TextModel
from lcmt_jax.inference.input_terms import FORM_AS_TRAINED, TermFormatter
from lcmt_jax.inference.modes import MODES, Mode
from lcmt_jax.inference.options import TranslationOptions
from lcmt_jax.inference.repeats import RecentSentences
from lcmt_jax.model.architectures.registry import ARCHITECTURES, architecture_of
from lcmt_jax.storage.model_folder import TrainedModel


@dataclasses.dataclass(frozen=True)
class Context:
    """Everything that the stages need for one translation call.

    Attributes:
        model: The loaded model.
        text_model: Runs the model.
        phrases: The inflected forms of target-language terms.
        options: The caller's options.
        formatter: Spells terms for the model's input.
        settings: The model's search settings, overridden by `options`.
        recent: The translations so far, so that a repeated sentence is translated once.
    """

    model: TrainedModel
    text_model: TextModel
    phrases: Phrases
    options: TranslationOptions
    formatter: TermFormatter
    settings: DecodeSettings
    recent: RecentSentences = dataclasses.field(default_factory=RecentSentences, init=False)

    @classmethod
    def of(
        cls,
        model: TrainedModel,
        text_model: TextModel,
        phrases: Phrases,
        options: TranslationOptions,
    ) -> "Context":
        """Builds the context, and raises `InputError` if the options do not suit the model."""
        mode, defaults = MODES[options.mode], model.decode
        if mode.relies_on_model and model.term_form == "none" and not options.term_form:
            raise InputError(
                "this model was trained without constraints; use mode hybrid or forced"
            )
        beam = max(defaults.beam, options.n_best) if options.beam is None else options.beam
        batch_size = defaults.batch_size if options.batch_size is None else options.batch_size
        if not 1 <= options.n_best <= beam <= MAX_BEAM or batch_size < 1:
            raise InputError(
                f"choose 1 <= n-best <= beam <= {MAX_BEAM}, and a batch size of at least 1"
            )
        prefers_repair = ARCHITECTURES[architecture_of(model.settings)].prefers_repair
        gives_terms = mode.gives_terms and not (mode.repairs and prefers_repair)
        form = options.term_form or FORM_AS_TRAINED[model.term_form if gives_terms else "none"]
        formatter = TermFormatter(
            form, model.layout, phrases, model.source_lemmatizer, model.target_lemmatizer.language
        )
        settings = dataclasses.replace(defaults, beam=beam, batch_size=batch_size)
        return cls(model, text_model, phrases, options, formatter, settings)

    @property
    def mode(self) -> Mode:
        return MODES[self.options.mode]

    @property
    def reads_terms(self) -> bool:
        """Whether the model gets the terms in its input in this call."""
        return self.formatter.form != "none"
