"""Whether each term is in an output, in which form, and where. Letter case never matters."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, is_punctuation, occurrences, split_words
from lcmt_jax.evaluation.test_sets import Example, ExpectedTerm, TermTestSet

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
    words_in_form: range | None
    """Where the output has it in the reference's form."""
    in_any_form: bool
    differs: bool
    """The reference's form is not the one that was given."""
    misinflected: bool | None
    """Known only for generated text."""
    output_words: range | None
    reference_words: range | None
    """Where each text has it, if it does."""

    @property
    def in_form(self) -> bool:
        return bool(self.words_in_form)


def judge(
    terms: Sequence[ExpectedTerm], output: Analysed, reference: Analysed, lemmatizer: Lemmatizer
) -> Iterator[Outcome]:
    """A term that is listed twice has to occur twice."""
    forms_seen, lemmas_seen = collections.Counter[object](), collections.Counter[object]()
    for term in terms:
        targets = [Analysed.of(target, lemmatizer) for target in term.targets]
        lemmas = tuple(target.lemmas for target in targets)
        in_output, in_reference = (
            _nth(lemmas, text.lemmas, lemmas_seen[lemmas]) for text in (output, reference)
        )
        if term.form:
            form = Analysed.of(term.form, lemmatizer).words
        elif in_reference:
            form = reference.words[in_reference.start : in_reference.stop]
        else:
            form = targets[0].words
        in_form = _nth([form], output.words, forms_seen[form])
        in_paradigm = _nth([(word,) for word in term.paradigm], output.words, 0)
        yield Outcome(
            words_in_form=in_form,
            in_any_form=bool(in_form or in_paradigm or in_output),
            differs=all(form != target.words for target in targets),
            misinflected=bool(in_paradigm and not in_form) if term.paradigm else None,
            output_words=in_output or in_form or in_paradigm,
            reference_words=in_reference or _nth([form], reference.words, forms_seen[form]),
        )
        forms_seen[form] += 1
        lemmas_seen[lemmas] += 1


class Judged(NamedTuple):
    """One sentence of one system."""

    example: Example
    output: Analysed
    reference: Analysed
    outcomes: list[Outcome]


def judge_all(
    test_set: TermTestSet, outputs: Sequence[str], lemmatizer: Lemmatizer
) -> list[Judged]:
    judged = []
    for example, text in zip(test_set.examples, outputs, strict=True):
        output, reference = (Analysed.of(t, lemmatizer) for t in (clean(text), example.reference))
        outcomes = list(judge(example.expected, output, reference, lemmatizer))
        judged.append(Judged(example, output, reference, outcomes))
    return judged


def repeats(output: Analysed, reference: Analysed) -> bool:
    """Whether the output uses some longer word more than once, and more than the reference does."""
    allowed = collections.Counter(reference.lemmas)
    return any(
        count > max(1, allowed[lemma])
        and len(lemma) >= SHORTEST_CONTENT_WORD
        and not is_punctuation(lemma)
        for lemma, count in collections.Counter(output.lemmas).items()
    )


def _nth(phrases: Iterable[tuple[str, ...]], words: tuple[str, ...], index: int) -> range | None:
    found = sorted({(start, start + len(p)) for p in phrases for start in occurrences(p, words)})
    return range(*found[index]) if index < len(found) else None
