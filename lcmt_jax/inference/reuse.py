"""Takes a translation from a memory instead of the model, if it passes the same check."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.localisation.markup import TAG, placeholders_in, tag_pairs
from data_pipeline.localisation.memory import Memory
from data_pipeline.terminology.splitting import split_sentences
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.translation import Translation
from lcmt_jax.inference.unit_check import UnitChecker

Translate = Callable[[Iterable[Request]], Iterator[Translation]]

_MOST_WITHOUT_A_REQUEST = 64


class _Plan(NamedTuple):
    """A line, and for each of its parts either a reused translation or a request for the model."""

    request: Request
    parts: list[Translation | Request]
    is_padded: bool


def translate_with_memory(
    requests: Iterable[Request], translate: Translate, memory: Memory, checker: UnitChecker
) -> Iterator[Translation]:
    """One translation for each request. Only what the memory lacks goes to `translate`."""
    # `translate` reads ahead until it has enough to do. An empty request now and then bounds how
    # many reused lines wait for it.
    plans, ahead = itertools.tee(
        _Plan(request, _parts(request, memory, checker), number % _MOST_WITHOUT_A_REQUEST == 0)
        for number, request in enumerate(requests, 1)
    )
    results = translate(
        part
        for plan in ahead
        for part in (*plan.parts, *[Request("")] * plan.is_padded)
        if isinstance(part, Request)
    )
    for plan in plans:
        parts = [next(results) if isinstance(part, Request) else part for part in plan.parts]
        yield parts[0] if len(parts) == 1 else _joined(plan.request, parts)
        if plan.is_padded:
            next(results)
    yield from results  # Nothing is left, but a mistake in the input may have yet to be raised.


def _match(request: Request, memory: Memory, checker: UnitChecker) -> Translation | None:
    # One text cannot serve for each of a plural's forms.
    for [text] in () if request.counts else memory.matches([request.source], (), request.id):
        result = checker.check(request, " ".join(text.splitlines())).result
        if not result.unmet:
            return dataclasses.replace(result, reused=True)
    return None


def _parts(request: Request, memory: Memory, checker: UnitChecker) -> list[Translation | Request]:
    """A memory usually holds sentences, and a line may be a paragraph of them."""
    if match := _match(request, memory, checker):
        return [match]
    if request.terms or not request.source.strip():
        return [request]
    texts = split_sentences(request.source.strip(), memory.languages[0])
    if len(texts) < 2 or not all(map(_stands_alone, texts)):
        return [request]
    sentences = [dataclasses.replace(request, source=text) for text in texts]
    parts = [_match(sentence, memory, checker) or sentence for sentence in sentences]
    return [request] if parts == sentences else parts


def _stands_alone(sentence: str) -> bool:
    """Whether its tags close within it, and it has no argument that is counted with the others'."""
    codes = placeholders_in(sentence)
    tags = [TAG.fullmatch(code) for code in codes]
    halves = sum(not tag["alone"] for tag in tags if tag)
    is_counted = any(code.startswith(("%", "{}", "{:")) for code in codes)
    is_cut = any(sentence.count(a) != sentence.count(b) for a, b in ("{}", "[]"))
    return halves == 2 * len(tag_pairs(codes)) and not (is_counted or is_cut or "`" in sentence)


def _joined(request: Request, sentences: Sequence[Translation]) -> Translation:
    text, terms, rest = "", [], request.source
    for sentence in sentences:
        space, _, rest = rest.partition(sentence.source)
        text += space
        for term in sentence.terms:
            start, end = (len(text) + offset for offset in term.span)
            terms.append(dataclasses.replace(term, span=(start, end)))
        text += sentence.text
    untranslated = any(sentence.untranslated for sentence in sentences)
    return Translation(
        request.source,
        request.source if untranslated else text + rest,
        [] if untranslated else terms,
        [item for sentence in sentences for item in sentence.unmet],
        min(sentence.score for sentence in sentences),
        untranslated=untranslated,
        skipped=[match for sentence in sentences for match in sentence.skipped],
        reused=all(sentence.reused for sentence in sentences),
    )
