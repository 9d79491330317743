"""Combines the entries of several glossaries, of which the later wins a conflict."""

import collections
import dataclasses
from collections.abc import Sequence

from data_pipeline.morphology.words import split_words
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


def without_banned(entries: Sequence[Entry], bans: Sequence[str]) -> tuple[list[Entry], list[str]]:
    """The entries without the targets that have a ban's words, and the sources that lost one."""
    banned, kept, conflicts = set(map(_words, bans)), [], []

    def is_banned(target: str) -> bool:
        words = _words(target)
        return any(words[i:j] in banned for j in range(len(words) + 1) for i in range(j))

    for entry in entries:
        targets = [target for target in entry.targets if not (banned and is_banned(target))]
        if targets == entry.targets:
            kept.append(entry)
            continue
        conflicts.append(entry.source)
        preferred = [target for target in entry.preferred if target in targets]
        parts = {t: p for t, p in entry.parts_of_speech.items() if t in (*targets, *entry.avoid)}
        if targets or entry.avoid:
            preferred = preferred if len(preferred) < len(targets) else []
            kept.append(
                dataclasses.replace(
                    entry, targets=targets, preferred=preferred, parts_of_speech=parts
                )
            )
    return kept, conflicts


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.text.lower() for word in split_words(text))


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
