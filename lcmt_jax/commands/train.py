"""Prepare a corpus, train a model, and compare the modes on the test set. Resumes if run again."""

import argparse
from pathlib import Path

from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.config import DEFAULT_PRESET, KEYS, PRESETS, flatten

ROWS_FOR_A_CORE = 8
"""With fewer, a CPU device spends more on the optimiser than it saves."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.add_argument(
        "--config",
        default="lemma_suffix",
        metavar="FILE[:PRESET]",
        help=f"a config file or a shipped config's name; the presets are {', '.join(PRESETS)} "
        f"(default: %(default)s:{DEFAULT_PRESET})",
    )
    parser.add_argument(
        "--workdir", type=Path, help="the run's folder (default: runs/NAME, or runs/NAME-PRESET)"
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = (
        "settings, as --config.KEY=VALUE, with their values in the preset small:\n"
        + "\n".join(
            f"  {f'{name}={key.default}':38}{key.meaning}"
            + (f" ({'|'.join(key.choices)})" if key.choices else "")
            for name, key in KEYS.items()
        )
    )


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.commands.load_config import load_config, to_experiment

    config = load_config(arguments.config, arguments.overrides)
    name = config.name if config.preset == DEFAULT_PRESET else f"{config.name}-{config.preset}"
    workdir = arguments.workdir or Path("runs", name)
    set_up_jax(config.batch.rows // ROWS_FOR_A_CORE)
    from lcmt_jax.evaluation.table import format_table
    from lcmt_jax.experiment.run import run as run_experiment

    report = run_experiment(to_experiment(config), workdir, dict(flatten(config.to_dict())))
    print(*map(format_table, (report, *report["more"].values())), sep="\n\n")
    for example in report["examples"]:
        print("", *(f"{label:10} {text}" for label, text in example.items()), sep="\n")
    print(f"\nThe model is in {workdir / 'model'}")
    return 0
