"""Finds hard-wrapped paragraphs, so that each is translated whole and then wrapped again."""

import textwrap
from collections.abc import Sequence

import regex

from data_pipeline.localisation.markup import BRANCHING_MESSAGE, PLACEHOLDER

_SINGLE_BREAK = regex.compile(r" *(?P<newline>\r?\n)(?P<indent>[ \t]*)")
_OPTION_COLUMN = regex.compile(r"--?[\w?][^\n]*? {2,}(?=\S)")
_LIST_MARK = regex.compile(r"([-*+•–]|\(?\d{1,3}[.)]|\(?[a-z]\)) +")
# An option, a label such as `or:` or `File name:`, or a row of a table.
_OWN_LINE = regex.compile(
    rf"{_LIST_MARK.pattern}|[#>|]|--?\w\S*(,? -|\Z)|(\S+|\p{{Lu}}\S* \S+( \S+)?):(\s|\Z)"
    r"|.*[^\s.!?:] {2,}\S"
)
_SENTENCE_END = regex.compile(r"(?r)[.!?…。][\"'”’)]*\Z")
_SHORTEST_LINE, _LONG_LINE = 16, 40
_FULL = 0.7
"""A wrapped line, with the word that did not fit, is at least this share of the longest line."""


def with_paragraphs(parts: Sequence[str]) -> list[str]:
    """Takes [line, layout, ..., line], and joins the lines that a hard wrap divides."""
    parts = list(parts)
    if not any("\n" in layout for layout in parts[1::2]):
        return parts
    width = max(map(len, parts[::2]))
    breaks = range(1, len(parts), 2)
    full = [i for i in breaks if _is_full(*parts[i - 1 : i + 2], width)]
    soft = {i for i in full if _continues(parts[i - 1], parts[i + 1])}
    # A sentence may end just where a line of a paragraph does.
    soft |= {
        i for i in full if len(parts[i - 1]) >= max(_LONG_LINE, 0.85 * width) and i - 2 in soft
    }
    joined = parts[:1]
    for i in breaks:
        if i in soft:
            joined[-1] += parts[i] + parts[i + 1]
        elif option := _OPTION_COLUMN.match(parts[i + 1]):  # `-a, --all   show all files`
            joined += [parts[i] + option[0], parts[i + 1][option.end() :]]
        else:
            joined += parts[i : i + 2]
    return joined


def unwrapped(paragraph: str) -> str:
    """The paragraph on one line. An ICU message is left whole, as its branches come first."""
    return paragraph if BRANCHING_MESSAGE.search(paragraph) else _SINGLE_BREAK.sub(" ", paragraph)


def wrapped_like(paragraph: str, translation: str) -> str:
    """The translation with the paragraph's width and indentation. No placeholder is divided."""
    if not (wrap := _SINGLE_BREAK.search(paragraph)) or BRANCHING_MESSAGE.search(paragraph):
        return translation
    if translation.split() == paragraph.split():
        return paragraph
    width = max(len(line.strip()) for line in paragraph.split("\n"))
    glued = PLACEHOLDER.sub(lambda match: match[0].replace(" ", "\0"), translation)
    lines = textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
    return (wrap["newline"] + wrap["indent"]).join(lines).replace("\0", " ")


def _is_full(line: str, layout: str, following: str, width: int) -> bool:
    """Whether the line may have been broken only because the next word did not fit."""
    if not (_SINGLE_BREAK.fullmatch(layout) and following) or _OWN_LINE.match(following):
        return False
    is_prose = len(line) >= _SHORTEST_LINE and len(line.split()) >= 3 and line[-1] != ":"
    return is_prose and len(line) + 1 + len(following.split(" ")[0]) >= _FULL * width


def _continues(line: str, following: str) -> bool:
    """Whether a sentence goes on across the break."""
    if _SENTENCE_END.search(line):
        return False
    if line.split()[0] == following.split(" ")[0]:  # Parallel lines, as in a list of errors.
        return False
    if following[0].islower() or line[-1] == ",":
        return True
    is_usage = regex.search(r"(?r)[\]>]\Z|: \S+\Z", line)
    ends_sentence = regex.search(r"[.!?](\s|\Z)", following)
    return not is_usage and (
        len(line) >= 1.5 * _LONG_LINE or bool(ends_sentence and line[-1].islower())
    )
