"""Inline tags: lifted out of a source, and put back into its translation. Needs no model."""
