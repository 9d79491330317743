"""Puts a source's tags into its translation, each round the words that translate its own.

    source   Click <b>Save</b> to go on.
    text     Klicken Sie auf Speichern, um fortzufahren.
    shares      0     0  0.1    0.9   0  0      0           of each word's attention on "Save"

A pair takes the run of units with the highest sum of share less half the highest share. Tags are
placed from the outside in, each within its parent and apart from its siblings, so they always nest.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import regex

from data_pipeline.localisation.tags.markdown import EMPHASIS
from data_pipeline.localisation.tags.tagged_text import Role, TaggedText
from data_pipeline.localisation.tags.units import Link, Parts, Units, WordAlignment
from data_pipeline.localisation.tags.writing import with_tags
from data_pipeline.morphology.words import Span

THRESHOLD = 0.5
"""A unit adds to a run if it has this part of the highest share."""
COMPOUND_COST = 0.3
"""What a run loses by starting or ending inside a word."""
LONGEST_FUNCTION_WORD = 3
_LEAST_SHARE = 0.1
# A tag that opens a sentence stays there, whichever word opens the translation.
_WORD_BEFORE, _WORD_AFTER = regex.compile(r"(?r)\w+"), regex.compile(r"\w(?<=[\w,] ?.)\w*")
_OPENING_MARKS, _CLOSING_MARKS = r"[\p{Ps}\p{Quotation_Mark}¿¡]", r"[\p{Pe}\p{Quotation_Mark}]"


@dataclass
class _Element:
    """A pair of tags or a standalone tag, by the indices of its pieces, and its place."""

    first: int
    last: int
    source: Span
    """Its text in the plain source, without the white space around it."""
    children: list["_Element"] = field(default_factory=list)
    units: range = range(0)


def put_tags_back(
    source: TaggedText,
    text: str,
    alignment: WordAlignment,
    links: Sequence[Link] = (),
    parts: Parts = lambda word: (),
) -> TaggedText:
    """The translation with exactly the source's tags, well nested.

    Args:
        source: The result of `lift_tags`.
        text: A translation of `source.plain`.
        alignment: The alignment of those two.
        links: What is known besides, such as where each term went.
        parts: Says where a compound divides, so that a tag may enclose a part of one.
    """
    if not source.tags:
        return TaggedText.untagged(text)
    # Markdown's emphasis may not be read as such inside a word.
    has_emphasis = any(source.pieces[index].text in EMPHASIS for index in source.tags)
    units = Units(source, text, alignment, links, (lambda word: ()) if has_emphasis else parts)
    root = _tree(source)
    root.units = range(len(units.spans))
    placed, waiting = list[tuple[int, int]](), list[_Element | tuple[int, int]]([root])
    while waiting:  # Not recursive, as tags may nest to any depth.
        if isinstance(element := waiting.pop(), tuple):
            placed.append(element)
            continue
        _place_children(element, source, units)
        for child in sorted(element.children, key=_order, reverse=True):
            closing = [(child.last, child.units.stop)] * (child.last != child.first)
            waiting += [*closing, child, (child.first, child.units.start)]
    return with_tags(source, units, placed)


def _order(element: _Element) -> tuple[int, int, int]:
    return element.units.start, element.units.stop, element.first


def _tree(source: TaggedText) -> _Element:
    def stripped(start: int, end: int) -> Span:
        text = source.plain[start:end]
        first = start + len(text) - len(text.lstrip())
        return (first, start + len(text.rstrip())) if first < end else (start, start)

    path = [_Element(-1, -1, stripped(0, len(source.plain)))]
    for index, offset in source.tags.items():
        if source.pieces[index].role is Role.CLOSING:
            element = path.pop()
            element.last, element.source = index, stripped(element.source[0], offset)
        else:
            path[-1].children.append(element := _Element(index, index, (offset, offset)))
            path += [element] * (source.pieces[index].role is Role.OPENING)
    return path[0]


def _place_children(parent: _Element, source: TaggedText, units: Units) -> None:
    pairs = [child for child in parent.children if child.source[0] < child.source[1]]
    if len(pairs) == 1 and pairs[0].source == parent.source:
        pairs[0].units = parent.units
    elif pairs and parent.units:
        _place_pairs(pairs, parent, source.plain, units)
    placed = [child for child in pairs if child.units]
    for child in parent.children:
        if not child.units:
            at = _point(child.source[0], parent, placed, source.plain, units)
            child.units = range(at, at)


def _place_pairs(pairs: Sequence[_Element], parent: _Element, source: str, units: Units) -> None:
    """Each pair first claims one unit, so that none is left empty, and then grows round it."""
    within = parent.units
    weights_U = units.weights_U[within.start : within.stop]
    costs_C = COMPOUND_COST * units.inside_word_C[within.start : within.stop + 1]

    def scores(pair: _Element) -> tuple[float, np.ndarray]:
        shares_U = units.shares(pair.source, within)
        highest = max(1e-3, (shares_U * np.minimum(weights_U, 1)).max())
        return highest, (shares_U - THRESHOLD * highest) * weights_U

    owners_U, seeds = np.full(len(within), -1), dict[int, int]()
    for index in sorted(range(len(pairs)), key=lambda i: -scores(pairs[i])[0])[: len(within)]:
        sums_C = np.pad((scores_U := scores(pairs[index])[1]).cumsum(), (1, 0))
        # The sum of the best run that holds each unit.
        best_ends_U = np.maximum.accumulate((sums_C - costs_C)[::-1])[-2::-1]
        runs_U = best_ends_U - np.minimum.accumulate(sums_C + costs_C)[:-1]
        seeds[index] = int(np.where(owners_U < 0, runs_U + scores_U, -np.inf).argmax())
        owners_U[seeds[index]] = index
    for index, seed in seeds.items():
        sums_C = np.pad(scores(pairs[index])[1].cumsum(), (1, 0))
        [taken] = np.nonzero((owners_U >= 0) & (owners_U != index))
        low = taken[taken < seed].max(initial=-1) + 1
        high = taken[taken > seed].min(initial=len(within))
        start = low + int((sums_C + costs_C)[low : seed + 1].argmin())
        end = seed + 1 + int((sums_C - costs_C)[seed + 1 : high + 1].argmax())
        run, room = within[start:end], within[low:high]
        if source[slice(*pairs[index].source)].isalpha():
            run = _without_short_words(run, units)
        pairs[index].units = run = _with_punctuation(run, room, pairs[index].source, source, units)
        owners_U[run.start - within.start : run.stop - within.start] = index
    edges = [parent.source[0], *(edge for pair in pairs for edge in pair.source), parent.source[1]]
    if not any(source[a:b].strip() for a, b in zip(edges[::2], edges[1::2], strict=True)):
        _fill(within, [pairs[index] for index in seeds], units)


def _without_short_words(run: range, units: Units) -> range:
    """One word's translation, without the articles and pronouns that attend to it too."""
    long = [index for index in run if len(units[index]) > LONGEST_FUNCTION_WORD]
    start, end = (long[0], long[-1] + 1) if long else (run.start, run.stop)
    # A short unit that touches its neighbour is part of a word: E-Mail, Fahrrad.
    while start > run.start and units.spans[start - 1][1] == units.spans[start][0]:
        start -= 1
    while end < run.stop and units.spans[end - 1][1] == units.spans[end][0]:
        end += 1
    return range(start, end)


