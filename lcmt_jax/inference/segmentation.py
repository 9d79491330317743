"""Stage 1: from a user's line to sentences that fit the model, each with its own terms.

line        Hello, %s. The tenant pays.          glossary: tenant → nájemník
sentences   Hello, X1.     The tenant pays.      X1 stands in for %s
terms       none           nájemník
"""

import dataclasses
from typing import NamedTuple

import regex

from data_pipeline.encoding.unknown import unreadable_parts
from data_pipeline.localisation.lost_items import lost_items
from data_pipeline.localisation.placeholders import Masked
from data_pipeline.localisation.protection import masked_with_terms
from data_pipeline.morphology.words import clean, split_words
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import Containers, anchor_terms, without_nested
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.splitting import share_terms, split_sentences, split_to_fit
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.engine.searcher import Query


class Sentence(NamedTuple):
    """A sentence, or a part of a sentence that is too long for the model.

    Attributes:
        request: Its text, with the terms that belong to it.
        is_first_part: Whether it starts a sentence.
        is_copied: Whether it has no word to translate, and so is copied without running the model.
    """

    request: Request
    is_first_part: bool
    is_copied: bool


class Line(NamedTuple):
    """One line of input, and all that the later stages need to put it together again.

    Attributes:
        request: The line with the glossary's terms added, and its placeholders masked.
        masked: The placeholders and their stand-ins.
        containers: For each term, the index of a longer term that contains it, or None.
        sentences: The sentences that the line was split into.
    """

    request: Request
    masked: Masked
    containers: Containers
    sentences: list[Sentence]


def segment(context: Context, request: Request, matcher: Matcher | None = None) -> Line:
    """Masks the placeholders, finds the glossary's terms, and splits the line."""
    if surrogate := regex.search(r"\p{Cs}", request.source):
        raise InputError(
            f"{request.place}: has the lone surrogate {surrogate[0]!a}, which is not a character; "
            "decode the text with its right encoding"
        )
    if context.options.verbatim:
        request = matcher.apply(request) if matcher else request
        return split_line(context, request, Masked(request.source, request.source))
    return split_line(context, *masked_with_terms(request, matcher))


def split_line(context: Context, request: Request, masked: Masked) -> Line:
    validate(context, request)
    containers: Containers = [None] * len(request.terms)
    if len(request.terms) > 1:
        lemmatizer = context.model.source_lemmatizer
        anchors = anchor_terms(request.terms, clean(request.source), lemmatizer)
        containers = [anchor.container for anchor in anchors]
    sentences = _sentences(context, without_nested(request, containers), masked)
    return Line(request, masked, containers, sentences)


def validate(context: Context, request: Request) -> None:
    """Refuses a request that bans its own terms, or whose terms the model cannot be given."""
    context.formatter.validated(context.phrases.validated(request), enforced=context.mode.repairs)


def unreadable(context: Context, request: Request) -> list[str]:
    """The names and symbols that the model's vocabulary lacks, and that no term translates."""
    vocabulary, uses_terms = context.text_model.searcher.vocabulary, context.mode.uses_terms
    # Without terms, an imported Marian model must give exactly the output that Marian gives.
    if not (uses_terms or vocabulary.writes_unknown):
        return []
    translated = " ".join(term.source or "" for term in request.terms) if uses_terms else ""
    parts = unreadable_parts(clean(request.source), vocabulary)
    return [part for part in parts if part not in translated]


def lost_from(context: Context, request: Request, text: str) -> list[str]:
    """The `lost_items` of a translation, except those that a term translates or that it masks."""
    spelled = context.phrases.lemmatizer.rules.spelled
    lost = lost_items(clean(request.source), clean(text), spelled, request.format_flags)
    translated = [term.source or "" for term in request.terms if term.source not in term.targets]
    exempt = {*request.stand_ins, *lost_items(" ".join(translated), "", {})}
    return [item for item in lost if item not in exempt]


def _sentences(context: Context, request: Request, masked: Masked) -> list[Sentence]:
    model, source, verbatim = context.model, clean(request.source), context.options.verbatim
    if not source:
        return []

    def fits(text: str) -> bool:
        return len(model.vocabulary.encode(text)) <= model.max_length

    def without_terms() -> list[str]:
        queries = [Query(text, request.place) for text in texts]
        return [best.text for [best] in context.text_model.search(queries, context.settings, 1)]

    language = model.source_lemmatizer.language
    whole = [source]
    if not (verbatim and fits(source)):
        cells = regex.split(r"\b(\L<separators>)\b", source, separators=masked.separators)
        cells = list(filter(None, map(str.strip, cells))) if masked.separators else whole
        whole = [sentence for cell in cells for sentence in split_sentences(cell, language)]
    parts = [part for sentence in whole for part in enumerate(split_to_fit(sentence, fits))]
    texts, terms_of_parts = [text for _, text in parts], [list(request.terms)]
    if len(texts) > 1:
        lemmatizer = model.source_lemmatizer
        terms_of_parts = share_terms(request.terms, source, texts, without_terms, lemmatizer)
    sentences, positional = [], masked.positional
    for (index, text), terms in zip(parts, terms_of_parts, strict=True):
        words = [word.text for word in split_words(text)]
        stand_ins = tuple(word for word in words if word in masked.stand_ins)
        has_words = any(any(map(str.isalpha, word)) for word in words if word not in stand_ins)
        part = dataclasses.replace(request, source=text, terms=tuple(terms), stand_ins=stand_ins)
        part = dataclasses.replace(part, positional=tuple(w for w in words if w in positional))
        sentences.append(Sentence(part, index == 0, not (has_words or terms or verbatim)))
    return sentences
