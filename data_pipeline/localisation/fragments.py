"""Splits a text of several lines, or a piece of XML or HTML, into segments, and joins them again.

fragment   <p>R&amp;D is <a href="x">here</a>.</p><p>Bye</p>
segments   R&D is <g1>here</g1>.      Bye
"""

import html
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import regex

from data_pipeline.localisation.fragment_tokens import Token, tokens_of
from data_pipeline.localisation.markup import BLOCK_TAG, BRANCHING_MESSAGE, PLACEHOLDER
from data_pipeline.morphology.words import Span

LONG_SEGMENT = 1000
"""Past this many characters, a segment ends with its sentence."""

_SIMPLE_TAG = regex.compile(r"</?g\d+>|<x\d+/>")
_ESCAPED_TAG = regex.compile(r"&lt;([/gx\d]+)&gt;")
_ANY_BREAK = regex.compile(rf"(?:{PLACEHOLDER.pattern})(*SKIP)(*FAIL)|[\r\n\t\u2028\u2029]")
_SENTENCE_BREAK = regex.compile(r"(?<=\w\w\w[.!?])\s(?=\s*\p{Lu})")
_HTML_BLOCKS = regex.compile(
    "html|head|title|body|header|footer|main|nav|section|article|aside|blockquote|pre|figure"
    "|figcaption|caption|thead|tbody|tfoot|form|fieldset|legend|select|option|details|summary"
    "|address|script|style|meta|link"
)


class Splitting(NamedTuple):
    """How a `Fragment` is read.

    Attributes:
        markup: `xml`, `html`, or None for plain text, which is neither unescaped nor escaped.
        at_newlines: Whether a line break or a tab ends a segment.
        ignore_tags: Elements that are copied with their content.
        splitting_tags: Elements that end a segment.
        non_splitting_tags: Elements that do not, unless one inside them does.
        outline_detection: In XML, whether elements that look like paragraphs end a segment.
    """

    markup: str | None = None
    at_newlines: bool = True
    ignore_tags: Collection[str] = ()
    splitting_tags: Collection[str] = ()
    non_splitting_tags: Collection[str] = ()
    outline_detection: bool = True


class Fragment:
    """A text as the segments that are translated, and the layout and markup that stay.

    Attributes:
        segments: Each is one line. Markup within it is unescaped text and simple tags.
    """

    def __init__(self, text: str, splitting: Splitting | None = None) -> None:
        self._text, self._how, self._tags = text, splitting or Splitting(), dict[str, str]()
        # All of the text as the segments spell it, and each character's span in the fragment.
        self._seen, self._origins = "", list[Span]()
        cuts = self._read()
        self._spans = [part for span in _between(cuts, self._seen) for part in self._split(span)]
        self.segments = [self._seen[start:end] for start, end in self._spans]

    def source_span(self, index: int, span: Span) -> Span:
        """Where a span of the segment with this index is in the fragment."""
        first = self._spans[index][0]
        return self._origins[first + span[0]][0], self._origins[first + span[1] - 1][1]

    def written(self, text: str) -> str:
        """A segment's translation, or its beginning, with the fragment's tags and escapes."""
        escaped = html.escape(text, quote=False) if self._how.markup else text
        return _ESCAPED_TAG.sub(lambda tag: self._tags.get(f"<{tag[1]}>", tag[0]), escaped)

    def described(self, message: str) -> str:
        """A message about a segment, with the fragment's tags in place of the simple ones."""
        return _SIMPLE_TAG.sub(lambda tag: self._tags.get(tag[0], tag[0]), message)

    def joined(self, translations: Sequence[str]) -> tuple[str, list[int]]:
        """The fragment with each segment's translation, and where each of those starts in it."""
        text, starts, done = "", [], 0
        for index, (segment, new) in enumerate(zip(self.segments, translations, strict=True)):
            start, end = self.source_span(index, (0, len(segment)))
            text += self._text[done:start]
            starts.append(len(text))
            text, done = text + self.written(new), end
        return text + self._text[done:], starts

    def _read(self) -> list[int]:
        """Fills in `_seen` and `_origins`. Returns where markup that ends a segment is in them."""
        text, how = self._text, self._how
        tokens = [Token(0, len(text), text)] if text else []
        if how.markup:
            tokens = tokens_of(text, how.markup == "html", how.ignore_tags)
        taken = set(regex.findall(r"[gx](\d+)/?>", "".join(token.text for token in tokens)))
        free = (number for number in map(str, itertools.count(1)) if number not in taken)
        ends, numbers, parts, cuts = _segment_ends(tokens, how), dict[int, str](), [], []
        for index, token in enumerate(tokens):
            part = token.text
            if index in ends:
                part = " "
                cuts.append(len(self._origins))
            elif not part:
                if token.partner is None:
                    part = f"<x{next(free)}/>"
                elif token.partner > index:
                    part = f"<g{numbers.setdefault(index, next(free))}>"
                else:
                    part = f"</g{numbers[token.partner]}>"
                self._tags[part] = text[token.start : token.end]
            parts.append(part)
            if part == text[token.start : token.end]:
                self._origins += itertools.pairwise(range(token.start, token.end + 1))
            else:
                self._origins += [(token.start, token.end)] * len(part)
        self._seen = "".join(parts)
        return cuts

    def _split(self, span: Span) -> Iterator[Span]:
        """Splits at line breaks, and a long text at sentences, but never within a pair of tags."""
        text, cuts = self._seen[slice(*span)], [-1]
        if BRANCHING_MESSAGE.search(text):
            yield span
            return
        lines = {m.start() for m in _ANY_BREAK.finditer(text)} if self._how.at_newlines else set()
        sentences = {match.start() for match in _SENTENCE_BREAK.finditer(text)}
        steps = {
            tag.start(): {"g": 1, "/": -1, "x": 0}[tag[0][1]]
            for tag in _SIMPLE_TAG.finditer(text)
            if tag[0] in self._tags
        }
        depth = 0
        for at in sorted({*lines, *sentences, *steps}):
            depth += steps.get(at, 0)
            if not depth and (at in lines or (at in sentences and at - cuts[-1] > LONG_SEGMENT)):
                cuts.append(at)
        for start, end in _between(cuts[1:], text):
            own = text[start:end]
            if any(map(str.isalpha, _SIMPLE_TAG.sub("", own) if self._tags else own)):
                yield span[0] + start, span[0] + end


