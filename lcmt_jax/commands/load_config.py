"""From `--config=FILE[:PRESET]` and `--config.KEY=VALUE` to an experiment's settings."""

import dataclasses
import difflib
import runpy
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import flags
from ml_collections import ConfigDict, config_flags

from data_pipeline.preparation.settings import PrepareSettings
from data_pipeline.stream.settings import ConstraintSettings, StreamSettings
from data_pipeline.support.errors import InputError
from lcmt_jax.config import DEFAULT_PRESET, KEYS, RESUMED_SETTINGS, listed, validate
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.experiment.settings import CorpusSettings, Experiment, ReportSettings
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.training.settings import TrainSettings

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the configs inside the package; a checkout has them beside it.
SHIPPED = next(
    path for path in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if path.is_dir()
)


def load_config(
    spec: str, overrides: Sequence[str] = (), stored: Mapping[str, Any] | None = None
) -> ConfigDict:
    """The validated config. `stored` is the record of the run to resume, if there is one."""
    config = read_config(spec, overrides, stored or {})
    validate(config)
    return config


def read_config(spec: str, overrides: Sequence[str], stored: Mapping[str, Any]) -> ConfigDict:
    """A flag beats the config file, which beats `stored`, which beats the preset."""
    name, _, preset = spec.rpartition(":") if ":" in Path(spec).name else (spec, "", "")
    path = next((p for p in (Path(name), SHIPPED / f"{name}.py") if p.is_file()), None)
    if path is None:
        shipped = ", ".join(sorted(file.stem for file in SHIPPED.glob("*.py")))
        raise InputError(f"{name}: there is no such config; give a Python file or one of {shipped}")
    preset = preset or stored.get("preset", DEFAULT_PRESET)
    # Whoever names another preset asks for that preset's values.
    kept = KEYS.keys() & stored.keys() if preset == stored.get("preset") else ()
    token = RESUMED_SETTINGS.set({key: stored[key] for key in kept})
    try:
        config = runpy.run_path(str(path))["get_config"](preset)
        if not isinstance(config, ConfigDict):
            raise TypeError("get_config returned no config")
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = "".join(f":{frame.lineno}" for frame in frames[::-1] if frame.filename == str(path))
        raise InputError(f"{path}{line}: {error!r}; it must define get_config(preset)") from error
    finally:
        RESUMED_SETTINGS.reset(token)

    words = iter(overrides)
    for word in words:
        flag, equals, text = word.partition("=")
        _override(config, flag, text if equals else next(words, ""))
    return config


def _override(config: ConfigDict, flag: str, text: str) -> None:
    key = flag.removeprefix("--config.")
    if key == flag or key not in KEYS:
        close = difflib.get_close_matches(key.lstrip("-"), KEYS, n=1)
        remedy = f"did you mean --config.{close[0]}?" if close else "see `lcmt train --help`"
        raise InputError(f"{flag} is not a setting; {remedy}")
    if key == "preset":
        raise InputError(f"{flag} would apply no preset; give it as --config=NAME:PRESET")
    # Always with "=": absl reads `--flag false` as a true flag and a stray word.
    argv, parser = ["lcmt", f"{flag}={text}"], flags.FlagValues()
    config_flags.DEFINE_config_dict("config", config, flag_values=parser, sys_argv=argv)
    try:
        parser(argv)
    except flags.IllegalFlagValueError:
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}
        raise InputError(f"config.{key} is {text!r}; give {wanted[type(config[key])]}") from None


def to_experiment(config: ConfigDict) -> Experiment:
    values: Any = config.to_dict()
    for name, key in KEYS.items():
        if key.is_list:
            section, leaf = name.split(".")
            values[section][leaf] = listed(values[section][leaf])
    data, constraints = values["data"], ConstraintSettings(**values["constraints"])
    files = {field.name: data.pop(field.name) for field in dataclasses.fields(CorpusSettings)}
    batch = values["batch"] | {"block_size": data.pop("block_size")}
    batch["cycle_length"] = batch.pop("lanes")
    # Mined terms bring their own substitutes.
    swaps = constraints.source not in ("none", "aligned") and constraints.swap_rate > 0
    templates = constraints.layout.templates
    return Experiment(
        init_from=values["init_from"],
        data=CorpusSettings(**files),
        prepare=PrepareSettings(
            **data,
            target_swaps=swaps,
            source_swaps=swaps and constraints.swap_source_share > 0,
            stems=constraints.form == "stem",
            encode_source_by_words=templates.needs_sources,
            mine_terms=constraints.source == "aligned",
        ),
        stream=StreamSettings(seed=values["seed"], constraints=constraints, **batch),
        model=ModelSettings(**values["model"], factors=templates.factors),
        train=TrainSettings(**values["train"]),
        decode=DecodeSettings(**values["decode"]),
        test=ReportSettings(**values["test"]),
    )
