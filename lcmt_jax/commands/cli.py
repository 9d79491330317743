"""The `lcmt` command."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from data_pipeline.errors import InputError
from lcmt_jax.commands import (
    errors,
    evaluate,
    import_marian,
    pairs,
    terms,
    test_set,
    train,
    translate,
)

COMMANDS = {
    "train": train,
    "translate": translate,
    "evaluate": evaluate,
    "terms": terms,
    "import-marian": import_marian,
    "pairs": pairs,
    "test-set": test_set,
    "errors": errors,
}
BAD_INPUT = 2


class _Parser(argparse.ArgumentParser):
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


def _run(argv: Sequence[str] | None) -> int:
    parser = _Parser(
        prog="lcmt", description="Machine translation that obeys a glossary and inflects its terms."
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(
            subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        )
    # Config overrides are too many to declare as flags.
    arguments, overrides = parser.parse_known_args(argv)
    if overrides and arguments.command != "train":
        raise InputError(
            f"{overrides[0]} is not an argument; see `lcmt {arguments.command} --help`"
        )
    arguments.overrides = overrides
    return COMMANDS[arguments.command].run(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    _log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return _run(argv)
    except BrokenPipeError:  # As after `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print("error:", *str(error).splitlines(), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
