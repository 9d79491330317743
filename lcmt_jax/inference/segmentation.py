"""Stage 1: from a user's line to sentences that fit the model, each with its own terms.

line        Hello, %s. The <b>tenant</b> pays.     glossary: tenant → nájemník
sentences   Hello, X1.     The tenant pays.        X1 stands in for %s
terms       none           nájemník
"""

import dataclasses
import itertools
from collections.abc import Set
from typing import NamedTuple

import regex

from data_pipeline.encoding.unknown import unreadable_parts
from data_pipeline.localisation.placeholders import MAX_PLACEHOLDERS, Masked
from data_pipeline.localisation.protection import Lifted, protect
from data_pipeline.localisation.tags.tagged_text import BREAK, TaggedText
from data_pipeline.morphology.words import clean, split_words
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import Containers, anchor_terms, without_nested
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.splitting import share_terms, split_sentences, split_to_fit
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.engine.searcher import Query
from lcmt_jax.inference.text_check import lost_in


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
        request: The line with the glossary's terms, its tags lifted and its placeholders masked.
        masked: The placeholders and their stand-ins.
        containers: For each term, the index of a longer term that contains it, or None.
        sentences: The sentences that the line was split into.
        lifted: The line before masking, with the places of its tags.
    """

    request: Request
    masked: Masked
    containers: Containers
    sentences: list[Sentence]
    lifted: Lifted = Lifted(TaggedText(()))


def segment(context: Context, request: Request, matcher: Matcher | None = None) -> Line:
    """Lifts the tags, masks the placeholders, finds the glossary's terms, and splits the line."""
    if surrogate := regex.search(r"\p{Cs}", request.source):
        raise InputError(
            f"{request.place}: has the lone surrogate {surrogate[0]!a}, which is not a character; "
            "decode the text with its right encoding"
        )
    if context.options.verbatim:
        request = matcher.apply(request) if matcher else request
        return split_line(context, request, Masked(request.source, request.source))
    request, masked, lifted = protect(request, matcher, context.model.source_lemmatizer.language)
    return split_line(context, request, masked)._replace(lifted=lifted)


def split_line(
    context: Context, request: Request, masked: Masked, cut_after: Set[str] = frozenset()
) -> Line:
    """Splits a masked line into sentences, and also after each of the stand-ins `cut_after`."""
    validate(context, request)
    containers: Containers = [None] * len(request.terms)
    if len(request.terms) > 1:
        lemmatizer = context.model.source_lemmatizer
        anchors = anchor_terms(request.terms, clean(request.source), lemmatizer)
        containers = [anchor.container for anchor in anchors]
    sentences = _sentences(context, without_nested(request, containers), masked, cut_after)
    return Line(request, masked, containers, sentences, Lifted(TaggedText.untagged(masked.source)))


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
    return lost_in(context.phrases, request, text)


def _sentences(
    context: Context, request: Request, masked: Masked, cut_after: Set[str]
) -> list[Sentence]:
    model, source, verbatim = context.model, clean(request.source), context.options.verbatim
    if not source:
        return []

    all_stand_ins = set(masked.stand_ins)

    def fits(text: str) -> bool:
        count = (
            sum(word.text in all_stand_ins for word in split_words(text)) if all_stand_ins else 0
        )
        return count <= MAX_PLACEHOLDERS and len(model.vocabulary.encode(text)) <= model.max_length

    def without_terms() -> list[str]:
        queries = [Query(text, request.place) for text in texts]
        return [best.text for [best] in context.text_model.search(queries, context.settings, 1)]

    language = model.source_lemmatizer.language
    whole = [source]
    if not (verbatim and fits(source)):
        cells = list(map(clean, request.source.split(BREAK)))
        if separators := masked.separators:
            pattern = regex.compile(r"\b(\L<separators>)\b", separators=separators)
            cells = [part.strip() for cell in cells for part in pattern.split(cell)]
        whole = [text for cell in cells if cell for text in split_sentences(cell, language)]
    parts = [
        part
        for sentence in whole
        for part in enumerate(
            text for piece in _cut(sentence, cut_after) for text in split_to_fit(piece, fits)
        )
    ]
    texts, terms_of_parts = [text for _, text in parts], [list(request.terms)]
    if len(texts) > 1:
        lemmatizer = model.source_lemmatizer
        terms_of_parts = share_terms(request.terms, source, texts, without_terms, lemmatizer)
    sentences, positional = [], set(masked.positional)
    for (index, text), terms in zip(parts, terms_of_parts, strict=True):
        words = [word.text for word in split_words(text)]
        stand_ins = tuple(word for word in words if word in all_stand_ins)
        has_words = any(any(map(str.isalpha, word)) for word in words if word not in stand_ins)
        part = dataclasses.replace(request, source=text, terms=tuple(terms), stand_ins=stand_ins)
        part = dataclasses.replace(part, positional=tuple(w for w in words if w in positional))
        sentences.append(Sentence(part, index == 0, not (has_words or terms or verbatim)))
    return sentences


def _cut(sentence: str, stand_ins: Set[str]) -> list[str]:
    """Cuts after each of the stand-ins, and after the punctuation that touches it."""
    found = regex.finditer(r"(\w+)[^\w\s]*+(?=.)", sentence) if stand_ins else ()
    cuts = [match.end() for match in found if match[1] in stand_ins]
    return [sentence[a:b].strip() for a, b in itertools.pairwise([0, *cuts, len(sentence)])]
