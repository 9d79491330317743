"""The alignment of a whole line with its translation, made from those of its masked sentences."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex

from data_pipeline.localisation.placeholders import Masked
from data_pipeline.localisation.tags.units import Link
from data_pipeline.morphology.words import Span, Word, clean, split_words
from lcmt_jax.inference.engine.alignment import Alignment


class Located(NamedTuple):
    """The words of a masked sentence, and the span of each in the line that has no stand-ins."""

    words: list[Word]
    spans: list[Span]

    @property
    def span(self) -> Span:
        return (self.spans[0][0], self.spans[-1][1]) if self.spans else (0, 0)


def locate(sentences: Sequence[str], masked: Masked, line: str) -> list[Located]:
    """Finds masked sentences in the source, or their translations in the restored text."""
    # The sentences have been through `clean`, so compare without what that changes.
    letters = [(c, m.span()) for m in regex.finditer(r"\X", line) for c in _bare(m[0])]
    bare, at = "".join(letter for letter, _ in letters), len(_bare(masked.before))
    codes = {slot.stand_in: slot.text for slot in masked.placeholders}
    located, end = [], len(masked.before)
    for sentence in sentences:
        located.append(Located(split_words(sentence), []))
        for word in located[-1].words:
            wanted = _bare(codes.get(word.text, word.text))
            found = bare.find(wanted, at, at + len(wanted) + len(masked.closing_emoji))
            start = end
            if wanted and found >= 0:
                at = found + len(wanted)
                start, end = letters[found][1][0], letters[at - 1][1][1]
            located[-1].spans.append((start, end))
    return located


def _bare(text: str) -> str:
    return text if text.isascii() and text.isalnum() else clean(text).replace(" ", "")


def copies(
    masked: Masked, text: str, sources: Sequence[Located], targets: Sequence[Located]
) -> Iterator[Link]:
    """The links of what was copied: the placeholders, and the marks at the line's edges."""
    stand_ins, source = set(masked.stand_ins), masked.source
    for given, written in zip(sources, targets, strict=True):
        waiting = [(w.text, span) for w, span in zip(*given, strict=True) if w.text in stand_ins]
        for word, span in zip(*written, strict=True):
            same = next((item for item in waiting if item[0] == word.text), None)
            if same and span[0] < span[1]:
                waiting.remove(same)
                yield Link(span, same[1])
    for edge in filter(None, (masked.closing_emoji.strip(), masked.after.strip())):
        yield Link(*((side.rindex(edge), side.rindex(edge) + len(edge)) for side in (text, source)))
    for word in split_words(masked.before):
        yield Link((word.start, word.end), (word.start, word.end))


class LineAlignment:
    """A `WordAlignment` of a line. A sentence that has no `Alignment` is aligned word by word.

    Args:
        source: The line without its tags.
        sources: Its sentences.
        targets: Their translations.
        alignments: For some of the sentences, by index, the model's alignment.
        anchors: Links that are in the same order on both sides. The words keep to them.
    """

    def __init__(
        self,
        source: str,
        sources: Sequence[Located],
        targets: Sequence[Located],
        alignments: Mapping[int, Alignment],
        anchors: Sequence[Link] = (),
    ) -> None:
        self.source_words = split_words(source)
        self._source_starts = [word.start for word in self.source_words]
        self._sources, self._alignments = sources, alignments
        self._words = [
            (span, index, word)
            for index, target in enumerate(targets)
            for word, span in zip(*target, strict=True)
            if span[0] < span[1]
        ]
        sentences = (Link(t.span, s.span) for s, t in zip(sources, targets, strict=True) if t.spans)
        points = [point for link in (*sentences, *anchors) for point in zip(*link, strict=True)]
        self._points = np.array(sorted(points) or [(0, 0)]).T

    def shares(self, span: Span) -> np.ndarray:
        shares_W = np.zeros(len(self.source_words) or 1)
        found = bisect.bisect(self._words, span[0], key=lambda item: item[0][0]) - 1
        if found >= 0 and self._words[found][1] in self._alignments:
            (start, end), sentence, word = self._words[found]
            part = (word.start, word.end)
            if end - start == len(word.text):
                part = (word.start + span[0] - start, min(word.end, word.start + span[1] - start))
            indices = [self._word_at(start) for start, _ in self._sources[sentence].spans]
            np.add.at(shares_W, indices, self._alignments[sentence].shares(part))
        else:
            shares_W[self._word_at(np.interp(sum(span) / 2, *self._points))] = 1
        return shares_W[: len(self.source_words)]

    def _word_at(self, offset: float) -> int:
        return max(0, bisect.bisect(self._source_starts, offset) - 1)
