"""Text in, arrays out. Nothing here imports JAX."""

import importlib

# Lets released programs import what has since moved. It loads neither JAX nor any other code.
importlib.import_module("lcmt_jax.compat")
