"""Prepare a corpus, train a model, and compare the modes on the test set. Resumes if run again."""

import argparse
import logging
import os
from pathlib import Path

from data_pipeline.support.errors import InputError
from lcmt_jax.commands.options import add_config_arguments, positive
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.config import DEFAULT_PRESET, KEYS, flatten

logger = logging.getLogger(__name__)

ROWS_FOR_A_CORE = 8
"""With fewer rows each, more CPU devices spend more time in the optimiser than they save."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--workdir", type=Path, help="the run's folder (default: runs/NAME, or runs/NAME-PRESET)"
    )
    parser.add_argument(
        "--platform", choices=("gpu", "tpu"), help="fail without one, instead of using the CPU"
    )
    several = parser.add_argument_group("several hosts, each of which runs the same command")
    several.add_argument("--coordinator", metavar="HOST:PORT", help="a free port of host 0")
    several.add_argument("--hosts", type=positive, metavar="N", help="how many there are")
    several.add_argument(
        "--host", type=int, metavar="I", help="this one, from 0 (default: SLURM_PROCID)"
    )
    several.add_argument(
        "--detect-hosts", action="store_true", help="let JAX find all three, as on a TPU pod"
    )


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.commands.load_config import load_config, read_config, to_experiment
    from lcmt_jax.experiment.workdir import stored_record

    fresh = read_config(arguments.config, arguments.overrides, {})
    name = fresh.name if fresh.preset == DEFAULT_PRESET else f"{fresh.name}-{fresh.preset}"
    workdir = arguments.workdir or Path("runs", name)
    config = load_config(arguments.config, arguments.overrides, stored_record(workdir))
    if kept := [f"{key}={config[key]}" for key in KEYS if config[key] != fresh[key]]:
        logger.info("Keeping the run's stored settings: %s", ", ".join(kept))
    set_up_jax(config.batch.rows // (arguments.hosts or 1) // ROWS_FOR_A_CORE)
    _join_hosts(arguments)
    if arguments.platform:
        from lcmt_jax.devices.platforms import require_platform

        require_platform(arguments.platform)
    from lcmt_jax.evaluation.table import format_table
    from lcmt_jax.experiment.parent_comparison import format_comparison
    from lcmt_jax.experiment.run import run as run_experiment

    report = run_experiment(to_experiment(config), workdir, dict(flatten(config.to_dict())))
    if report:
        print(*map(format_table, (report, *report["more"].values())), sep="\n\n")
        for example in report["examples"]:
            print("", *(f"{label:10} {text}" for label, text in example.items()), sep="\n")
        if "parent" in report:
            print("", format_comparison(report["parent"]), sep="\n")
        print(f"\nThe model is in {workdir / 'model'}")
    return 0


def _join_hosts(arguments: argparse.Namespace) -> None:
    from lcmt_jax.devices import hosts

    coordinator, count, index = arguments.coordinator, arguments.hosts, arguments.host
    if arguments.detect_hosts:
        try:
            hosts.join(None, None, None)
        except ValueError as error:
            raise InputError(
                f"--detect-hosts found no cluster ({error}); give --coordinator"
            ) from None
    elif coordinator or count or index is not None:
        index = int(os.environ.get("SLURM_PROCID", -1)) if index is None else index
        if not (
            count and 0 <= index < count and (coordinator or "").rpartition(":")[2].isdecimal()
        ):
            raise InputError("give --coordinator HOST:PORT, --hosts N, and --host from 0 to N - 1")
        hosts.join(coordinator, count, index)
    else:
        return
    if not hosts.is_first():
        for package in ("lcmt_jax", "data_pipeline"):
            logging.getLogger(package).setLevel(logging.ERROR)
