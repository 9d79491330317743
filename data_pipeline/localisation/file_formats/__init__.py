"""One module for each format of documents and translation memories; `registry.py` lists them."""
