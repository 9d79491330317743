"""Lifts a request's tags, masks its placeholders, and finds the glossary's terms in the rest."""

from dataclasses import replace
from typing import NamedTuple

from data_pipeline.localisation.arguments import Syntax, numbering_for
from data_pipeline.localisation.markup import BRANCHING_MESSAGE
from data_pipeline.localisation.placeholders import Masked
from data_pipeline.localisation.stand_ins import counting
from data_pipeline.localisation.tags.lifting import lift_tags
from data_pipeline.localisation.tags.tagged_text import TaggedText
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import Request


class Lifted(NamedTuple):
    """A source without its tags, and with its arguments numbered if `syntax` allows that."""

    text: TaggedText
    syntax: Syntax | None = None

    @property
    def as_given(self) -> TaggedText:
        return self.text.edited(self.syntax.unnumbered) if self.syntax else self.text


def protect(
    request: Request, matcher: Matcher | None, language: str
) -> tuple[Request, Masked, Lifted]:
    """The request as the model is to read it, with the glossary's terms, and what was taken out."""
    source, counts = request.source, request.counts
    if BRANCHING_MESSAGE.search(source):
        return *_masked(request, matcher), Lifted(TaggedText.untagged(source))
    syntax = numbering_for(source, request.format_flags)
    # A term that holds an argument is written as it is typed, so without a number.
    if syntax and any(map(syntax.arguments, _matched(request, matcher).targets)):
        syntax = None
    if syntax:
        source = syntax.numbered(source)
        counts = tuple((_numbered(code, source, syntax), number) for code, number in counts)
    text = lift_tags(source, language, request.targets)
    plain = replace(request, source=text.plain, counts=counts)
    return *_masked(plain, matcher), Lifted(text, syntax)


def masked_with_terms(request: Request, matcher: Matcher | None) -> tuple[Request, Masked]:
    """The request with a masked source and the glossary's terms, and what was masked."""
    return protect(request, matcher, matcher.language if matcher else "en")[:2]


def _numbered(code: str, source: str, syntax: Syntax) -> str:
    """A count's placeholder, as the source spells it once its arguments are numbered."""
    spans = [m.span() for m in syntax.arguments(source) if syntax.unnumbered(m[0]) == code]
    return source[slice(*counting(source, spans))] if spans else code


def _matched(request: Request, matcher: Matcher | None) -> Request:
    return matcher.apply(request) if matcher else request


def _masked(request: Request, matcher: Matcher | None) -> tuple[Request, Masked]:
    # The terms decide what is masked: a source term may be `Node.js`, and a target `BMW X1`.
    matched = _matched(request, matcher)
    reserved = list(matched.avoid)
    while True:
        masked = Masked.of(
            request.source,
            matched.targets,
            term_sources=[term.source for term in matched.terms if term.source],
            format_flags=request.format_flags,
            counts=request.counts,
            reserved=reserved,
        )
        if masked.text == request.source:
            return matched, masked
        found = _matched(replace(request, source=masked.text), matcher)
        # The glossary may have an entry for a stand-in itself. Then another letter is tried.
        phrases = [*found.targets, *found.avoid, *(term.source or "" for term in found.terms)]
        taken = {*masked.stand_ins} & {*" ".join(phrases).upper().replace("-", " ").split()}
        if taken <= {*reserved}:
            return found, masked
        reserved += taken
