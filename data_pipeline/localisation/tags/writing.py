"""Writes tags whose places are known into a translation, and spaces them as the source does."""

import collections
from collections.abc import Iterator, Sequence

from data_pipeline.localisation.markup import ANY_TAG
from data_pipeline.localisation.tags.tagged_text import Piece, Role, TaggedText, joints
from data_pipeline.localisation.tags.units import Units

Places = Sequence[tuple[int, int]]
"""Each tag in the translation's order: its index in the source's pieces, and the unit after it."""


def with_tags(source: TaggedText, units: Units, placed: Places) -> TaggedText:
    return TaggedText(tuple(_pieces(source, units, _with_ends_in_order(source, placed))))


def _with_ends_in_order(source: TaggedText, placed: Places) -> Places:
    """Opening and closing tags that do not nest in the source keep their order among themselves."""
    standalone = (i for i in source.tags if source.pieces[i].role is Role.STANDALONE)
    tags = {index: ANY_TAG.fullmatch(source.pieces[index].text) for index in standalone}
    closed = {tag["name"] for tag in tags.values() if tag and tag["closes"]}
    ends = dict.fromkeys(i for i, tag in tags.items() if tag and tag["name"] in closed)
    in_order = iter(ends)
    return [(next(in_order) if index in ends else index, cut) for index, cut in placed]


def _pieces(source: TaggedText, units: Units, placed: Places) -> Iterator[Piece]:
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
