"""Keeps released names working after they have moved, been renamed or gone.

`moved.py` has the tables, and the other modules have thin wrappers for what was reshaped. No code
uses this package. `lcmt_jax` and `data_pipeline` load it only to install the import hook, which
imports nothing until an old name is asked for.
"""

import sys

from lcmt_jax.compat.hook import Finder

sys.meta_path.insert(0, Finder())
