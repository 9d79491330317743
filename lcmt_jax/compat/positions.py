"""Finds the word positions of each term's source in its sentence. Anchors replaced it."""

from collections.abc import Callable, Sequence

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, occurrences, split_words
from data_pipeline.terminology.terms import Term


def source_positions(
    terms: Sequence[Term], line: str, lemmatizer: Lemmatizer | None = None
) -> list[range | None]:
    """For each term, the indices of its source's words in the line, or None.

    Longer sources claim their words first. A source is looked for as typed, then in any letter
    case, then by lemma.
    """
    spellers: list[Callable[[list[str]], list[str]]] = [
        list,
        lambda words: [word.lower() for word in words],
    ]
    if lemmatizer:
        spellers.append(lambda words: [lemma.lower() for lemma in lemmatizer.lemmatize(words)])
    positions: list[range | None] = [None] * len(terms)
    claimed = set[int]()
    spelled = [spell([word.text for word in split_words(line)]) for spell in spellers]
    for index in sorted(range(len(terms)), key=lambda index: -len(terms[index].source or "")):
        source = [word.text for word in split_words(clean(terms[index].source or ""))]
        candidates = (
            range(start, start + len(source))
            for spell, words in zip(spellers, spelled, strict=True)
            for start in occurrences(spell(source), words)
        )
        positions[index] = next(filter(claimed.isdisjoint, candidates), None)
        claimed.update(positions[index] or ())
    return positions
