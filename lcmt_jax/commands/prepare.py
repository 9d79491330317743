"""Prepare a run's corpus ahead of training, on a machine that needs no accelerator."""

import argparse

from lcmt_jax.commands.options import add_config_arguments


def _share(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
        raise argparse.ArgumentTypeError(f"'{text}' is no share; of four, give 0/4 to 3/4")
    return int(index), int(count)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--text-only",
        action="store_true",
        help="only deal the text and train the vocabulary, which one process has to do",
    )
    part.add_argument(
        "--share", type=_share, metavar="I/N", help="make only every Nth shard, from the Ith"
    )


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.commands.load_config import load_config, to_experiment

    experiment = to_experiment(load_config(arguments.config, arguments.overrides))
    from lcmt_jax.experiment.data import preparation_of
    from lcmt_jax.experiment.inputs import open_inputs

    preparation = preparation_of(experiment, open_inputs(experiment))
    if arguments.share:
        index, count = arguments.share
        preparation.make_shards(index, count, experiment.data.workers)
    elif not arguments.text_only:
        print(preparation.finish(experiment.data.workers).folder)
    return 0
