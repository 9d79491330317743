"""Turns a sweep into the jobs that are still to do. Every launcher starts from these."""

import dataclasses
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_pipeline.corpora import news
from data_pipeline.support.cache import digest
from data_pipeline.support.errors import InputError
from launch.inputs import CHECKS, state_of
from launch.job import Job
from launch.sweeps import Run, Step, Sweep
from lcmt_jax.commands.cli import parse_arguments
from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.config import PATH_KEYS
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.storage.importers.hub import is_hub_name


@dataclass(frozen=True)
class Plan:
    """The jobs of a sweep that are still to do, and the names of those that are finished."""

    name: str
    workdir: Path
    jobs: list[Job]
    """In an order in which each job comes after those that it waits for."""
    finished: list[str]
    runs: Mapping[str, Experiment]


def make_plan(
    sweep: Sweep,
    workdir: Path,
    inputs: Mapping[str, Path],
    overrides: Sequence[str] = (),
    only: Sequence[str] = (),
) -> Plan:
    """`overrides` are flags for every run. Every config and input is checked here."""
    parts = _chosen(sweep, only)
    used = {name: _inputs_of(part) for name, part in parts.items()}
    needed = _needed_inputs(sweep, set().union(*used.values()), inputs)
    commands = {name: _arguments(part, needed, overrides) for name, part in parts.items()}
    experiments = {
        name: _experiment(name, command)
        for name, command in commands.items()
        if isinstance(parts[name], Run)
    }
    data = next(iter(experiments.values())).data
    for name, path in needed.items():
        try:
            CHECKS[sweep.inputs[name].kind](path, (data.source_lang, data.target_lang))
        except InputError as error:
            flag = f". Or give --input {name}=PATH ({sweep.inputs[name].about})"
            raise InputError(f"input {name}: {error}{flag * (name not in inputs)}") from None

    outputs = [path for name in parts for path in Job(name, commands[name], (), "").outputs]
    outputs += [Path(name, "model") for name in experiments]
    marks: dict[str, str] = {}
    preparers: dict[object, str] = {}
    jobs: list[Job] = []
    finished: list[str] = []
    for name, part in parts.items():
        try:
            files = _checked_files(commands[name], experiments.get(name), workdir, outputs)
        except InputError as error:
            raise error.at(name) from None
        states = list(map(state_of, [*(needed[key] for key in sorted(used[name])), *files]))
        earlier = [marks[other] for other in part.after]
        marks[name] = digest((commands[name], experiments.get(name), states, earlier))
        after = tuple(other for other in part.after if other not in finished)
        job = Job(name, commands[name], after, marks[name])
        if name in experiments:
            job = dataclasses.replace(job, arguments=("train", f"--workdir={name}", *job.arguments))
        if not after and job.is_finished(workdir):
            finished.append(name)
            continue
        if name in experiments:
            key = _data_settings(experiments[name])
            if key not in preparers:
                preparers[key] = f"{name}.data"
                jobs.append(Job(preparers[key], ("prepare", *commands[name]), after, marks[name]))
            job = dataclasses.replace(job, after=(*after, preparers[key]))
        jobs.append(job)
    return Plan(sweep.name, workdir, jobs, finished, experiments)


def _chosen(sweep: Sweep, only: Sequence[str]) -> dict[str, Step | Run]:
    runs = [name for name, part in sweep.parts.items() if isinstance(part, Run)]
    if unknown := [name for name in only if name not in runs]:
        raise InputError(f"the sweep has no run '{unknown[0]}'; use some of {', '.join(runs)}")
    wanted = set(only or sweep.parts)
    for name in reversed(list(sweep.parts)):
        wanted.update(sweep.parts[name].after if name in wanted else ())
    return {name: part for name, part in sweep.parts.items() if name in wanted}


def _inputs_of(part: Step | Run) -> set[str]:
    texts = part.command if isinstance(part, Step) else part.settings.values()
    return {name for text in texts for name in string.Template(text).get_identifiers()}


