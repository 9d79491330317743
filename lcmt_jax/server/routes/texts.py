"""Translating texts, and checking and repairing translations that exist."""

import asyncio
import itertools
from collections.abc import Sequence
from typing import Any

import fastapi
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from lcmt_jax import Fragment, Glossary, InputError, Request, Splitting, TermMatch
from lcmt_jax.server import limits
from lcmt_jax.server.batcher import Work
from lcmt_jax.server.engines import Engine, Result, Segment
from lcmt_jax.server.errors import too_large
from lcmt_jax.server.parameters import Entry, ReviewParameters, TextOptions, TranslateParameters
from lcmt_jax.server.responses import Skipped, Span, TermResult, TextResult, TextResults
from lcmt_jax.server.service import CurrentService, Service

router = fastapi.APIRouter(tags=["Texts"])

_CLIENT_LEFT = 499


@router.post("/v2/translate", response_model_exclude_unset=True)
async def translate(
    given: TranslateParameters, service: CurrentService, request: fastapi.Request
) -> TextResults:
    """Translates each text. One that cannot be comes back as it is, with the reason in `unmet`."""
    engine, glossary = await _chosen(service, given, given.text)
    splitting = _splitting(given)
    fragments = await run_in_threadpool(lambda: [Fragment(text, splitting) for text in given.text])
    segments = [Segment(Request(text), glossary) for own in fragments for text in own.segments]
    results = iter(await _queued(service, engine.translating, segments, request))
    translations = []
    for source, fragment in zip(given.text, fragments, strict=True):
        own = list(itertools.islice(results, len(fragment.segments)))
        translations.append(_joined(engine, source, fragment, own))
        if given.model_type:
            translations[-1].model_type_used = "latency_optimized"
    service.characters += sum(map(len, given.text))
    return TextResults(translations=translations)


@router.post("/lcmt/check", response_model_exclude_unset=True)
async def check(
    given: ReviewParameters, service: CurrentService, request: fastapi.Request
) -> TextResults:
    """Checks each translation for its terms, bans, tags, placeholders and numbers."""
    engine, segments = await _reviewed(service, given)
    return _reviews(engine, await _queued(service, engine.checking, segments, request))


@router.post("/lcmt/repair", response_model_exclude_unset=True)
async def repair(
    given: ReviewParameters, service: CurrentService, request: fastapi.Request
) -> TextResults:
    """Puts the terms that each translation lacks into it, and changes little else."""
    engine, segments = await _reviewed(service, given)
    results = _reviews(engine, await _queued(service, engine.repairing, segments, request))
    for result, original in zip(results.translations, given.translation, strict=True):
        result.changed = result.text != original
    return results


async def _chosen(
    service: Service, given: TextOptions, texts: Sequence[str]
) -> tuple[Engine, Glossary | None]:
    if sum(len(text.encode()) for text in texts) > limits.REQUEST_BYTES:
        raise too_large("the text", limits.REQUEST_BYTES, "send it in several requests")
    engine = service.engine(given.source_lang, given.target_lang)
    return engine, await run_in_threadpool(service.glossary, engine, given, given.glossary_entries)


async def _reviewed(service: Service, given: ReviewParameters) -> tuple[Engine, list[Segment]]:
    if len(given.text) != len(given.translation):
        raise InputError(f"translation: give one for each of the {len(given.text)} texts")
    engine, glossary = await _chosen(service, given, given.text + given.translation)
    pairs = zip(given.text, given.translation, strict=True)
    return engine, [Segment(Request(source), glossary, text) for source, text in pairs]


async def _queued(
    service: Service, work: Work, segments: Sequence[Segment], request: fastapi.Request
) -> list[Result]:
    """Waits for the segments' results. If the client leaves first, it takes them off the queue."""
    future = service.batcher.submit(work, segments, [segment.size for segment in segments])
    # The body has been read, so the next message can only say that the connection is closed.
    results, left = asyncio.wrap_future(future), asyncio.ensure_future(request.receive())
    try:
        either: list[asyncio.Future[Any]] = [results, left]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not results.done():
            raise HTTPException(_CLIENT_LEFT, "the client has left")
        return results.result()
    finally:
        left.cancel()
        future.cancel()


def _splitting(given: TranslateParameters) -> Splitting:
    is_html = given.tag_handling == "html"
    at_newlines = given.split_sentences == "1" if given.split_sentences else not is_html
    lists = (given.ignore_tags, given.splitting_tags, given.non_splitting_tags)
    ignored, splitting, others = ({n.lower() if is_html else n for n in names} for names in lists)
    return Splitting(
        given.tag_handling, at_newlines, ignored, splitting, others, given.outline_detection
    )


def _joined(engine: Engine, source: str, fragment: Fragment, found: list[Result]) -> TextResult:
    text, starts = fragment.joined([result.translation.text for result in found])
    terms = []
    for index, (translation, matches) in enumerate(found):
        for match in matches:
            source_span = match.source_span and fragment.source_span(index, match.source_span)
            span = None
            if match.span:
                start, end = (len(fragment.written(translation.text[:at])) for at in match.span)
                span = (starts[index] + start, starts[index] + end)
            terms.append(_term(match, source_span, text, span))
    unmet = [fragment.described(item) for result in found for item in result.translation.unmet]
    return _text_result(engine, source, text, terms, unmet, found)


def _reviews(engine: Engine, found: list[Result]) -> TextResults:
    results = []
    for own, matches in found:
        terms = [_term(match, match.source_span, own.text, match.span) for match in matches]
        results.append(_text_result(engine, own.source, own.text, terms, own.unmet, [Result(own)]))
    return TextResults(translations=results)


def _term(match: TermMatch, source_span: Span | None, text: str, span: Span | None) -> TermResult:
    return TermResult(
        entry=Entry.model_construct(**vars(match.entry)) if match.entry else None,
        source=match.source,
        source_span=source_span,
        target=match.target,
        form=text[slice(*span)] if span else None,
        span=span,
    )


def _text_result(
    engine: Engine,
    source: str,
    text: str,
    terms: list[TermResult],
    unmet: list[str],
    found: list[Result],
) -> TextResult:
    return TextResult(
        text=text,
        detected_source_language=engine.pair[0].upper(),
        billed_characters=len(source),
        terms=terms,
        unmet=unmet,
        skipped=[Skipped(**skip._asdict()) for own, _ in found for skip in own.skipped],
    )
