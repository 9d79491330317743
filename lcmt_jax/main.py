"""`python -m lcmt_jax.main --config=configs/lemma_suffix.py`: the same as `lcmt train`."""

import sys

from lcmt_jax.commands.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
