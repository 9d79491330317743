"""Translates an ICU `plural` or `select` message branch by branch, and joins the results."""

import dataclasses
import itertools
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from data_pipeline.localisation.icu import Branch, MessageError, expand
from data_pipeline.localisation.markup import BRANCHING_MESSAGE
from data_pipeline.localisation.paragraphs import unwrapped, with_paragraphs, wrapped_like
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.translation import PlacedTerm, Translation

_LAYOUT = regex.compile(r"(\A\s+|(?<=\S)(?:\s++\Z| *+[\t\r\n]\s*))")


class _Message(NamedTuple):
    """A request, and the lines that are translated in its place.

    Attributes:
        request: The request as it was given.
        parts: The target's syntax and branches. Empty if the request is not an ICU message.
        lines: A request for each line of each branch, or else the request itself.
        problem: Why the message cannot be translated.
    """

    request: Request
    parts: Sequence[str | Branch]
    lines: Sequence[Request]
    problem: str = ""


def translate_branches(
    requests: Iterable[Request],
    translate: Callable[[Iterable[Request]], Iterator[Translation]],
    pair: tuple[str, str],
    lemmatizer: Lemmatizer,
) -> Iterator[Translation]:
    """One translation for each request. `translate` is never given a message with branches."""
    messages, ahead = itertools.tee(_message(request, pair, lemmatizer) for request in requests)
    results = translate(line for message in ahead for line in message.lines)
    for message in messages:
        found = list(itertools.islice(results, len(message.lines)))
        yield _ranked(message, found) if message.parts or message.problem else found[0]
    # If reading ahead met a mistake in the input, its error is still to be raised.
    yield from results


def lines_of(request: Request, pair: tuple[str, str], lemmatizer: Lemmatizer) -> Sequence[Request]:
    """The requests that are translated in place of this one."""
    return _message(request, pair, lemmatizer).lines


def _message(request: Request, pair: tuple[str, str], lemmatizer: Lemmatizer) -> _Message:
    if not BRANCHING_MESSAGE.search(request.source):
        return _Message(request, (), [request])
    try:
        parts = expand(request.source, pair)
    except MessageError as error:
        return _Message(request, (), (), f"the ICU message is {error}")
    lines = [
        dataclasses.replace(request, source=unwrapped(line), counts=request.counts + part.counts)
        for part in parts
        if isinstance(part, Branch)
        for line in _lines_and_layout(part)[::2]
    ]
    if request.terms:
        shares = _share_terms(request.terms, [line.source for line in lines], lemmatizer)
        lines = [dataclasses.replace(r, terms=t) for r, t in zip(lines, shares, strict=True)]
    return _Message(request, parts, lines)


def _lines_and_layout(branch: Branch) -> list[str]:
    return with_paragraphs(_LAYOUT.split(branch.text))


def _share_terms(
    terms: Sequence[Term], lines: Sequence[str], lemmatizer: Lemmatizer
) -> Iterator[tuple[Term, ...]]:
    """A term goes to each line that has its source, or to all lines if none has."""
    texts = {line: regex.sub(r"\{[^{}]*\}", " ", line) for line in lines}
    found = {line: anchor_terms(terms, clean(text), lemmatizer) for line, text in texts.items()}
    is_anywhere = [any(anchor.span for anchor in row) for row in zip(*found.values(), strict=True)]
    for line in lines:
        share: list[Term] = []
        for term, anchor, is_anchored in zip(terms, found[line], is_anywhere, strict=True):
            # The list may name a term once for each branch of the source.
            is_repeat = term in share and (anchor.is_shared or not anchor.span)
            is_wanted = anchor.span if is_anchored else any(map(str.isalpha, texts[line]))
            if is_wanted and not is_repeat:
                share.append(term)
        yield tuple(share)


def _ranked(message: _Message, found: Sequence[Translation]) -> Translation:
    """The message's kth translation is made of the kth translation of each line."""
    source = message.request.source
    if message.problem:
        return Translation(source, source, [], [message.problem], 0.0, untranslated=True)
    ranked = [[line, *line.runners_up] for line in found]
    best, *others = (
        _joined(message, [line[min(rank, len(line) - 1)] for line in ranked])
        for rank in range(max(map(len, ranked)))
    )
    return dataclasses.replace(best, runners_up=others)


def _joined(message: _Message, found: Sequence[Translation]) -> Translation:
    text, terms, unmet, results = "", list[PlacedTerm](), list[str](), iter(found)
    for part in message.parts:
        if isinstance(part, str):
            text += part
            continue
        pieces = _lines_and_layout(part)
        lines = list(itertools.islice(results, len(pieces[::2])))
        pieces[::2] = map(wrapped_like, pieces[::2], (line.text for line in lines))
        whole = "".join(pieces)
        starts = list(itertools.accumulate(map(len, pieces), initial=0))[::2]
        for start, line in zip(starts, lines, strict=True):
            unmet += map(part.describe, line.unmet)
            for term in line.terms:
                # Escapes before the term move it, and one inside it makes it longer.
                last = len(text) + len(part.written(whole[: start + term.span[1]]))
                form = part.written(whole[start + term.span[0] : start + term.span[1]])
                terms.append(PlacedTerm(term.target, form, (last - len(form), last)))
        text += part.written(whole)
    source, is_lost = message.request.source, any(line.untranslated for line in found)
    return Translation(
        source,
        source if is_lost else text,
        [] if is_lost else terms,
        list(dict.fromkeys(unmet)),
        statistics.fmean(line.score for line in found),
        untranslated=is_lost,
        skipped=list(dict.fromkeys(match for line in found for match in line.skipped)),
    )
