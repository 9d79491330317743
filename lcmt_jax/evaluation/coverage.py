"""Whether each term is in an output, in which form, and where. Letter case never matters."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import is_punctuation, occurrences, split_words
from lcmt_jax.evaluation.test_sets import ExpectedTerm

SHORTEST_CONTENT_WORD = 4


class Analysed(NamedTuple):
    """A text's words, punctuation included, in lower case."""

    words: tuple[str, ...]
    lemmas: tuple[str, ...]
    offsets: tuple[int, ...]

    @classmethod
    def of(cls, text: str, lemmatizer: Lemmatizer) -> "Analysed":
        words = split_words(text)
        lemmas = lemmatizer.lemmatize([word.text for word in words])
        return cls(
            tuple(word.text.lower() for word in words),
            tuple(lemma.lower() for lemma in lemmas),
            tuple(word.start for word in words),
        )


class Outcome(NamedTuple):
    in_form: bool
    """The output has it in the reference's form."""
    in_any_form: bool
    differs: bool
    """The reference's form is not the one that was given."""
    misinflected: bool | None
    """Known only for generated text."""
    offsets: tuple[int, int] | None
    """Where it starts in the output and in the reference, if it is in both."""


def judge(
    terms: Sequence[ExpectedTerm], output: Analysed, reference: Analysed, lemmatizer: Lemmatizer
) -> Iterator[Outcome]:
    """A term that is listed twice has to occur twice."""
    forms_seen, lemmas_seen = collections.Counter[object](), collections.Counter[object]()
    for term in terms:
        targets = [Analysed.of(target, lemmatizer) for target in term.targets]
        lemmas = tuple(target.lemmas for target in targets)
        nth = lemmas_seen[lemmas]
        in_output, in_reference = (_matches(lemmas, text.lemmas) for text in (output, reference))
        if term.form:
            form = Analysed.of(term.form, lemmatizer).words
        elif nth < len(in_reference):
            form = reference.words[slice(*in_reference[nth])]
        else:
            form = targets[0].words
        in_form = forms_seen[form] < len(_matches([form], output.words))
        forms_seen[form] += 1
        lemmas_seen[lemmas] += 1

        in_paradigm = any(word in term.paradigm for word in output.words)
        offsets = None
        if nth < min(len(in_output), len(in_reference)):
            offsets = output.offsets[in_output[nth][0]], reference.offsets[in_reference[nth][0]]
        yield Outcome(
            in_form=in_form,
            in_any_form=in_form or in_paradigm or nth < len(in_output),
            differs=all(form != target.words for target in targets),
            misinflected=in_paradigm and not in_form if term.paradigm else None,
            offsets=offsets,
        )


def repeats(output: Analysed, reference: Analysed) -> bool:
    """Whether the output uses some longer word more than once, and more than the reference does."""
    allowed = collections.Counter(reference.lemmas)
    return any(
        count > max(1, allowed[lemma])
        and len(lemma) >= SHORTEST_CONTENT_WORD
        and not is_punctuation(lemma)
        for lemma, count in collections.Counter(output.lemmas).items()
    )


def _matches(phrases: Iterable[tuple[str, ...]], words: tuple[str, ...]) -> list[tuple[int, int]]:
    return sorted({(start, start + len(p)) for p in phrases for start in occurrences(p, words)})
