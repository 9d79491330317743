"""Masks a request's placeholders, and finds the glossary's terms in the rest of its source."""

from dataclasses import replace

from data_pipeline.localisation.placeholders import Masked
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import Request


def masked_with_terms(request: Request, matcher: Matcher | None) -> tuple[Request, Masked]:
    """The request with a masked source and the glossary's terms, and what was masked."""
    # The terms decide what is masked: a source term may be `Node.js`, and a target `BMW X1`.
    matched = matcher.apply(request) if matcher else request
    masked = Masked.of(
        request.source,
        matched.targets,
        term_sources=[term.source for term in matched.terms if term.source],
        format_flags=request.format_flags,
        counts=request.counts,
    )
    if masked.text == request.source:
        return matched, masked
    request = replace(request, source=masked.text)
    return matcher.apply(request) if matcher else request, masked
