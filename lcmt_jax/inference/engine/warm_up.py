"""Compiles every program that a model with fixed shapes can need, by running each once."""

import jax

from data_pipeline.terminology.patterns import Constraints, WordForms
from data_pipeline.terminology.terms import MAX_TERMS
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.inference.engine.batching import LONG_INPUT
from lcmt_jax.inference.engine.fixed_shapes import FixedShapes
from lcmt_jax.inference.engine.rescoring import SHORTEST
from lcmt_jax.inference.engine.searcher import Query
from lcmt_jax.inference.engine.text_model import TextModel


def warm_up(model: TextModel, settings: DecodeSettings, max_length: int) -> None:
    """From now on, searches with these settings use only shapes that are compiled."""
    shapes = model.searcher.runner.fixed_shapes = FixedShapes.for_sentences_of(max_length)
    vocabulary, devices = model.searcher.vocabulary, jax.local_device_count()

    def text_over(pieces: int) -> str:
        text = "1"
        while len(vocabulary.encode_phrase(text)) <= pieces:
            text += " 1"
        return text

    short, long = Query("1", ""), Query(text_over(LONG_INPUT), "")
    for count in (1, devices + 1, 2 * settings.batch_size * devices):
        model.search([short] * count, settings, 1)
        model.best_in_lattice([short] * count, [[["1", "2"]]] * count, settings)
    model.search([long], settings, 1)
    model.best_in_lattice([long], [[["1", "2"]]], settings)
    for count in (1, MAX_TERMS):
        terms = tuple(((WordForms((str(number),), (), True),),) for number in range(count))
        model.constrained_search([short._replace(constraints=Constraints(terms))], settings, 1)
    length = SHORTEST // 2
    while length < shapes.longest_rescored:
        model.rescore([("1", text_over(length))])
        length *= 2
