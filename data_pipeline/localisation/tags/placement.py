"""Puts a source's tags into its translation, each round the words that translate its own.

    source   Click <b>Save</b> to go on.
    text     Klicken Sie auf Speichern, um fortzufahren.
    shares      0     0  0.1    0.9   0  0      0           of each word's attention on "Save"

A pair takes the run of units with the highest sum of share less half the highest share. Tags are
placed from the outside in, each within its parent and apart from its siblings, so they always nest.
"""

import collections
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import regex

from data_pipeline.localisation.markup import ANY_TAG
from data_pipeline.localisation.tags.markdown import EMPHASIS
from data_pipeline.localisation.tags.tagged_text import Piece, Role, TaggedText, joints
from data_pipeline.localisation.tags.units import Link, Parts, Units, WordAlignment
from data_pipeline.morphology.words import Span

THRESHOLD = 0.5
"""A unit adds to a run if it has this part of the highest share."""
COMPOUND_COST = 0.15
"""What a run loses by starting or ending inside a word."""
_LEAST_SHARE = 0.1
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
    return TaggedText(tuple(_pieces(source, units, _with_ends_in_order(source, placed))))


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
    costs = COMPOUND_COST * np.array([units.is_inside_word(cut) for cut in [*within, within.stop]])
    shares_PxU = np.array([units.shares(pair.source, within) for pair in pairs])
    highest_P = (shares_PxU * np.minimum(weights_U, 1)).max(axis=1, keepdims=True)
    scores_PxU = (shares_PxU - THRESHOLD * np.maximum(highest_P, 1e-3)) * weights_U
    sums_PxC = np.pad(scores_PxU.cumsum(axis=1), ((0, 0), (1, 0)))
    owners_U, seeds = np.full(len(within), -1), dict[int, int]()
    for index in np.argsort(-highest_P[:, 0], kind="stable")[: len(within)].tolist():
        # The sum of the best run that holds each unit.
        starts, ends = sums_PxC[index] + costs, sums_PxC[index] - costs
        runs_U = np.maximum.accumulate(ends[::-1])[-2::-1] - np.minimum.accumulate(starts)[:-1]
        merits_U = np.where(owners_U < 0, runs_U + scores_PxU[index], -np.inf)
        seeds[index] = int(merits_U.argmax())
        owners_U[seeds[index]] = index
    for index, seed in seeds.items():
        [taken] = np.nonzero((owners_U >= 0) & (owners_U != index))
        low, high = taken[taken < seed].max(initial=-1) + 1, taken[taken > seed].min(initial=len(within))  # fmt: skip
        start = low + int((sums_PxC[index] + costs)[low : seed + 1].argmin())
        end = seed + 1 + int((sums_PxC[index] - costs)[seed + 1 : high + 1].argmax())
        run, room = within[start:end], within[low:high]
        pairs[index].units = run = _with_punctuation(run, room, pairs[index].source, source, units)
        owners_U[run.start - within.start : run.stop - within.start] = index
    edges = [parent.source[0], *(edge for pair in pairs for edge in pair.source), parent.source[1]]
    if not any(source[a:b].strip() for a, b in zip(edges[::2], edges[1::2], strict=True)):
        _fill(within, [(pairs[index], shares_PxU[index]) for index in seeds], units)


def _with_punctuation(run: range, room: range, span: Span, source: str, units: Units) -> range:
    """The run with punctuation at an edge only if the source has some there. Attention is vague."""
    text, (start, end) = source[slice(*span)], (run.start, run.stop)
    if not any(map(units.is_word, run)):
        return run
    if text[0].isalnum():
        while not units.is_word(start) and not _is_sign(units[start]):
            start += 1
    elif start > room.start and _is_like(units[start - 1], text[0], _OPENING_MARKS):
        start -= units.is_word(start)
    if text[-1].isalnum():
        while not units.is_word(end - 1) and not _is_sign(units[end - 1]):
            end -= 1
    elif end < room.stop and _is_like(units[end], text[-1], _CLOSING_MARKS):
        end += units.is_word(end - 1) or units[end - 1] != text[-1] == units[end]
    return range(start, end)


def _is_sign(unit: str) -> bool:
    """Whether it may translate a word, as `%` and `€` may."""
    return bool(regex.match(r"[\p{S}%§]", unit))


