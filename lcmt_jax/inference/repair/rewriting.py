"""Writes target terms into the source, so that a model not trained on terms can copy them."""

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
    """Versions of the source in which target terms replace their source words.

    With customer → Debitor, "All customers are listed." becomes "All Debitoren are listed.": a term
    is put in the plural if its source is.
    """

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
    return [rewritten for rewritten in dict.fromkeys(sources) if rewritten != source]


def _written_in(source: str, replacements: Sequence[tuple[Span, str]]) -> str:
    for (start, end), target in sorted(replacements, reverse=True):
        opens = source[start].isupper() and not any(map(str.isalnum, source[:start]))
        source = source[:start] + (with_capital(target) if opens else target) + source[end:]
    return source


def _in_sentence_case(source: str, lemmatizer: Lemmatizer) -> str:
    """Lower-cases all but the first word, names and codes. Character offsets do not change."""
    letters = list(source)
    for word in [word for word in split_words(source) if word.text.isalpha()][1:]:
        if word.text.istitle() and word.text[1:] and len(lower := word.text[0].lower()) == 1:
            [lemma] = lemmatizer.lemmatize([word.text], sentence=True)
            letters[word.start] = lower if lemma.islower() else word.text[0]
    return "".join(letters)