def _needed_inputs(sweep: Sweep, used: set[str], given: Mapping[str, Path]) -> dict[str, Path]:
    if unknown := sorted((used | given.keys()) - sweep.inputs.keys()):
        known = f"its inputs are {', '.join(sweep.inputs)}" if sweep.inputs else "it has none"
        raise InputError(f"the sweep declares no input '{unknown[0]}'; {known}")
    defaults = {name: spec.default for name, spec in sweep.inputs.items() if spec.default}
    given = defaults | dict(given)
    if missing := [name for name in sweep.inputs if name in used and name not in given]:
        flags = (f"--input {name}=PATH ({sweep.inputs[name].about})" for name in missing)
        raise InputError(f"the sweep {sweep.name} needs {'; '.join(flags)}")
    return {name: path for name, path in given.items() if name in used}


def _arguments(
    part: Step | Run, inputs: Mapping[str, Path], overrides: Sequence[str]
) -> tuple[str, ...]:
    def filled(text: str) -> str:
        return string.Template(text).safe_substitute(inputs)

    if isinstance(part, Step):
        return tuple(map(filled, part.command))
    settings = (f"--config.{key}={filled(value)}" for key, value in part.settings.items())
    return (f"--config={part.config}", *settings, *map(_with_absolute_paths, overrides))


def _with_absolute_paths(flag: str) -> str:
    """Jobs start in the workdir, so a path that is relative to here is made absolute."""
    key, equals, value = flag.partition("=")
    if not equals:
        raise InputError(f"{flag} is not an argument; give settings as --config.KEY=VALUE")
    if key.removeprefix("--config.") not in PATH_KEYS:
        return flag
    kind = "czeng:" * value.startswith("czeng:")
    paths = (Path(text).expanduser() for text in value.removeprefix(kind).split(","))
    spelled = (str(path.absolute() if path.exists() else path) for path in paths)
    return f"{key}={kind}{','.join(spelled)}" if value else flag


def _checked_files(
    command: Sequence[str], run: Experiment | None, workdir: Path, outputs: Sequence[Path]
) -> list[Path]:
    """The files that a run's settings name, except those that the sweep makes. All must exist."""
    if not run:
        parse_arguments(command)
        return []
    data = run.data
    for name in filter(None, (data.valid, data.test)):
        news.dataset(name, (data.source_lang, data.target_lang))
    named = [data.dictionary, data.source_udpipe, data.target_udpipe]
    if (workdir / run.init_from).exists() or not is_hub_name(run.init_from):
        named.append(run.init_from)
    if data.corpus not in ("demo", "multi30k") and not data.corpus.startswith("tfds:"):
        named.append(data.corpus.removeprefix("czeng:"))
    # A step that writes SET.jsonl may write SET.same.jsonl too.
    made = {(path.parent, path.name.partition(".")[0]) for path in outputs}
    paths = (Path(text).expanduser() for text in (*named, *data.exclude, *run.test.sets) if text)
    files = [workdir / p for p in paths if (p.parent, p.name.partition(".")[0]) not in made]
    if missing := [path for path in files if not path.exists()]:
        raise InputError(f"{missing[0]}: does not exist, and no step makes it; check the path")
    return files


def _experiment(name: str, arguments: Sequence[str]) -> Experiment:
    try:
        return to_experiment(load_config(arguments[0].removeprefix("--config="), arguments[1:]))
    except InputError as error:
        raise error.at(f"run {name}") from None


def _data_settings(experiment: Experiment) -> object:
    """Runs that agree in these train on the same shards, and so share the job that makes them."""
    stream = experiment.stream
    dictionary = experiment.data.dictionary if stream.constraints.source == "dictionary" else None
    data = dataclasses.replace(experiment.data, dictionary="")
    sharding = (stream.block_size, stream.cycle_length)
    return data, dictionary, experiment.prepare, sharding, experiment.init_from
