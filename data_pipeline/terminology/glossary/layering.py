"""Combines the entries of several glossaries, of which the later wins a conflict."""

import collections
import dataclasses
from collections.abc import Sequence

from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.index import is_acronym


def overlay(earlier: Sequence[Entry], later: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """The entries of both, and the sources for which the later overrides the earlier."""
    rivals = collections.defaultdict(list)
    for entry in later:
        rivals[_key(entry)].append(entry)
    merged = {entry.source: entry for entry in later}
    kept, conflicts = [], []
    for old in earlier:
        rest = old
        same = [merged[old.source]] if old.source in merged else rivals.get(_key(old), [])
        for new in same:
            rest = _without_conflicts(rest, new)
            if any(target in old.targets for target in new.targets) and new.inflect != old.inflect:
                conflicts.append(old.source)
        restated = {target for new in same for target in new.targets}
        if {*old.targets} - {*rest.targets} - restated or rest.avoid != old.avoid:
            conflicts.append(old.source)
        if same:
            merged[same[0].source] = _joined(rest, merged[same[0].source])
        else:
            kept.append(old)
    return [*kept, *merged.values()], list(dict.fromkeys(conflicts))


def _key(entry: Entry) -> str:
    """`Helmet` and `helmet` are one term, but `US` and `us`, or the name `Word` and `word`, two."""
    is_name = entry.source in entry.targets or is_acronym(entry.source)
    return entry.source if entry.case_sensitive or is_name else entry.source.lower()


def _without_conflicts(old: Entry, new: Entry) -> Entry:
    """What still holds of `old`: its bans, and its targets of another part of speech."""

    def is_replaced(target: str) -> bool:
        own = set(old.parts_of_speech.get(target, ()))
        others = (new.parts_of_speech.get(other) for other in new.targets)
        return any(not (own and parts and own.isdisjoint(parts)) for parts in others)

    targets = [t for t in old.targets if t not in new.avoid and not is_replaced(t)]
    avoid = [ban for ban in old.avoid if ban not in new.targets]
    return dataclasses.replace(old, targets=targets, avoid=avoid)


def _joined(rest: Entry, new: Entry) -> Entry:
    targets = list(dict.fromkeys([*new.targets, *rest.targets]))
    avoid = list(dict.fromkeys([*new.avoid, *rest.avoid]))
    still_preferred = [target for target in rest.preferred if target in rest.targets]
    preferred = [*(new.preferred or new.targets), *(still_preferred or rest.targets)]
    parts = rest.parts_of_speech | new.parts_of_speech
    return Entry(
        new.source,
        targets,
        avoid,
        new.inflect and (rest.inflect or not rest.targets),
        preferred if set(preferred) != set(targets) else [],
        {text: parts[text] for text in (*targets, *avoid) if text in parts},
        rest.case_sensitive if new.case_sensitive is None else new.case_sensitive,
    )
