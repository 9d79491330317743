"""Compares two wordings of a text word by word, to show the changes or to make only those."""

import difflib
import itertools
from collections.abc import Iterable, Iterator, Sequence

import regex

from data_pipeline.localisation.file_formats.units import Edit
from data_pipeline.morphology.words import Span

_TOKEN = regex.compile(r"\w+|\S")


def differences(old: str, new: str) -> Iterator[Edit]:
    """The edits of `old` that give `new`. Each replaces whole words, and no space at its edges."""
    edges = [((0, 0), (0, 0)), *_same_words(old, new), ((len(old),) * 2, (len(new),) * 2)]
    for (before, new_before), (after, new_after) in itertools.pairwise(edges):
        start, end, text = before[1], after[0], new[new_before[1] : new_after[0]]
        if old[start:end] == text:
            continue
        while start < end and text[-1:] == old[end - 1] and text[-1].isspace():
            end, text = end - 1, text[:-1]
        while start < end and text[:1] == old[start] and text[0].isspace():
            start, text = start + 1, text[1:]
        yield Edit(start, end, text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The text after the edits. Of two that overlap, only the first is made."""
    parts, done = [], 0
    for start, end, new in sorted(dict.fromkeys(edits), key=lambda edit: edit[:2]):
        if start >= done:
            parts += [text[done:start], new]
            done = end
    return "".join([*parts, text[done:]])


def word_diff(old: str, new: str) -> str:
    """The changes as `git diff --word-diff` shows them: `Alle [-Kunden-]{+Debitoren+}`."""
    marked = (
        Edit(start, end, f"[-{old[start:end]}-]" * (start < end) + f"{{+{text}+}}" * bool(text))
        for start, end, text in differences(old, new)
    )
    return edited(old, marked)


def as_spelled(file: str, before: Sequence[Edit], after: Sequence[Edit]) -> Iterator[Edit]:
    """Narrows a format's edits to the changed words, so that the file keeps its own spelling.

    A format writes a text in one way, but a file may wrap its lines, or have `&quot;` for `"`.

    Args:
        file: The text of the file.
        before: The edits that would write a unit's present translation once more.
        after: Those that write its new one.
    """
    written = {(start, end): text for start, end, text in before if start < end}
    for new in after:
        old = written.get((new.start, new.end), new.text)
        merged = _merged(old, file[new.start : new.end], new.text) if old != new.text else None
        yield new if merged is None else new._replace(text=merged)


def _merged(base: str, spelled: str, new: str) -> str | None:
    """A three-way merge. None if both sides changed the same word, or the new one has escapes."""
    starts, ends = {}, {}
    for own, other in _same_words(base, spelled):
        starts[own[0]], ends[own[1]] = other
    edits = []
    for start, end, text in (
        part for edit in differences(base, new) for part in _words(base, edit)
    ):
        first = starts.get(start, ends.get(start))
        if first is None or not spelled.startswith(base[start:end], first):
            return None
        if regex.search(r"[^\w -]", base[start:end] + text):
            return None
        edits.append(Edit(first, first + end - start, text))
    return edited(spelled, edits)


def _words(base: str, edit: Edit) -> Iterator[Edit]:
    """An edit for each word, as the file may break its line between two."""
    old = base[edit.start : edit.end].split(" ")
    count = min(len(old), len(new := edit.text.split(" ")))
    if not (all(old) and all(new)):
        count = 1
    at = edit.start
    for word, text in zip(*(" ".join(s).rsplit(" ", count - 1) for s in (old, new)), strict=True):
        yield Edit(at, at + len(word), text)
        at += len(word) + 1


def _same_words(old: str, new: str) -> list[tuple[Span, Span]]:
    """The span on each side of every word that the two texts share."""
    left, right = (list(_TOKEN.finditer(text)) for text in (old, new))
    a, b = ([token[0] for token in side] for side in (left, right))
    # Ignoring common words is slightly worse, but keeps a very long text from taking minutes.
    blocks = difflib.SequenceMatcher(None, a, b, autojunk=len(b) > 2000).get_matching_blocks()
    return [(left[i + k].span(), right[j + k].span()) for i, j, n in blocks for k in range(n)]
