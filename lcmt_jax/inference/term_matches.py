"""Pairs each glossary term of a source with its entry and its form in the translation."""

from collections.abc import Sequence
from dataclasses import dataclass

from data_pipeline.localisation import markup
from data_pipeline.localisation.protection import masked_with_terms
from data_pipeline.localisation.tags.lifting import lift_tags
from data_pipeline.localisation.tags.tagged_text import TaggedText
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Span
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.branches import lines_of
from lcmt_jax.inference.translation import Translation


@dataclass(frozen=True)
class TermMatch:
    """A glossary's term, on both sides of a translation.

    Attributes:
        entry: The glossary's entry.
        source: The term as the source spells it, such as `customers`.
        source_span: Its characters in the source. None if an invisible character divides it.
        target: The target that was used, such as `Debitor`. If it is unmet, its label in `unmet`.
        span: Its characters in the translation. None if it is unmet.
    """

    entry: Entry | None
    source: str
    source_span: Span | None
    target: str
    span: Span | None


def term_matches(
    result: Translation, matcher: Matcher, lemmatizer: Lemmatizer, pair: tuple[str, str]
) -> list[TermMatch]:
    try:
        lines = lines_of(Request(result.source), pair, lemmatizer)
        terms = [term for line in lines for term in masked_with_terms(line, matcher)[0].terms]
    except InputError:  # The translation reports it.
        return []
    # An untranslated text is the source, so a term that it has is there by chance.
    placed, matches = [] if result.untranslated else list(result.terms), []
    for term, span in zip(terms, _source_spans(terms, result.source, lemmatizer), strict=True):
        if found := next((own for own in placed if own.target in term.targets), None):
            placed.remove(found)
        target = found.target if found else term.label
        matches.append(
            TermMatch(term.entry, term.source or "", span, target, found.span if found else None)
        )
    return matches


def _source_spans(terms: Sequence[Term], source: str, lemmatizer: Lemmatizer) -> list[Span | None]:
    if not terms:
        return []
    if markup.BRANCHING_MESSAGE.search(source):
        text, codes = TaggedText.untagged(source), []
    else:
        text = lift_tags(source, lemmatizer.language)
        codes = markup.protected_spans(text.plain)
    # The `customer` in `{customer}` is not the term, but a term may itself be code: `Node.js`.
    sources = " ".join(term.source or "" for term in terms)
    hidden = [span for span in codes if text.plain[slice(*span)] not in sources]
    anchors = anchor_terms(terms, markup.blanked(text.plain, hidden), lemmatizer)
    return [anchor.span and text.tagged_span(anchor.span) for anchor in anchors]