def _with_punctuation(run: range, room: range, span: Span, source: str, units: Units) -> range:
    """The run with punctuation at an edge only if the source has some there. Attention is vague."""
    text, (start, end) = source[slice(*span)], (run.start, run.stop)
    if not units.is_word_U[start:end].any():
        return run
    if text[0].isalnum():
        while not units.is_word_U[start] and not _is_sign(units[start]):
            start += 1
    elif start > room.start and _is_like(units[start - 1], text[0], _OPENING_MARKS):
        start -= bool(units.is_word_U[start])
    if text[-1].isalnum():
        while not units.is_word_U[end - 1] and not _is_sign(units[end - 1]):
            end -= 1
    elif end < room.stop and _is_like(units[end], text[-1], _CLOSING_MARKS):
        end += bool(units.is_word_U[end - 1]) or units[end - 1] != text[-1] == units[end]
    return range(start, end)


def _is_sign(unit: str) -> bool:
    """Whether it may translate a word, as `%` and `€` may."""
    return bool(regex.match(r"[\p{S}%§]", unit))


def _is_like(unit: str, mark: str, kind: str) -> bool:
    return unit == mark or bool(regex.fullmatch(f"{kind}{{2}}", unit + mark))


def _fill(within: range, pairs: list[_Element], units: Units) -> None:
    """Leaves no unit outside the pairs, for a source that has none, such as a paragraph of runs."""
    pairs.sort(key=_order)
    cuts = []
    for left, right in itertools.pairwise(pairs):
        between = range(left.units.stop, right.units.start)
        leads_U = units.shares(left.source, between) - units.shares(right.source, between)
        inside_C = units.inside_word_C[between.start : between.stop + 1]
        cuts.append(between.start + int((np.pad(leads_U.cumsum(), (1, 0)) - inside_C).argmax()))
    edges = itertools.pairwise([within.start, *cuts, within.stop])
    for pair, (start, end) in zip(pairs, edges, strict=True):
        pair.units = range(start, end)


def _point(at: int, parent: _Element, pairs: Sequence[_Element], source: str, units: Units) -> int:
    """The place of a tag that encloses nothing: at the edge or the word that it was beside."""
    within = parent.units
    if at <= parent.source[0] or at >= parent.source[1] or not within:
        return within.start if at <= parent.source[0] else within.stop
    for pair in pairs:
        if at in pair.source:
            return pair.units.start if at == pair.source[0] else pair.units.stop
    leads_U = units.shares((0, at), within) - units.shares((at, len(source)), within)
    cut = within.start + int(np.pad(leads_U.cumsum(), (1, 0)).argmax())
    before, after = _WORD_BEFORE.match(source, endpos=at), _WORD_AFTER.match(source, at)
    if word := before or after:
        shares_U = units.shares(word.span(), within) * units.is_word_U[within.start : within.stop]
        if shares_U.max() > _LEAST_SHARE:
            cut = within.start + int(shares_U.argmax()) + bool(before)
    while units.inside_word_C[cut] and cut < within.stop and not source[at - 1 : at + 1].isalnum():
        cut += 1
    around = next((pair.units for pair in pairs if cut in pair.units), range(cut, cut))
    return min(around.start, around.stop, key=lambda edge: abs(edge - cut))
