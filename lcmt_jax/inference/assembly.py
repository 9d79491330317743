"""Stage 4: joins a line's translated sentences, and puts its placeholders back."""

from collections.abc import Iterator
from typing import NamedTuple

from data_pipeline.morphology.casing import with_opening_capital
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.engine.searcher import Candidate
from lcmt_jax.inference.segmentation import Line, Sentence


class AssembledLine(NamedTuple):
    """One translation of a whole line, before it is checked.

    Attributes:
        text: The translation, or the source if there are `placeholder_problems`.
        score: The mean of its sentences' scores.
        is_cut: Whether one of its sentences reached the length limit.
        placeholder_problems: What went wrong in restoring the placeholders.
        sentences: The masked source and the translation of each of its sentences.
    """

    text: str
    score: float
    is_cut: bool
    placeholder_problems: list[str]
    sentences: list[tuple[str, str]]


def assemble(context: Context, line: Line, found: Iterator[list[Candidate]]) -> list[AssembledLine]:
    """The line's n-best list, from those of its sentences.

    It takes the next list of `found` for each sentence that went through the model.
    The line's kth translation is made of the kth translation of each sentence.
    """
    by_sentence = [
        [Candidate(sentence.request.source, 0.0)] * context.options.n_best
        if sentence.is_copied
        else _recased(context, sentence, next(found))
        for sentence in line.sentences
    ]
    assembled: dict[str, AssembledLine] = {}
    for parts in zip(*by_sentence, strict=False) if by_sentence else [()]:
        text, problems = line.masked.restore(" ".join(part.text for part in parts))
        score = sum(part.score for part in parts) / max(1, len(parts))
        is_cut = any(part.is_cut for part in parts)
        pairs = [(s.request.source, p.text) for s, p in zip(line.sentences, parts, strict=True)]
        assembled.setdefault(text, AssembledLine(text, score, is_cut, problems, pairs))
    return list(assembled.values())


def _recased(context: Context, sentence: Sentence, ranked: list[Candidate]) -> list[Candidate]:
    """Adds the opening capital that a truecased model omits, and drops resulting duplicates."""
    if not (context.model.truecase and sentence.is_first_part):
        return ranked
    best: dict[str, Candidate] = {}
    for candidate in ranked:
        text = with_opening_capital(candidate.text, sentence.request.source)
        best.setdefault(text, candidate._replace(text=text))
    return list(best.values())
