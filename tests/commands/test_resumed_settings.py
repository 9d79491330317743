"""Which settings a resumed run takes from its folder, and which from the user."""

import json
from importlib.metadata import version

import pytest

from data_pipeline.support.errors import InputError
from lcmt_jax.commands.cli import main
from lcmt_jax.commands.load_config import load_config
from lcmt_jax.config import flatten
from lcmt_jax.experiment.workdir import claim, stored_record


def record_of(config):
    return dict(flatten(config.to_dict()))


def store(workdir, record):
    (workdir / "model").mkdir()
    (workdir / "experiment.json").write_text(json.dumps(record))
    return stored_record(workdir)


def test_a_flag_beats_the_file_which_beats_the_stored_settings_which_beat_the_preset(tmp_path):
    changes = ["--config.model.width=32", "--config.seed=7", "--config.train.steps=5"]
    stored = store(tmp_path, record_of(load_config("surface_suffix:small", changes)))
    config = load_config("lemma_suffix", ["--config.train.steps", "9"], stored)
    assert (config.train.steps, config.constraints.form) == (9, "lemma")
    assert (config.preset, config.model.width, config.seed) == ("small", 32, 7)
    with pytest.raises(InputError, match=r"whose constraints\.form is 'surface', not 'lemma'"):
        claim(tmp_path, record_of(config)).__enter__()
    assert load_config("lemma_suffix:demo", [], stored).model.width == 64
    assert load_config("lemma_suffix:small").model.width == 128


def test_a_key_that_the_run_never_recorded_keeps_the_behaviour_from_before_it(tmp_path):
    record = record_of(load_config("lemma_suffix:small"))
    assert record.pop("data.truecase")
    stored = store(tmp_path, record)
    assert not load_config("lemma_suffix:small", [], stored).data.truecase
    asked = load_config("lemma_suffix:small", ["--config.data.truecase", "true"], stored)
    with pytest.raises(InputError, match=r"whose data\.truecase is False, not True"):
        claim(tmp_path, record_of(asked)).__enter__()


def test_a_run_that_saved_nothing_passes_on_no_settings(tmp_path):
    (tmp_path / "experiment.json").write_text('{"seed": 7}')
    assert stored_record(tmp_path) == {}


def test_the_version_is_that_of_the_installed_package(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"lcmt {version('lcmt-jax')}\n"
