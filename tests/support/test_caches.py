"""What is kept between runs must save time and change nothing else."""

import jax
import numpy as np
import pytest
import simplemma

from data_pipeline.morphology import simplemma_tables
from data_pipeline.support.cache import remembered
from lcmt_jax.devices.export_cache import traced


def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("LCMT_CACHE", str(tmp_path))
    assert remembered("kind", 1, lambda: b"first") == b"first"
    assert remembered("kind", 1, lambda: b"second") == b"first"
    [path] = (tmp_path / "kind").iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    assert remembered("kind", 1, lambda: b"third") == b"third"
    monkeypatch.setenv("LCMT_CACHE", str(path))
    assert remembered("kind", 1, lambda: b"fourth") == b"fourth"


@pytest.fixture
def compilation_cache(tmp_path):
    before = jax.config.values["jax_compilation_cache_dir"]
    jax.config.update("jax_compilation_cache_dir", before or str(tmp_path))
    yield
    jax.config.update("jax_compilation_cache_dir", before)


def test_a_program_is_traced_again_only_for_another_name_or_shape(compilation_cache):
    shapes = []

    def run(name, size):
        def double(x):
            shapes.append(x.shape)
            return 2 * x

        program = traced(double, name, jax.ShapeDtypeStruct((size,), np.float32))
        return program(np.ones(size, np.float32))[0].tolist()

    assert [run("a", 1), run("a", 1), run("a", 2), run("b", 1)] == [[2], [2], [2, 2], [2]]
    assert shapes == [(1,), (2,), (1,)]


def test_the_saved_dictionary_lemmatises_as_simplemma_does():
    forms = list(simplemma_tables._lemmas_by_form("cs"))
    words = [*forms[::701], forms[-1], "Psů", "nejkrásnějšími", "žžžž", "a", "!", "123"]
    for word in words:
        assert simplemma_tables.lemmatize(word, "cs") == simplemma.lemmatize(word, "cs")


def test_compiled_programs_are_keyed_by_the_code_of_the_model_and_the_search():
    from lcmt_jax.decoding import beam_search
    from lcmt_jax.devices.export_cache import traced_sources
    from lcmt_jax.inference.engine import searcher
    from lcmt_jax.model.architectures import t5

    traced = {str(path) for path in traced_sources()}
    assert {beam_search.__file__, searcher.__file__, t5.__file__} <= traced
