"""Makes plain views of a source and its translation, with the same stand-ins on both sides."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from data_pipeline.localisation import markup, stand_ins
from data_pipeline.localisation.icu_spans import Wording, nearest_selectors, wordings
from data_pipeline.localisation.plain_view import PlainView
from data_pipeline.localisation.plurals import example_number, numbers_by_category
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
    is_branch: bool = False
    """Whether they are one wording of an ICU message, and so may have only some of its terms."""


def view_pairs(
    request: Request, text: str, pair: tuple[str, str], marks: Sequence[Span] = ()
) -> Iterator[ViewPair]:
    """One pair, or one for each wording of an ICU message.

    `marks` are further spans of `text` to hide, such as the `&` of an access key.
    """
    if not markup.BRANCHING_MESSAGE.search(request.source):
        if not markup.BRANCHING_MESSAGE.search(text):  # Its syntax must not be taken for words.
            yield _view_pair(request, text, pair, ([], marks))
        return
    sources = {wording.selectors: wording for wording in wordings(request.source)}
    for wording in wordings(text):
        number = _example(wording, pair[1])
        source = sources[nearest_selectors(sources, wording.selectors)]
        counted = dataclasses.replace(request, counts=(("#", number),))
        views = _view_pair(counted, text, pair, (source.skipped, wording.skipped))
        # No change may reach across the syntax, or move it.
        target = dataclasses.replace(views.target, masked=[*views.target.masked, *wording.skipped])
        yield views._replace(target=target, is_branch=True)


def _example(wording: Wording, language: str) -> int:
    """A number that selects the wording, so that the model inflects for it."""
    numbers = numbers_by_category(language)
    choice = min((choice for _, choice in wording.selectors if choice in numbers), default="other")
    return example_number(numbers[choice])


def _view_pair(
    request: Request, text: str, pair: tuple[str, str], skipped: Sequence[Sequence[Span]]
) -> ViewPair:
    phrases = [*request.targets, *(term.source or "" for term in request.terms)]
    letter = stand_ins.unused_letter(" ".join([request.source, text, *phrases]))
    words, views = {code: str(number) for code, number in request.counts}, []
    for side, language, unseen in zip((request.source, text), pair, skipped, strict=True):
        visible = markup.blanked(side, unseen).replace(markup.GAP, "\0")
        tags = _tags(visible, language, request.targets)
        hidden = {span: gap for span, gap in tags.items() if not overlaps(span, unseen)}
        hidden |= dict.fromkeys(unseen, "")
        spans, masked = markup.protected_spans(visible, request.format_flags), {}
        for start, end in [*spans, *stand_ins.count_spans(visible, spans, request.counts)]:
            code = _ARGUMENT_NUMBER.sub("", side[start:end])
            if not overlaps((start, end), hidden) and not any(code in p for p in phrases):
                masked[start, end] = words.setdefault(code, f"{letter}{len(words) + 1}")
        views.append(PlainView.of(side, hidden, masked))
    return ViewPair(views[0], views[1], tuple(words.values()))


def _tags(text: str, language: str, terms: Sequence[str]) -> Mapping[Span, str]:
    """The span of each tag, with a space if it alone parts two words."""
    pieces, at, tags = lift_tags(text, language, terms).pieces, 0, {}
    for piece, following in itertools.zip_longest(pieces, pieces[1:]):
        if piece.is_tag:
            parts_words = bool(following and following.role is Role.SPACE)
            tags[at, at + len(piece.text)] = " " * parts_words
        at += len(piece.text) * (piece.role is not Role.SPACE)
    return tags
