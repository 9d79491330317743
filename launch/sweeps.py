"""Reads a sweep: a TOML file of inputs, steps and runs. `docs/cluster.md` gives the format."""

import graphlib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from launch.inputs import CHECKS, Input
from lcmt_jax.commands.load_config import SHIPPED
from lcmt_jax.config import DEFAULT_PRESET, flatten

RESERVED = ("jobs", "logs", "test-sets")
"""Folders of the workdir that are not runs."""
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")


@dataclass(frozen=True)
class Step:
    """An `lcmt` command that runs need first, such as one that builds a test set."""

    command: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    """A training run of a sweep: its config, its overrides and what it runs `after`."""

    config: str
    """As `--config` takes it, with the preset."""
    settings: Mapping[str, str]
    after: tuple[str, ...]


@dataclass(frozen=True)
class Sweep:
    """The contents of a sweep's file: its inputs, and its steps and runs by name."""

    name: str
    inputs: Mapping[str, Input]
    parts: Mapping[str, Step | Run]
    """Each comes after all that it depends on."""


def load_sweep(name: str) -> Sweep:
    shipped = SHIPPED / "sweeps"
    path = next((p for p in (Path(name), shipped / f"{name}.toml") if p.is_file()), None)
    if path is None:
        names = ", ".join(sorted(file.stem for file in shipped.glob("*.toml")))
        raise InputError(f"{name}: there is no such sweep; give a TOML file or one of {names}")
    text = "\n".join(read_lines(path))
    try:
        return _sweep(tomllib.loads(text), path)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _sweep(top: dict[str, Any], path: Path) -> Sweep:
    sections = dict.fromkeys(("inputs", "settings", "steps", "runs"), dict)
    _check(top, "the file", preset=str, after=list, **sections)
    inputs = {name: _input(name, table) for name, table in top.get("inputs", {}).items()}
    steps = {name: _step(name, table) for name, table in top.get("steps", {}).items()}
    runs = {name: _run(name, table, top, path) for name, table in top.get("runs", {}).items()}
    if not runs:
        raise InputError("has no run; add one, as in [runs.baseline]")
    parts: dict[str, Step | Run] = {**steps, **runs}
    for name, part in parts.items():
        if not _NAME.fullmatch(name) or name in RESERVED or (name in steps and name in runs):
            raise InputError(
                f"'{name}' cannot name a run or step; use small letters, digits, - and _, each "
                f"name once, and none of {', '.join(RESERVED)}"
            )
        if unknown := [other for other in part.after if other not in parts]:
            raise InputError(f"{name} depends on '{unknown[0]}', which is no run or step; add it")
    try:
        order = graphlib.TopologicalSorter({name: part.after for name, part in parts.items()})
        return Sweep(path.stem, inputs, {name: parts[name] for name in order.static_order()})
    except graphlib.CycleError as error:
        raise InputError(f"{' needs '.join(error.args[1][::-1])}; break that circle") from None


def _input(name: str, table: Any) -> Input:
    _check(table, f"inputs.{name}", kind=str, about=str, default=str)
    if table.get("kind", "text") not in CHECKS:
        raise InputError(f"inputs.{name}: the kind must be one of {', '.join(CHECKS)}")
    default = Path(table["default"]) if "default" in table else None
    return Input(table.get("kind", "text"), table.get("about", "a file"), default)


def _step(name: str, table: Any) -> Step:
    _check(table, f"steps.{name}", command=list, after=list)
    if not table.get("command"):
        raise InputError(f"steps.{name}: has no command; list the arguments of lcmt")
    return Step(tuple(map(str, table["command"])), tuple(map(str, table.get("after", ()))))


def _run(name: str, table: Any, top: dict[str, Any], path: Path) -> Run:
    _check(table, f"runs.{name}", config=str, preset=str, init_from=str, after=list, settings=dict)
    config = table.get("config", name)
    if config.endswith(".py"):
        config = str((path.parent / config).resolve())
    settings = {
        key: ",".join(map(str, value)) if isinstance(value, list) else str(value)
        for level in (top, table)
        for key, value in flatten(level.get("settings", {}))
    }
    after = [*map(str, top.get("after", ())), *map(str, table.get("after", ()))]
    if parent := table.get("init_from"):
        settings["init_from"] = f"{parent}/model"
        after.append(parent)
    preset = table.get("preset", top.get("preset", DEFAULT_PRESET))
    return Run(f"{config}:{preset}", settings, tuple(dict.fromkeys(after)))


def _check(table: Any, where: str, **kinds: type) -> None:
    words: dict[type, str] = {dict: "a table", list: "a list", str: "text in quotes"}
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table")
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"{where} has the unknown key '{key}'; use {', '.join(kinds)}")
        if not isinstance(value, kinds[key]):
            raise InputError(f"in {where}, {key} must be {words[kinds[key]]}")
