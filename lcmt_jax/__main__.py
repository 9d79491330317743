"""`python -m lcmt_jax`: the same as `lcmt`."""

import sys

from lcmt_jax.commands.cli import main

if __name__ == "__main__":
    sys.exit(main())
