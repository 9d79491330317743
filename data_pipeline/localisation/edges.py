"""Takes off what stands around a line's text, so that the model can neither move nor lose it.

- <b>You won 🎉!</b><br/>      before: "- <b>"   closing emoji: " 🎉"   after: "</b><br/>"
"""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import BLOCK_TAG, TAG, tag_pairs
from data_pipeline.morphology.words import Span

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
    def of(cls, line: str, placeholders: Sequence[Span]) -> "Edges":
        """`placeholders` are the spans in which tags may be taken off."""
        tags = [span for span in placeholders if TAG.fullmatch(line[slice(*span)])]
        span = (0, len(line))
        for _ in range(MOST_TAKEN_OFF):
            if span == (span := _inside(line, *span, tags)):
                break
        start, end = span
        text, emoji = line[start:end], ""
        if found := _closing_emoji(text, 0, len(text)):
            text, emoji = text[: found.start()] + found["stop"], found["emoji"]
        return cls(line[:start], text, line[end:], emoji)


def with_closing_emoji(text: str, emoji: str) -> str:
    return _FINAL_STOP.sub(lambda stop: emoji + stop[0], text, count=1) if emoji else text


def _closing_emoji(line: str, start: int, end: int) -> regex.Match[str] | None:
    """Looks only near the end, so that a long line of emoji stays quick."""
    return _CLOSING_EMOJI.search(line, max(start, end - 100), end)


def _inside(line: str, start: int, end: int, tags: Sequence[Span]) -> Span:
    """The span without one more thing at its edges, or the same span if there is none."""
    if opening := _OPENING.match(line, start, end):
        return opening.end(), end
    if (closing := _closing_emoji(line, start, end)) and not closing["stop"]:
        return start, closing.start()
    tags = [span for span in tags if start <= span[0] and span[1] <= end]
    if not tags:
        return start, end
    texts = [line[slice(*span)] for span in tags]
    pairs, last = tag_pairs(texts), len(tags) - 1
    opens, closes = not line[start : tags[0][0]].strip(), not line[tags[-1][1] : end].strip()
    if opens and closes and pairs.get(0) == last:
        return tags[0][1], tags[-1][0]
    # A lone tag is a word of the sentence in "Delete <x/>", and has to move with the word order.
    rest, head = line[tags[0][1] : end], line[start : tags[-1][0]]
    if opens and 0 not in pairs and _is_outside(texts[0], regex.match(r"[\p{L}<]|\s*\p{Lu}", rest)):
        return end - len(rest.lstrip()), end
    ends_text = regex.search(r"(?r)([\p{L}>]|[.!?:…]\s*)\Z", head)
    if closes and last not in pairs.values() and _is_outside(texts[-1], ends_text):
        return start, start + len(head.rstrip())
    return start, end


def _is_outside(tag: str, at_boundary: regex.Match[str] | None) -> bool:
    return bool(at_boundary or BLOCK_TAG.fullmatch(tag))
