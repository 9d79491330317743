"""Shows a model a translation as plain text, and carries changes back to the real one.

text      Im <b>Raum</b> sind %d Tabellen.
plain     Im Raum sind X1 Tabellen.
changed   In der Zone sind X1 Tabellen.
result    In der <b>Zone</b> sind %d Tabellen.
"""

import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix

import regex

from data_pipeline.localisation.differences import differences
from data_pipeline.localisation.file_formats.units import Edit
from data_pipeline.morphology.words import Span, clean, overlaps

_SPACE = regex.compile(r"(?<=\S) (?=\S)")
_HYPHENS = str.maketrans("\u2010\u2011", "--")
_LETTER = regex.compile(r"\X")


@dataclass(frozen=True)
class PlainView:
    """A text without its markup, in which each character knows where it came from.

    Attributes:
        text: The real text.
        plain: What a model reads. It has been through `clean`.
        spans: For each character of `plain`, its span in `text`. That of an added space is empty.
        hidden: The spans of `text` that must survive any change, such as those of tags.
        masked: The spans of `text` that `plain` has stand-ins for. They cannot be changed.
    """

    text: str
    plain: str
    spans: Sequence[Span]
    hidden: Sequence[Span] = ()
    masked: Sequence[Span] = ()

    @classmethod
    def of(cls, text: str, hidden: Mapping[Span, str], masked: Mapping[Span, str]) -> "PlainView":
        """`hidden` has what is read in place of each span, a space or nothing; `masked`, a word."""
        shown, done = list[tuple[str, Span]](), 0

        def add(letters: str, span: Span) -> None:
            if letters != " " or (shown and shown[-1][0] != " "):
                shown.extend((letter, span) for letter in letters)

        for start, end in [*sorted({*hidden, *masked}), (len(text), len(text))]:
            for letter in _LETTER.finditer(text, done, start):
                read = " " if letter[0].isspace() else clean(letter[0]).translate(_HYPHENS)
                add(read, letter.span())
            if word := masked.get((start, end)):
                add(" " * bool(shown and shown[-1][0].isalnum()), (start, start))
                add(word, (start, end))
                add(" " * text[end : end + 1].isalnum(), (end, end))
            else:
                add(hidden.get((start, end), ""), (end, end))
            done = max(done, end)
        plain = "".join(letter for letter, _ in shown).rstrip(" ")
        return cls(text, plain, [span for _, span in shown], sorted(hidden), sorted(masked))

    def edits(self, changed: str) -> list[Edit] | None:
        """The edits that make the text read as `changed`, or None if a stand-in would change."""
        edits = []
        for start, end, new in differences(self.plain, changed):
            for span, part in self._divided((start, end), new):
                if overlaps(self._real(span), self.masked):
                    return None
                edits.append(self._edit(span, part))
        return edits

    def _real(self, span: Span) -> Span:
        start, end = span
        if start < end:
            return self.spans[start][0], self.spans[end - 1][1]
        at = self.spans[start - 1][1] if start else self.spans[0][0]
        for tag in self.hidden:  # New words go after the tags that close the word before them.
            at = tag[1] if start and tag[0] == at and tag not in self.masked else at
        return at, at

    def _divided(self, span: Span, new: str) -> Iterator[tuple[Span, str]]:
        """Divides a change at its spaces if it has a tag or a line break, which must stay."""
        (start, end), old = span, self.plain[slice(*span)]
        spaces = ([match.start() for match in _SPACE.finditer(side)] for side in (old, new))
        cuts = list(itertools.product(*spaces))
        if not cuts or self.text[slice(*self._real(span))] == old:
            yield span, new
            return
        at, cut = max(cuts, key=lambda pair: _likeness(old, new, *pair))
        yield from self._divided((start, start + at), new[:cut])
        yield from self._divided((start + at + 1, end), new[cut + 1 :])

    def _edit(self, span: Span, new: str) -> Edit:
        """The edit of the real text. What is hidden in the span stays beside the same letters."""
        (start, end), old = span, self.plain[slice(*span)]
        if overlaps(self._real(span), self.hidden):
            # The ending goes first: <b>Kunden</b>liste becomes <b>Debitoren</b>liste.
            same = len(commonprefix([old[::-1], new[::-1]]))
            same = min(same, len(old) - 1, len(new))
            old, new, end = old[: len(old) - same], new[: len(new) - same], end - same
            same = min(len(commonprefix([old, new])), len(old) - 1)
            new, start = new[same:], start + same
        first, last = self._real((start, end))
        kept = [(a, b) for a, b in self.hidden if first <= a < b <= last]
        opening = [self.text[a:b] for a, b in kept if not _closes(self.text[a:b])]
        if len(opening) < len(kept) and opening:  # Their order has to be kept.
            return Edit(first, last, new + "".join(self.text[a:b] for a, b in kept))
        closing = "" if opening else "".join(self.text[a:b] for a, b in kept)
        return Edit(first, last, "".join(opening) + new + closing)


def _likeness(old: str, new: str, at: int, cut: int) -> tuple[int, int]:
    """How well two spaces correspond: by the capitals beside them, then by the words after them."""
    capitals = (
        (text[:space].rpartition(" ")[2][0].isupper(), text[space + 1].isupper())
        for text, space in ((old, at), (new, cut))
    )
    return sum(map(operator.eq, *capitals)), -abs(old[at:].count(" ") - new[cut:].count(" "))


def _closes(tag: str) -> bool:
    return tag[1:2] == "/"
