"""Truecasing: a sentence's opening capital is removed for training and put back in the output.

A term then has the same pieces wherever it stands, so a small model can copy it to the front.
"""

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import capitalized, split_words


def with_opening_capital(target: str, source: str) -> str:
    """Capitalises the first word, unless the source does without."""
    first = "".join(word.text for word in split_words(target)[:1])
    return target if source[:1].islower() else capitalized(first) + target.removeprefix(first)


def without_opening_capital(target: str, source: str, lemmatizer: Lemmatizer) -> str:
    """Names keep theirs, and so does any text that `with_opening_capital` would not restore."""
    lowered = target[:1].lower() + target[1:]
    [lemma] = lemmatizer.lemmatize([split_words(target)[0].text], sentence=True)
    return (
        lowered if lemma.islower() and with_opening_capital(lowered, source) == target else target
    )
