"""Truecasing: a sentence's opening capital is removed for training and put back in the output.

A term then has the same subword pieces in every position, so a small model can also copy it to the
start of a sentence.
"""

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import capitalized, split_words


def with_opening_capital(target: str, source: str) -> str:
    """Capitalises the first word, unless the source begins in lower case."""
    first = "".join(word.text for word in split_words(target)[:1])
    return target if source[:1].islower() else capitalized(first) + target.removeprefix(first)


def without_opening_capital(target: str, source: str, lemmatizer: Lemmatizer) -> str:
    """Lower-cases the first letter, unless it begins a name or could not be restored later."""
    lowered = target[:1].lower() + target[1:]
    [lemma] = lemmatizer.lemmatize([split_words(target)[0].text], sentence=True)
    return (
        lowered if lemma.islower() and with_opening_capital(lowered, source) == target else target
    )
