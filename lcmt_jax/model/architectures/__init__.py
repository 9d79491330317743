"""One module for each architecture; `registry.py` lists them."""
