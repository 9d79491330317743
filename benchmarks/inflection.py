"""Precision and recall of the estimate of inflection errors, on forms swapped on purpose.

    python benchmarks/inflection.py demo
    python benchmarks/inflection.py --learn train.cs [MORE ...] --test valid.cs [X.conllu ...]

Every noun, adjective and verb that has other forms is judged as it stands, then swapped for a
random other form, then for its dictionary form. The judge sees no reference. Precision is for as
many right words as swapped ones. Some swaps are still grammatical, as when only a number changes,
and count against recall all the same.
"""

import argparse
import itertools
import random
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from data_pipeline.corpora.demo.grammar import Grammar, nouns_of
from data_pipeline.morphology.lemmatizers import Lemmatizer, load_lemmatizer
from data_pipeline.support.files import read_lines
from lcmt_jax.evaluation.coverage import SHORTEST_CONTENT_WORD, Analysed
from lcmt_jax.evaluation.inflection_errors import ODDS, InflectionJudge

HEADER = ("Words", "False alarms", "Any form: precision", "recall", "Lemma: precision", "recall")


class Case(NamedTuple):
    """A word to judge: its sentence, its index there, and the forms to swap it for."""

    text: Analysed
    place: int
    wrong_forms: list[str]


def sentences_of(path: Path) -> Iterator[tuple[str, set[str] | None]]:
    """Each sentence and, if a treebank says so, its nouns, adjectives and verbs."""
    if path.suffix != ".conllu":
        yield from ((line, None) for line in read_lines(path))
        return
    for _, group in itertools.groupby(read_lines(path), bool):
        lines = list(group)
        rows = [line.split("\t") for line in lines if line[:1].isdigit()]
        content = {row[1].lower() for row in rows if row[3] in ("NOUN", "ADJ", "VERB")}
        yield from ((line[9:], content) for line in lines if line.startswith("# text = "))


def cases_in(path: Path, judge: InflectionJudge, lemmatizer: Lemmatizer) -> Iterator[Case]:
    for sentence, content in sentences_of(path):
        text = Analysed.of(sentence, lemmatizer)
        for index, word in enumerate(text.words):
            chosen = len(word) >= SHORTEST_CONTENT_WORD if content is None else word in content
            if chosen and (others := judge.other_forms(text, index)):
                yield Case(text, index, others)


def demo_cases(lemmatizer: Lemmatizer, count: int) -> Iterator[Case]:
    """Nouns that the judge never saw, swapped for the grammar's other forms of them."""
    grammar = Grammar(1)
    for noun in itertools.islice(itertools.cycle(nouns_of("test")), count):
        sentence = grammar.sentence(noun)
        [form] = [use.czech for use in sentence.nouns if use.noun == noun]
        text = Analysed.of(sentence.czech, lemmatizer)
        yield Case(text, text.words.index(form), [f for f in noun.forms() if f != form])


def measure(
    cases: list[Case], judge: InflectionJudge, lemmatizer: Lemmatizer, odds: float
) -> list[float]:
    def flagged(case: Case, form: str) -> bool:
        words = [*case.text.words[: case.place], form, *case.text.words[case.place + 1 :]]
        return judge.odds_against(Analysed.of(" ".join(words), lemmatizer), case.place) > odds

    chooser = random.Random(0)
    alarms = statistics.fmean(flagged(c, c.text.words[c.place]) for c in cases)
    row = [len(cases), 100 * alarms]
    lemmas = [(c, lemma) for c in cases if (lemma := c.text.lemmas[c.place]) in c.wrong_forms]
    for swaps in ([(c, chooser.choice(c.wrong_forms)) for c in cases], lemmas):
        recall = statistics.fmean(itertools.starmap(flagged, swaps))
        row += [100 * recall / (recall + alarms), 100 * recall]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("demo", nargs="?", choices=["demo"])
    parser.add_argument("--learn", type=Path, nargs="+", default=[])
    parser.add_argument("--test", type=Path, nargs="+", default=[])
    parser.add_argument("--language", default="cs")
    parser.add_argument("--odds", type=float, nargs="+", default=[ODDS])
    arguments = parser.parse_args()
    lemmatizer, grammar = load_lemmatizer(arguments.language), Grammar(0)
    text = [sentence for path in arguments.learn for sentence, _ in sentences_of(path)]
    text += [grammar.sentence().czech for _ in range(12_000 if arguments.demo else 0)]
    if not (judge := InflectionJudge.learn(text, lemmatizer)):
        parser.error("give demo, or more text to --learn")
    tests = {path.name: list(cases_in(path, judge, lemmatizer)) for path in arguments.test}
    if arguments.demo:
        tests["demo"] = list(demo_cases(lemmatizer, 2000))
    rows = [
        [name, odds, *measure(cases, judge, lemmatizer, odds)]
        for name, cases in tests.items()
        for odds in arguments.odds
    ]
    print(tabulate(rows, ["", "Odds", *HEADER], floatfmt=".1f"))


if __name__ == "__main__":
    main()
