"""Combines the entries of several glossaries, of which the later wins a conflict."""

from collections.abc import Sequence

from data_pipeline.terminology.glossary.entries import Entry


def overlay(earlier: Sequence[Entry], later: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """The entries of both, and the sources on which they disagree."""
    newer = {entry.source: entry for entry in later}
    kept = [entry for entry in earlier if entry.source not in newer]
    conflicts = [e.source for e in earlier if newer.get(e.source, e) != e]
    return [*kept, *later], conflicts
