"""The `lcmt` command."""

import argparse
import io
import logging
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from data_pipeline.support.errors import NO_ROOM, InputError, Stopped
from lcmt_jax.commands import (
    check,
    errors,
    evaluate,
    import_marian,
    import_model,
    pairs,
    prepare,
    repair,
    report,
    serve,
    terms,
    test_set,
    train,
    translate,
)
from lcmt_jax.commands.outputs import check_outputs

COMMANDS = {
    "train": train,
    "prepare": prepare,
    "translate": translate,
    "check": check,
    "repair": repair,
    "serve": serve,
    "evaluate": evaluate,
    "terms": terms,
    "import": import_model,
    "import-marian": import_marian,
    "pairs": pairs,
    "test-set": test_set,
    "errors": errors,
    "report": report,
}
BAD_INPUT = 2


class Parser(argparse.ArgumentParser):
    """An argument parser that reports a mistake as one line, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + super().format(record)


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    for package in ("lcmt_jax", "data_pipeline"):
        logging.getLogger(package).setLevel(logging.INFO)


def _with_home_expanded(word: str) -> str:
    """Expands the `~` in a flag such as `--workdir=~/runs`, which shells do not do."""
    if not word.startswith("--"):
        return word
    return re.sub("(?<=[=,])~(?=/)", lambda _: str(Path.home()), word)


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(
        prog="lcmt", description="Machine translation that obeys a glossary and inflects its terms."
    )
    parser.add_argument("--version", action="version", version=f"lcmt {version('lcmt-jax')}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    words = list(map(_with_home_expanded, sys.argv[1:] if argv is None else argv))
    # Config overrides are too many to declare as flags.
    arguments, overrides = parser.parse_known_args(words)
    if overrides and "takes_overrides" not in arguments:
        raise InputError(
            f"{overrides[0]} is not an argument; see `lcmt {arguments.command} --help`"
        )
    arguments.overrides = overrides
    return arguments


def status_of(command: Callable[[], int]) -> int:
    """Runs a command, and turns each way that it can fail into a message and an exit status."""
    _log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return command()
    except BrokenPipeError:  # As after `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        full = isinstance(error, OSError) and error.errno in NO_ROOM
        remedy = "; free some space in the output's folder or in LCMT_CACHE, and run again" * full
        print("error:", *f"{error}{remedy}".splitlines(), file=sys.stderr)
        return BAD_INPUT
    except Stopped as stop:
        print(stop, file=sys.stderr)
        return 128 + stop.signal
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _has_other_hosts() -> bool:
    return "jax" in sys.modules and sys.modules["jax"].distributed.is_initialized()


def main(argv: Sequence[str] | None = None) -> int:
    def run() -> int:
        arguments = parse_arguments(argv)
        command = COMMANDS[arguments.command]
        in_place = command in (translate, repair) and command.keeps_kind(arguments)
        check_outputs(arguments, in_place=in_place)
        return command.run(arguments)

    try:
        status = status_of(run)
    except Exception:
        if not _has_other_hosts():
            raise
        traceback.print_exc()
        status = 1
    if status and _has_other_hosts():
        # A normal exit would wait minutes for the other hosts, which are waiting for this one.
        sys.stderr.flush()
        os._exit(status)
    return status
