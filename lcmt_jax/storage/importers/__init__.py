"""Readers of other toolkits' models; `registry.py` lists them."""
