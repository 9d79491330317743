"""The stages that put a missed term into a translation: rescoring, alignment and repair."""
