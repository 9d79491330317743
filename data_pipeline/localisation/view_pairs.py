"""Makes plain views of a source and its translation, with the same stand-ins on both sides."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.localisation import markup, stand_ins
from data_pipeline.localisation.plain_view import PlainView
from data_pipeline.localisation.tags.lifting import lift_tags
from data_pipeline.localisation.tags.tagged_text import Role
from data_pipeline.morphology.words import Span, overlaps
from data_pipeline.terminology.terms import Request

_ARGUMENT_NUMBER = re.compile(r"(?<=%)\d+\$")


class ViewPair(NamedTuple):
    """A source and its translation as a model reads them, and the stand-ins in them."""

    source: PlainView
    target: PlainView
    stand_ins: tuple[str, ...]


def view_pairs(
    request: Request, text: str, pair: tuple[str, str], marks: Collection[Span] = ()
) -> Iterator[ViewPair]:
    """`marks` are further spans of `text` to hide, such as the `&` of an access key."""
    yield _view_pair(request, text, pair, (dict(), dict.fromkeys(marks, "")))


def _view_pair(
    request: Request, text: str, pair: tuple[str, str], skipped: Sequence[dict[Span, str]]
) -> ViewPair:
    phrases = [*request.targets, *(term.source or "" for term in request.terms)]
    letter = stand_ins.unused_letter(" ".join([request.source, text, *phrases]))
    words, views = {code: str(number) for code, number in request.counts}, []
    for side, language, hidden in zip((request.source, text), pair, skipped, strict=True):
        tags = _tags(side, language, request.targets)
        hidden = {span: gap for span, gap in tags.items() if not overlaps(span, hidden)} | hidden
        visible, masked = markup.blanked(side, sorted(hidden)), {}
        spans = markup.protected_spans(side, request.format_flags)
        for start, end in [*spans, *stand_ins.count_spans(visible, spans, request.counts)]:
            code = _ARGUMENT_NUMBER.sub("", side[start:end])
            if not overlaps((start, end), hidden) and not any(code in p for p in phrases):
                masked[start, end] = words.setdefault(code, f"{letter}{len(words) + 1}")
        views.append(PlainView.of(side, hidden, masked))
    return ViewPair(views[0], views[1], tuple(words.values()))


def _tags(text: str, language: str, terms: Sequence[str]) -> dict[Span, str]:
    """The span of each tag, with a space if it alone parts two words."""
    pieces, at, tags = lift_tags(text, language, terms).pieces, 0, {}
    for piece, following in itertools.zip_longest(pieces, pieces[1:]):
        if piece.is_tag:
            parts_words = bool(following and following.role is Role.SPACE)
            tags[at, at + len(piece.text)] = " " * parts_words
        at += len(piece.text) * (piece.role is not Role.SPACE)
    return tags