def _is_like(unit: str, mark: str, kind: str) -> bool:
    return unit == mark or bool(regex.fullmatch(f"{kind}{{2}}", unit + mark))


def _fill(within: range, pairs: list[tuple[_Element, np.ndarray]], units: Units) -> None:
    """Leaves no unit outside the pairs, for a source that has none, such as a paragraph of runs."""
    pairs.sort(key=lambda pair: pair[0].units.start)
    cuts = []
    for (left, left_U), (right, right_U) in itertools.pairwise(pairs):
        between = range(left.units.stop, right.units.start)
        leads = (left_U - right_U)[between.start - within.start : between.stop - within.start]
        inside = [units.is_inside_word(cut) for cut in [*between, between.stop]]
        cuts.append(between.start + int((np.cumsum([0, *leads]) - inside).argmax()))
    edges = itertools.pairwise([within.start, *cuts, within.stop])
    for (pair, _), (start, end) in zip(pairs, edges, strict=True):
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
    cut = within.start + int(np.cumsum([0, *leads_U]).argmax())
    before = regex.search(r"(?r)\w+\Z", source, endpos=at)
    # One that opens a sentence stays there, whichever word opens the translation.
    after = regex.match(r"(?<=[\w,] ?)\w+", source[max(0, at - 2) : at + 50], pos=min(at, 2))
    if word := before or after:
        span = word.span() if before else (at, at + len(word[0]))
        shares_U = units.shares(span, within) * [units.is_word(index) for index in within]
        if shares_U.max() > _LEAST_SHARE:
            cut = within.start + int(shares_U.argmax()) + bool(before)
    while units.is_inside_word(cut) and cut < within.stop and not source[at - 1 : at + 1].isalnum():
        cut += 1
    around = next((pair.units for pair in pairs if cut in pair.units), range(cut, cut))
    return min(around.start, around.stop, key=lambda edge: abs(edge - cut))


def _with_ends_in_order(source: TaggedText, placed: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Opening and closing tags that do not nest in the source keep their order among themselves."""
    standalone = (i for i in source.tags if source.pieces[i].role is Role.STANDALONE)
    tags = {index: ANY_TAG.fullmatch(source.pieces[index].text) for index in standalone}
    closed = {tag["name"] for tag in tags.values() if tag and tag["closes"]}
    ends = dict.fromkeys(i for i, tag in tags.items() if tag and tag["name"] in closed)
    in_order = iter(ends)
    return [(next(in_order) if index in ends else index, cut) for index, cut in placed]


def _pieces(source: TaggedText, units: Units, placed: Sequence[tuple[int, int]]) -> Iterator[Piece]:
    """The text with the tags, which are given as the index of a piece and of the unit after it."""
    pieces, text, done = source.pieces, units.text, 0
    joint_of = {index: joint for joint in joints(pieces) for index in joint}
    by_cut = collections.defaultdict(list)
    for index, cut in placed:
        by_cut[cut].append(index)
    for cut, indices in by_cut.items():
        start = units.spans[cut - 1][1] if cut else 0
        end = units.spans[cut][0] if cut < len(units.spans) else len(text)
        yield from [Piece(text[done:start])] * (done < start)
        done, joint = end, joint_of[indices[0]]
        is_whole = indices == [index for index in joint if pieces[index].is_tag]
        edges = (joint.start == 0, joint.stop == len(pieces))
        is_alike = edges == (cut == 0, cut == len(units.spans))
        if is_whole and is_alike and (any(edges) or (start < end and len(joint) > len(indices))):
            yield from pieces[joint.start : joint.stop]  # With the source's own spacing.
            continue
        # The space goes before the first tag that belongs to the words after it.
        later = (i for i, index in enumerate(indices) if _leans_right(pieces, index))
        split = next(later, len(indices))
        yield from (pieces[index] for index in indices[:split])
        yield from [Piece(text[start:end])] * (start < end)
        yield from (pieces[index] for index in indices[split:])
    yield from [Piece(text[done:])] * (done < len(text))


def _leans_right(pieces: Sequence[Piece], index: int) -> bool:
    is_spaced = not index or pieces[index - 1].text.isspace()
    return pieces[index].role is Role.OPENING or (
        pieces[index].role is Role.STANDALONE and is_spaced
    )
