"""Measures coverage: whether each term is in an output, in which form, and where."""

import bisect
import collections
import functools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import AsTyped, Lemmatizer, any_lemmatizer
from data_pipeline.morphology.words import (
    Span,
    Word,
    clean,
    is_punctuation,
    occurrences,
    split_characters,
    split_words,
)
from data_pipeline.terminology.anchors import anchor_terms, locate_nested
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.evaluation.test_sets import Example, ExpectedTerm, TermTestSet

SHORTEST_CONTENT_WORD = 4


class Analysed(NamedTuple):
    """A text's words, punctuation included, in lower case.

    In a language without spaces, each character counts as a word.
    """

    words: tuple[str, ...]
    lemmas: tuple[str, ...]
    offsets: tuple[int, ...]
    text: str = ""
    written: tuple[Word, ...] = ()
    """The words as `text` has them."""

    @classmethod
    def of(cls, text: str, lemmatizer: Lemmatizer) -> "Analysed":
        words = _split(text, lemmatizer)
        lemmas = lemmatizer.lemmatize([word.text for word in words])
        return cls(
            tuple(word.text.lower() for word in words),
            tuple(lemma.lower() for lemma in lemmas),
            tuple(word.start for word in words),
            text,
            tuple(words),
        )

    def words_at(self, span: Span) -> range:
        """The indices of the words that those characters belong to."""
        first = bisect.bisect(self.offsets, span[0]) - 1
        return range(first, bisect.bisect_left(self.offsets, span[1]))


def _split(text: str, lemmatizer: Lemmatizer) -> list[Word]:
    words = split_words(text)
    return split_characters(words) if lemmatizer.rules.unspaced else words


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


@functools.lru_cache(4)
def phrases_for(lemmatizer: Lemmatizer) -> Phrases:
    """The forms of terms, without those of a model's corpus, so that all systems score alike."""
    return Phrases(Inflector(lemmatizer, {}))


def judge(
    terms: Sequence[ExpectedTerm],
    output: Analysed,
    reference: Analysed,
    lemmatizer: Lemmatizer,
    source: str = "",
    source_lemmatizer: Lemmatizer | None = None,
) -> Iterator[Outcome]:
    """The outcome of each term, found just as the check of a translation finds it.

    A `form` or a `paradigm` that the test set states counts too. A term that is listed twice has to
    occur twice, and one that is inside a compound has the form of the whole compound.
    """
    request = Request(source, tuple(Term(t.targets, t.source, t.inflect) for t in terms))
    required = phrases_for(lemmatizer).constraints(request, inflected=True).required
    anchors = anchor_terms(request.terms, clean(source), source_lemmatizer or AsTyped(""))
    containers = [anchor.container for anchor in anchors]

    def located(text: Analysed) -> list[range | None]:
        found = locate_nested(request.terms, required, containers, text.text)
        return [text.words_at(hit.span) if hit else None for hit in found]

    def lower(phrase: str) -> tuple[str, ...]:
        return tuple(word.text.lower() for word in _split(phrase, lemmatizer))

    seen = collections.Counter[object]()
    for term, container, in_output, in_reference in zip(
        terms, containers, located(output), located(reference), strict=True
    ):
        typed = [lower(target) for target in term.targets]
        written = in_reference and reference.words[in_reference.start : in_reference.stop]
        form = lower(term.form) if term.form else written or typed[0]
        index = seen[form] if container is None else 0
        seen[form] += container is None
        in_form = _nth([form], output.words, index) if in_output or term.form else None
        in_paradigm = _nth([(word,) for word in term.paradigm], output.words, 0)
        anywhere = in_output or in_form or in_paradigm
        stated = _nth([form], reference.words, index) if term.form else None
        yield Outcome(
            words_in_form=in_form,
            in_any_form=bool(anywhere),
            differs=form not in typed,
            misinflected=bool(in_paradigm and not in_form) if term.paradigm else None,
            output_words=anywhere,
            reference_words=in_reference or stated,
        )


def lower_words(text: str) -> tuple[str, ...]:
    return tuple(word.text.lower() for word in split_words(text))


class Judged(NamedTuple):
    """One system's output for one example, with the outcome of each of its terms."""

    example: Example
    output: Analysed
    reference: Analysed
    outcomes: list[Outcome]


def judge_all(
    test_set: TermTestSet, outputs: Sequence[str], lemmatizer: Lemmatizer
) -> list[Judged]:
    judged, source_lemmatizer = [], any_lemmatizer(test_set.source_lang or "und")
    for example, text in zip(test_set.examples, outputs, strict=True):
        output, reference = (Analysed.of(t, lemmatizer) for t in (clean(text), example.reference))
        source = example.request.source
        outcomes = judge(example.expected, output, reference, lemmatizer, source, source_lemmatizer)
        judged.append(Judged(example, output, reference, list(outcomes)))
    return judged


def broken_bans(sentence: Judged, lemmatizer: Lemmatizer) -> list[str]:
    phrases, bans = phrases_for(lemmatizer), sentence.example.request.avoid
    return [ban for ban in bans if phrases.is_banned(sentence.output.text, [ban])]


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
