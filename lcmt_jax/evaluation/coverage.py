"""Measures coverage: whether each term is in an output, in which form, and where."""

import bisect
import collections
import functools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.grammars import GRAMMARS
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import AsTyped, Lemmatizer
from data_pipeline.morphology.words import clean, is_punctuation, occurrences, split_words
from data_pipeline.support.language_tags import base_language
from data_pipeline.terminology.anchors import anchor_terms, locate_nested
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Term
from lcmt_jax.evaluation.test_sets import Example, ExpectedTerm, TermTestSet

SHORTEST_CONTENT_WORD = 4


class Analysed(NamedTuple):
    """A text's words, punctuation included, in lower case."""

    words: tuple[str, ...]
    lemmas: tuple[str, ...]
    offsets: tuple[int, ...]
    text: str = ""

    @classmethod
    def of(cls, text: str, lemmatizer: Lemmatizer) -> "Analysed":
        words = split_words(text)
        lemmas = lemmatizer.lemmatize([word.text for word in words])
        return cls(
            tuple(word.text.lower() for word in words),
            tuple(lemma.lower() for lemma in lemmas),
            tuple(word.start for word in words),
            text,
        )


class Outcome(NamedTuple):
    """The result for one term in one output. Its ranges are indices of words."""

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
    terms: Sequence[ExpectedTerm],
    output: Analysed,
    reference: Analysed,
    lemmatizer: Lemmatizer,
    source: str = "",
) -> Iterator[Outcome]:
    """The outcome of each term. A term that is listed twice has to occur twice.

    In a language that has an entry in `GRAMMARS`, terms are found just as they are when
    translating. In any other, they are found by their lemmas.
    """
    if base_language(lemmatizer.language) in GRAMMARS:
        return _judge_by_grammar(terms, output, reference, _phrases(lemmatizer), source)
    return _judge_by_lemma(terms, output, reference, lemmatizer)


@functools.lru_cache(4)
def _phrases(lemmatizer: Lemmatizer) -> Phrases:
    return Phrases(Inflector(lemmatizer, {}))


def _judge_by_grammar(
    expected: Sequence[ExpectedTerm],
    output: Analysed,
    reference: Analysed,
    phrases: Phrases,
    source: str,
) -> Iterator[Outcome]:
    """A term that is inside a compound has the form of the whole compound."""
    terms = [Term(term.targets, term.source) for term in expected]
    required = [tuple(phrases.pattern(target, True) for target in term.targets) for term in terms]
    containers = [anchor.container for anchor in anchor_terms(terms, clean(source), AsTyped(""))]

    def word_ranges(text: Analysed) -> Iterator[range | None]:
        for found in locate_nested(terms, required, containers, text.text):
            start, end = found.span if found else (0, 0)
            first, last = bisect.bisect(text.offsets, start), bisect.bisect_left(text.offsets, end)
            yield range(first - 1, last) if found else None

    seen = collections.Counter[object]()
    for term, container, *found in zip(
        expected, containers, word_ranges(output), word_ranges(reference), strict=True
    ):
        in_output, in_reference = found
        typed = [lower_words(target) for target in term.targets]
        written = in_reference and reference.words[in_reference.start : in_reference.stop]
        form = lower_words(term.form) if term.form else written or typed[0]
        in_form = _nth([form], output.words, seen[form] if container is None else 0)
        seen[form] += container is None
        anywhere = in_output or in_form
        yield Outcome(in_form, bool(anywhere), form not in typed, None, anywhere, in_reference)


def lower_words(text: str) -> tuple[str, ...]:
    return tuple(word.text.lower() for word in split_words(text))


def _judge_by_lemma(
    terms: Sequence[ExpectedTerm], output: Analysed, reference: Analysed, lemmatizer: Lemmatizer
) -> Iterator[Outcome]:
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
    """One system's output for one example, with the outcome of each of its terms."""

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
        outcomes = judge(example.expected, output, reference, lemmatizer, example.request.source)
        judged.append(Judged(example, output, reference, list(outcomes)))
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


def percent(values: Iterable[float]) -> float | None:
    """The mean of flags or shares, as a percentage; None if there are none."""
    listed = list(values)
    return 100 * statistics.fmean(listed) if listed else None


def _nth(phrases: Iterable[tuple[str, ...]], words: tuple[str, ...], index: int) -> range | None:
    """Where occurrence number `index` of any of the phrases is, counting from 0."""
    found = sorted({(start, start + len(p)) for p in phrases for start in occurrences(p, words)})
    return range(*found[index]) if index < len(found) else None