def _between(cuts: Sequence[int], text: str) -> Iterator[Span]:
    """The spans between the characters at `cuts`, without the white space at their edges."""
    for before, end in itertools.pairwise([-1, *cuts, len(text)]):
        part = text[before + 1 : end]
        if words := part.strip():
            start = end - len(part.lstrip())
            yield start, start + len(words)


def _segment_ends(tokens: Sequence[Token], how: Splitting) -> set[int]:
    """The indices of the markup that ends a segment. It includes every pair round such markup."""

    def is_block(name: str) -> bool:
        return bool(BLOCK_TAG.fullmatch(f"<{name}>") or _HTML_BLOCKS.fullmatch(name))

    ends = {
        index
        for index, token in enumerate(tokens)
        if token.name in how.splitting_tags or (how.markup == "html" and is_block(token.name))
    }
    if how.markup == "xml" and how.outline_detection:
        ends |= set(_outline(tokens))
    ends = {i for i in ends if tokens[i].name and tokens[i].name not in how.non_splitting_tags}
    before = list(itertools.accumulate((i in ends for i in range(len(tokens))), initial=0))
    for index, token in enumerate(tokens):
        if token.partner and token.partner > index and before[token.partner + 1] > before[index]:
            ends |= {index, token.partner}
    return ends


def _outline(tokens: Sequence[Token]) -> Iterator[int]:
    """The tags that part `<h>Fees</h><p>They rise.</p>`, but not those of `<b>A</b> <i>B</i>`."""
    words = [index for index, token in enumerate(tokens) if token.text.strip()]
    for left, right in itertools.pairwise(words):
        partners = {i: p for i in range(left, right) if (p := tokens[i].partner) is not None}
        closing = [index for index, partner in partners.items() if partner < left]
        opening = [index for index, partner in partners.items() if partner > right]
        if closing and opening:
            start = tokens[right].text.lstrip()
            last = tokens[left].text.rstrip()
            gap = "".join(token.text for token in tokens[left : right + 1])[len(last) : -len(start)]
            if "\n" in gap or not (gap or start[0].islower() or not start[0].isalnum()):
                yield from (closing[-1], opening[0])
