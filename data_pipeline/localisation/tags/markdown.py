"""Finds Markdown's emphasis and links in a line. Parsers of Markdown give no offsets for these."""

import collections
from collections.abc import Iterator, Mapping

import regex

from data_pipeline.localisation.markup import LITERAL, PLACEHOLDER, Delimiter

_TARGET = r"\]\((?:[^()]|\([^()]{0,500}\)){0,2000}+\)|\]\[[^][]{0,100}\]"
_LINK = rf"(?<![\w\]\\])!?\[(?=(?:[^][]|\[[^][]{{0,500}}\]){{1,1000}}+(?:{_TARGET}))"
_MARK = regex.compile(
    rf"(?P<link>{_LINK})|(?P<target>{_TARGET})|{PLACEHOLDER.pattern}|{LITERAL.pattern}"
    r"|(?<![\\*_~])(?P<run>\*{1,3}(?!\*)|_{1,3}(?!_)|~~(?!~))|(?<=[*~])(?P<run>_{1,2}(?!_))"
    r"|(?<=[_~])(?P<run>\*{1,2}(?!\*))"
)
EMPHASIS = ("*", "_", "~~")


def delimiters(text: str) -> Iterator[Delimiter]:
    """All that may open or close a link or emphasis. `**` counts as two, one inside the other."""
    for match in _MARK.finditer(text):
        (start, end), run = match.span(), match["run"]
        if match["link"] or match["target"]:
            yield Delimiter((start, end), "link", bool(match["link"]), bool(match["target"]))
        elif run:
            before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
            # Bold may mark part of a word, but 2**8, a*b and file_name have no emphasis.
            is_inside = run == "**" and before.isalpha() and after.isalpha()
            opens = is_inside or not (after.isspace() or before.isalnum())
            closes = is_inside or not (before.isspace() or after.isalnum())
            name = next(mark for mark in EMPHASIS if run.startswith(mark))
            for at in range(start, end, len(name)):
                yield Delimiter((at, at + len(name)), name, opens, closes)


def pairs_within(marks: list[Delimiter], depths: Mapping[int, int]) -> dict[int, int]:
    """Pairs the marks so that they nest with each other and with the tags among them.

    `depths` has 1 for the index of each opening tag that has a partner, and -1 for a closing one.
    """
    pairs, levels = dict[int, int](), [collections.deque[int](maxlen=20)]
    for index, mark in enumerate(marks):
        waiting = levels[-1]
        if index in depths:
            levels.append(collections.deque(maxlen=20)) if depths[index] > 0 else levels.pop()
            continue
        # The two halves of `**` are not a pair.
        touching = {i for i in waiting if mark.span[0] - marks[i].span[1] < index - i}
        openers = [i for i in waiting if marks[i].name == mark.name and i not in touching]
        if mark.closes and openers:
            while waiting.pop() != openers[-1]:
                pass
            pairs[openers[-1]] = index
        elif mark.opens:
            waiting.append(index)
    return pairs
