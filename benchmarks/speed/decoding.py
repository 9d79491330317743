"""Times our translating, from text to text."""

import dataclasses
import functools
import itertools
import random
import string
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.speed.contenders import Figures, Job, medians, serve
from data_pipeline.terminology.patterns import Constraints, WordForms
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.decoding.settings import OutputLimit
from lcmt_jax.inference.engine.searcher import Query, Searcher
from lcmt_jax.inference.modes import MODES
from lcmt_jax.storage.model_folder import TrainedModel, load_model
from lcmt_jax.translator import Translator

TERMS, FORMS = (0, 1, 5, 10, 20), (1, 10, 50)

Timed = tuple[float, list[str]]


def _timed(translate: Callable[[], list[str]]) -> Timed:
    began = time.perf_counter()
    outputs = translate()
    return time.perf_counter() - began, outputs


def _translate(model: TrainedModel, job: Job, mode: str) -> Timed:
    """Times a new translator, so no inflected term is cached. Mode none is given no terms."""
    translator, terms = Translator(model), None if mode == "none" else job["terms"]
    options = {"mode": mode, "beam": job["beam"], "batch_size": job["batch"], "verbatim": True}
    # This loads the lexicon.
    translator.check([Request("", (Term(("warm",)),))], "hybrid", "lemma")
    return _timed(lambda: [r.text for r in translator.translate(job["sources"], terms, **options)])


def translate(job: Job) -> Figures:
    model = load_model(Path(job["model"])).in_dtype(job.get("dtype"), job["model"])
    model = dataclasses.replace(model, output_limit=OutputLimit(job["length_factor"], 0))
    (first, _), (seconds, outputs) = (_translate(model, job, job["mode"]) for _ in range(2))
    return {
        "sentences_a_second": len(outputs) / seconds,
        "first_pass_seconds": first,
        "outputs": outputs,
    }


def _in_turn(model: TrainedModel, ways: Mapping[str, Callable[[], Timed]], repeats: int) -> Figures:
    first, *rounds = [{name: way() for name, way in ways.items()} for _ in range(1 + repeats)]
    figures = {}
    for name, (seconds, outputs) in first.items():
        pieces = sum(len(model.vocabulary.encode_phrase(text)) + 1 for text in outputs)
        figures[name] = {
            **medians([{"sentences_a_second": len(outputs) / run[name][0]} for run in rounds]),
            "first_pass_seconds": seconds,
            "pieces_a_sentence": pieces / len(outputs),
            "outputs": outputs,
        }
    return figures


def modes(job: Job) -> Figures:
    model = load_model(Path(job["model"]))
    ways = {mode: functools.partial(_translate, model, job, mode) for mode in MODES}
    return _in_turn(model, ways, job["repeats"])


def growth(job: Job) -> Figures:
    """Times the search alone, as the number of random terms grows, and the forms of five terms."""
    model = load_model(Path(job["model"]))
    searcher = Searcher(model.transformer, model.params, model.vocabulary)
    settings = dataclasses.replace(model.decode, beam=job["beam"], batch_size=job["batch"])
    words = sorted({term for terms in job["terms"] for term in terms if term.isalpha()})
    endings = ["", *map("".join, itertools.product("aeiouy", string.ascii_lowercase[:9]))]

    def search(terms: int, forms: int) -> Timed:
        def constraints(seed: str) -> Constraints:
            chosen = random.Random(seed).sample(words, terms)
            spelled = (tuple(word + ending for ending in endings[:forms]) for word in chosen)
            return Constraints(tuple(((WordForms(word, (), True),),) for word in spelled))

        queries = [Query(source, "", (), constraints(source)) for source in job["sources"]]
        return _timed(lambda: [best.text for [best] in searcher.search(queries, settings, 1)])

    cases = [(terms, 1) for terms in TERMS] + [(5, forms) for forms in FORMS]
    ways = {f"{t} terms, {f} forms": functools.partial(search, t, f) for t, f in cases}
    return _in_turn(model, ways, job["repeats"])


if __name__ == "__main__":
    set_up_jax()
    serve(translate, modes, growth)
