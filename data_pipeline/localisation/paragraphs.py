"""Finds hard-wrapped paragraphs, so that each is translated whole and then wrapped again."""

import bisect
import functools
import itertools
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import BRANCHING_MESSAGE, PLACEHOLDER, TAG

_SINGLE_BREAK = regex.compile(r" *(?P<newline>\r?\n)(?P<indent>[ \t]*)")
_WRAP = regex.compile(rf"(?:{PLACEHOLDER.pattern})(*SKIP)(*FAIL)|{_SINGLE_BREAK.pattern}")
"""A break inside a tag is part of the tag."""
_OPTION_COLUMN = regex.compile(r"--?[\w?][^\n]*? {2,}(?=\S)")
_LIST_MARK = r"([-*+•–]|\(?\d{1,3}[.)]|\(?[a-z]\)|\S+ -) "
_COLUMN_GAP = r".*[^\s.!?:;,] {2,}\S"
_LABEL = r"(or|error|warning|hint|note|\p{Lu}\S*( \S+){0,2}):(\s|\Z)|\S+:( +\S+){1,2}\Z"
_OWN_LINE = regex.compile(rf"{_LIST_MARK}|{_COLUMN_GAP}|{_LABEL}|[#>|]|\$ |--?\w\S*(,? -|\Z)")
_HANGING = regex.compile(rf"{_LIST_MARK}|{_COLUMN_GAP}|.{{1,30}}: ")
"""The start of a line whose continuation may be indented further."""
_SENTENCE_END = regex.compile(r"(?r)[.!?…。][\"'”’)]*\Z")
_SHORTEST_LINE, _NARROW, _LONG_LINE, _LONGEST_LINE = 16, 40, 60, 132
# Unicode's noncharacters hide the white space inside a placeholder from `textwrap`.
_GLUED = str.maketrans(" \t\r\n", "\ufdd0\ufdd1\ufdd2\ufdd3")
_UNGLUED = {glued: space for space, glued in _GLUED.items()}
_FULL = 0.7
"""A wrapped line, with the word that did not fit, is at least this share of the longest line."""


class _Line(NamedTuple):
    """A line's text, and the layout since the line before it."""

    layout: str
    text: str

    @property
    def indent(self) -> int:
        return len(self.layout.rpartition("\n")[2].expandtabs())

    @property
    def end(self) -> int:
        return self.indent + len(self.text)


def with_paragraphs(parts: Sequence[str]) -> list[str]:
    """Takes [line, layout, ..., line], and joins the lines that a hard wrap divides."""
    if not any("\n" in layout for layout in parts[1::2]):
        return list(parts)
    lines = list(map(_without_option, ["", *parts[1::2]], parts[::2]))
    width = max(line.end for line in lines if line.end <= _LONGEST_LINE or line is lines[0])
    joined = ["", *lines[0]] if lines[0].layout else [lines[0].text]
    is_wrapped = False
    for line, following in itertools.pairwise(lines):
        # A sentence may end just where a line of a paragraph does.
        is_inside = is_wrapped and line.end >= max(_LONG_LINE, 0.85 * width)
        is_wrapped = _is_full(line, following, min(width, _LONGEST_LINE)) and (
            is_inside or _continues(line.text, following.text)
        )
        if is_wrapped:
            joined[-1] += following.layout + following.text
        else:
            joined += following
    return joined


def unwrapped(paragraph: str) -> str:
    """The paragraph on one line. An ICU message is left whole, as its branches come first."""
    return _WRAP.sub(" ", paragraph) if _first_wrap(paragraph) else paragraph


def wrapped_like(paragraph: str, translation: str) -> str:
    """The translation with the paragraph's width and indentation. No placeholder is divided."""
    if not (wrap := _first_wrap(paragraph)):
        return translation
    if translation.split() == paragraph.split():
        return paragraph
    given = [line.strip() for line in paragraph.split("\n")]
    glued = PLACEHOLDER.sub(lambda match: match[0].translate(_GLUED), translation)
    wrapped = functools.partial(
        textwrap.wrap, glued, break_long_words=False, break_on_hyphens=False
    )
    width = max(map(len, given))
    if width < _NARROW:  # A label has room for so many lines, and a terminal for so many columns.
        widths = range(1, len(glued) + 2)
        width = widths[
            bisect.bisect_left(widths, True, key=lambda w: len(wrapped(w)) <= len(given))
        ]
    lines = wrapped(width)
    return (wrap["newline"] + wrap["indent"]).join(lines).translate(_UNGLUED)


def _first_wrap(text: str) -> regex.Match[str] | None:
    return _WRAP.search(text) if "\n" in text and not BRANCHING_MESSAGE.search(text) else None


def _without_option(layout: str, text: str) -> _Line:
    """In a help text's `-a, --all   show all files`, the option is layout."""
    option = found[0] if (found := _OPTION_COLUMN.match(text)) else ""
    return _Line(layout + option, text[len(option) :])


def _is_full(line: _Line, following: _Line, width: int) -> bool:
    """Whether the line may have been broken only because the next word did not fit."""
    if not (_SINGLE_BREAK.fullmatch(following.layout) and following.text):
        return False
    length = len(TAG.sub("", line.text))
    if not _SHORTEST_LINE <= length <= _LONGEST_LINE or line.text.endswith(":"):
        return False
    is_set_off = following.indent > line.indent + 2 and not _HANGING.match(line.text)
    if is_set_off or len(line.text.split()) < 3 or _OWN_LINE.match(following.text[:_LONGEST_LINE]):
        return False
    return line.end + 1 + len(following.text.split(" ")[0]) >= _FULL * width


def _continues(line: str, following: str) -> bool:
    """Whether a sentence goes on across the break."""
    words = line.split()
    # Lines that start alike are a list, as of errors.
    if _SENTENCE_END.search(line) or words[0] == following.split(" ")[0]:
        return False
    is_open = words[-1].islower() and words[-1].isalpha()
    if following[0].islower() or line.endswith(",") or (is_open and len(words[-1]) < 4):
        return True
    if regex.search(r"(?r)[\]>]\Z|: \S+\Z", line):  # A command's usage, or a label with its value.
        return False
    ends_sentence = regex.search(r"[.!?](\s|\Z)", following)
    return len(line) >= _LONG_LINE or bool(is_open and ends_sentence and line[0].isupper())
