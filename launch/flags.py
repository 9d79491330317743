"""What every launcher's command line has in common."""

import argparse
import logging
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from launch.job import Job
from launch.plan import Plan, make_plan
from launch.sweeps import load_sweep
from lcmt_jax.commands.cli import Parser, status_of

logger = logging.getLogger("lcmt_jax.launch")

JOBS_FAILED = 1

Launch = Callable[[Plan, argparse.Namespace], int]


def _input(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not path:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=PATH")
    return name, Path(path).expanduser().absolute()


def make_parser(launcher: str, description: str | None) -> argparse.ArgumentParser:
    parser = Parser(
        prog=f"python -m launch.{launcher}",
        description=description,
        epilog="--config.KEY=VALUE sets a key in every run; `lcmt train --help` lists the keys.",
        allow_abbrev=False,
    )
    parser.add_argument("--sweep", required=True, help="a TOML file, or a shipped sweep's name")
    parser.add_argument("--workdir", type=Path, required=True, help="each run gets a folder in it")
    parser.add_argument("--dry-run", action="store_true", help="check and show, but start nothing")
    parser.add_argument(
        "--input",
        type=_input,
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="a file that the sweep asks for",
    )
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="RUN", help="just these runs, and what they need"
    )
    return parser


def run_launcher(
    parser: argparse.ArgumentParser, launch: Launch, argv: Sequence[str] | None
) -> int:
    def run() -> int:
        arguments, overrides = parser.parse_known_args(argv)
        if unknown := [flag for flag in overrides if not flag.startswith("--config.")]:
            parser.error(f"{unknown[0]} is neither an argument nor --config.KEY=VALUE")
        sweep, workdir = load_sweep(arguments.sweep), arguments.workdir.expanduser().absolute()
        plan = make_plan(sweep, workdir, dict(arguments.input), overrides, arguments.only)
        for name in plan.finished:
            logger.info("%s is finished, and is skipped", name)
        return launch(plan, arguments) if plan.jobs else 0

    return status_of(run)


def describe(job: Job) -> str:
    after = f", after {', '.join(job.after)}" if job.after else ""
    return f"# {job.name}{after}\nlcmt {shlex.join(job.arguments)}"


def outcome(plan: Plan, hint: str = "") -> int:
    """The exit status, once no job is running any more."""
    goals = (job for job in plan.jobs if not job.prepares)
    left = [job.name for job in goals if not job.is_finished(plan.workdir)]
    if left:
        logger.warning("not finished: %s%s. Run the same command to resume", ", ".join(left), hint)
    else:
        logger.info("The sweep is finished; its runs are in %s", plan.workdir)
    return JOBS_FAILED if left else 0
