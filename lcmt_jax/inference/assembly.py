"""Stage 4: joins a line's translated sentences, and puts its placeholders back."""

import collections
from collections.abc import Iterator
from typing import NamedTuple

from data_pipeline.localisation.edges import before_final_stop
from data_pipeline.morphology.casing import with_opening_capital
from data_pipeline.morphology.words import split_words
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
        inserted: The placeholders that the model left out, whose place is therefore a guess.
    """

    text: str
    score: float
    is_cut: bool
    placeholder_problems: list[str]
    sentences: list[tuple[str, str]]
    inserted: tuple[str, ...] = ()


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
    continued = [not sentence.is_first_part for sentence in line.sentences[1:]] + [False]
    assembled: dict[str, AssembledLine] = {}
    for parts in zip(*by_sentence, strict=False) if by_sentence else [()]:
        pairs, missing = [], []
        for sentence, part, goes_on in zip(line.sentences, parts, continued, strict=False):
            output = line.masked.without_strays(" ".join(part.text.splitlines()))
            if goes_on and sentence.request.source.endswith(sentence.request.stand_ins):
                output = output.removesuffix(".")  # The model took the part for a sentence.
            output, added = _with_all_stand_ins(sentence, output, line.masked.stand_ins)
            pairs.append((sentence.request.source, output))
            missing += added
        text, problems = line.masked.restore(" ".join(output for _, output in pairs))
        score = sum(part.score for part in parts) / max(1, len(parts))
        is_cut = any(part.is_cut for part in parts)
        inserted = tuple(slot.text for slot in line.masked.placeholders if slot.stand_in in missing)
        assembled.setdefault(text, AssembledLine(text, score, is_cut, problems, pairs, inserted))
    return list(assembled.values())


def _with_all_stand_ins(
    sentence: Sentence, text: str, of_line: tuple[str, ...]
) -> tuple[str, list[str]]:
    """The text with exactly the sentence's stand-ins, and those that had to be added.

    The search enforces them, but a weak model may still run out of length before it writes them.
    """
    if not of_line:
        return text, []
    wanted, kept, done = collections.Counter(sentence.request.stand_ins), "", 0
    for word in split_words(text):
        wanted[word.text] -= 1
        if wanted[word.text] < 0 and word.text in of_line:
            kept, done = kept + text[done : word.start].rstrip(), word.end
    missing = list(wanted.elements())
    return before_final_stop(kept + text[done:], "".join(f" {w}" for w in missing)).strip(), missing


def _recased(context: Context, sentence: Sentence, ranked: list[Candidate]) -> list[Candidate]:
    """Adds the opening capital that a truecased model omits, and drops resulting duplicates."""
    if not (context.model.truecase and sentence.is_first_part):
        return ranked
    best: dict[str, Candidate] = {}
    for candidate in ranked:
        text = with_opening_capital(candidate.text, sentence.request.source)
        best.setdefault(text, candidate._replace(text=text))
    return list(best.values())
