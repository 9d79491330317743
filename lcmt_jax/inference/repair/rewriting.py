"""Writes target terms into a source, where a model that never learned to read terms copies them."""

from collections.abc import Sequence

from data_pipeline.morphology.grammar import Grammar
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Span, split_words, with_capital
from data_pipeline.terminology.anchors import Anchor
from data_pipeline.terminology.terms import Term

MOST_ALTERNATIVES = 3
"""A term with alternatives is written in once with each of its first few."""


def rewritings(
    source: str, terms: Sequence[tuple[Term, Anchor]], grammar: Grammar, lemmatizer: Lemmatizer
) -> list[str]:
    """The source with the terms in place of their words, each in the number that those have."""

    def replacements(rank: int) -> list[tuple[Span, str]]:
        pairs = []
        for term, anchor in terms:
            target = term.targets[min(rank, len(term.targets) - 1)]
            if anchor.span and not anchor.is_shared and term.source != target:
                target = grammar.plural(target) if anchor.is_plural and term.inflect else target
                pairs += [(span, target) for span in (anchor.span, *anchor.repeats)]
        return pairs

    if not replacements(0):
        return []
    sources = [_written_in(source, replacements(rank)) for rank in range(MOST_ALTERNATIVES)]
    # Title case tempts a model to copy the whole title, and not only the term.
    sources.append(_written_in(_in_sentence_case(source, lemmatizer), replacements(0)))
    return [own for own in dict.fromkeys(sources) if own != source]


def _written_in(source: str, replacements: Sequence[tuple[Span, str]]) -> str:
    for (start, end), target in sorted(replacements, reverse=True):
        opens = source[start].isupper() and not any(map(str.isalnum, source[:start]))
        source = source[:start] + (with_capital(target) if opens else target) + source[end:]
    return source


def _in_sentence_case(source: str, lemmatizer: Lemmatizer) -> str:
    """With no capitals but the first, those of names and those of codes. It keeps its length."""
    letters = list(source)
    for word in [word for word in split_words(source) if word.text.isalpha()][1:]:
        if word.text.istitle() and word.text[1:] and len(lower := word.text[0].lower()) == 1:
            [lemma] = lemmatizer.lemmatize([word.text], sentence=True)
            letters[word.start] = lower if lemma.islower() else word.text[0]
    return "".join(letters)
