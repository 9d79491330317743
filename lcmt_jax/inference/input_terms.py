"""Spells a sentence's terms for the model's input: as lemmas, as stems, or as typed."""

import functools
from dataclasses import dataclass

from data_pipeline.encoding.layout import MAX_ALTERNATIVES_READ, InputTerm, Layout
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.stemmer import Stemmer
from data_pipeline.morphology.words import clean, overlaps, split_words
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term, checked_phrase

# From the form of a model's training constraints to the form in which it is given terms. A glossary
# has no surface forms, so a model that was trained on those gets the terms as typed.
FORM_AS_TRAINED = {
    "none": "none",
    "surface": "canonical",
    "lemma": "lemma",
    "mixed": "lemma",
    "stem": "stem",
}


@dataclass(frozen=True)
class TermFormatter:
    """A converter from a request's terms to the terms in the encoder's input.

    `form` is one of `options.TERM_FORMS`. With "lemma", the term `loveckého psa` is given to the
    model as its lemmas; with "canonical" it is given as typed; with "none" it is not given.
    """

    form: str
    layout: Layout
    phrases: Phrases
    source_lemmatizer: Lemmatizer
    target_lang: str

    def of(self, request: Request) -> list[InputTerm]:
        """The terms for the model's input.

        It leaves out a term with more alternatives than the model can read, and one that a longer
        term contains, which the model would write twice. If the model reads each term with its
        source words, it also leaves out a term whose source is not in the sentence.
        """
        if self.form == "none":
            return []
        anchors = anchor_terms(request.terms, clean(request.source), self.source_lemmatizer)
        rows = zip(request.terms, anchors, self._source_positions(request), strict=True)
        return [
            InputTerm(self._spellings(term), positions)
            for term, anchor, positions in rows
            if not self.needs_choosing(term)
            and anchor.container is None
            and (positions or not self.layout.templates.needs_sources)
        ]

    def needs_choosing(self, term: Term) -> bool:
        """Whether one of its alternatives has to be chosen before the model can read it."""
        most = MAX_ALTERNATIVES_READ if self.layout.alternatives else 1
        return self.form not in ("none", "reference") and len(term.targets) > most

    def validated(self, request: Request, *, enforced: bool) -> Request:
        """Refuses a term that the model cannot read, unless the search will enforce it.

        A term whose given source is not in the sentence is only reported if it ends up unmet.
        """
        for term in request.terms:
            if self.form == "reference" and not clean(term.reference_form or ""):
                raise InputError(
                    f"{request.place}: '{term.label}' has no \"form\"; give the form that it has "
                    "in the reference translation, or choose another term form"
                )
        if self.layout.templates.needs_sources and self.form != "none" and not enforced:
            anchors = anchor_terms(request.terms, clean(request.source), self.source_lemmatizer)
            for term, anchor in zip(request.terms, anchors, strict=True):
                if not (anchor.span or term.source):
                    raise InputError(
                        f"{request.place}: '{term.label}' has no source in the sentence, and this "
                        'model reads a term with its source; give its "source", or use mode hybrid'
                    )
        return request

    def _source_positions(self, request: Request) -> list[range | None]:
        if not self.layout.templates.needs_sources:
            return [None] * len(request.terms)
        source, positions = clean(request.source), list[range | None]()
        words, taken = split_words(source), set[int]()
        for anchor in anchor_terms(request.terms, source, self.source_lemmatizer):
            spans = [anchor.span] if anchor.span and anchor.container is None else []
            inside = [i for i, word in enumerate(words) if overlaps((word.start, word.end), spans)]
            is_free = inside and not anchor.is_shared and taken.isdisjoint(inside)
            positions.append(range(inside[0], inside[-1] + 1) if is_free else None)
            taken.update(positions[-1] or ())
        return positions

    def _spellings(self, term: Term) -> tuple[str, ...]:
        if self.form == "reference":
            return (checked_phrase(term.reference_form),)
        if self.form == "canonical" or not term.inflect:
            return term.targets
        spell = self._stemmer.stems if self.form == "stem" else self.phrases.lemmas
        return tuple(dict.fromkeys(map(spell, term.targets)))

    @functools.cached_property
    def _stemmer(self) -> Stemmer:
        return Stemmer(self.target_lang)
