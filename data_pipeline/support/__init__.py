"""Errors, files, caches, cores and signals. Nothing here knows about translation."""
