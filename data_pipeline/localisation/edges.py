"""Takes off what stands around a line's text, so that the model can neither move nor lose it.

- You won 🎉! 👍      before: "- "   closing emoji: " 🎉"   after: " 👍"
"""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from data_pipeline.morphology.words import Span, overlaps

MOST_TAKEN_OFF = 100
_BOUND = r"\s*(-?\d+|[-+]?Inf|\*)\s*"
_INTERVAL = rf"(\{{\d+(,\s*\d+)*\}}|[\[\]]{_BOUND},{_BOUND}[\[\]]) "
SEPARATOR = regex.compile(rf" *\|[| ]*({_INTERVAL})?")
"""What stands between table cells, or between Symfony's plural forms: `{0} none|]0,Inf[ some`."""
# List marks, headings and quotes. "# of tenants" is not a heading.
_MARK = r"\s*([-*+•–]|#{1,6}(?! of\b)|>+|\d{1,3}[.)]|\[[ xX]\])\s+"
_FIRST_INTERVAL = rf"{_INTERVAL}(?=.*\| *{_INTERVAL})"
_EMOJI = r"(?=\p{Emoji_Presentation}|.\ufe0f)\X"
_OPENING = regex.compile(rf"({_MARK}|{_FIRST_INTERVAL}|\s*{_EMOJI}\s*)(?=\S)")
_CLOSING_EMOJI = regex.compile(rf"(?<=\S)(?P<emoji>(?: *{_EMOJI}){{1,50}}+)(?P<stop>[.!?…]*)\s*\Z")
_FINAL_STOP = regex.compile(r"(?r)\s*[.!?…。！？]*\Z")


class Edges(NamedTuple):
    """The start and the end of a line, and the text between them."""

    before: str
    text: str
    after: str
    closing_emoji: str = ""
    """Emoji that were taken from before the text's final punctuation."""

    @classmethod
    def of(cls, line: str, counts: Sequence[Span] = ()) -> "Edges":
        """`counts` are spans that stay in the text: the `#` of `# files` is no heading."""
        span = (0, len(line))
        for _ in range(MOST_TAKEN_OFF):
            if span == (span := _inside(line, *span, counts)):
                break
        start, end = span
        text, emoji = line[start:end], ""
        if found := _closing_emoji(text, 0, len(text)):
            text, emoji = text[: found.start()] + found["stop"], found["emoji"]
        return cls(line[:start], text, line[end:], emoji)


def before_final_stop(text: str, added: str) -> str:
    return _FINAL_STOP.sub(lambda stop: added + stop[0], text, count=1) if added else text


def _closing_emoji(line: str, start: int, end: int) -> regex.Match[str] | None:
    """Looks only near the end, so that a long line of emoji stays quick."""
    return _CLOSING_EMOJI.search(line, max(start, end - 100), end)


def _inside(line: str, start: int, end: int, counts: Sequence[Span]) -> Span:
    """The span without one more thing at its edges, or the same span if there is none."""
    if (opening := _OPENING.match(line, start, end)) and not overlaps(opening.span(), counts):
        return opening.end(), end
    if (closing := _closing_emoji(line, start, end)) and not closing["stop"]:
        return start, closing.start()
    return start, end
