"""How fast a large English-Czech glossary loads and matches, and whether translating streams.

python benchmarks/glossary.py GLOSSARY SENTENCES DEMO_MODEL
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from data_pipeline.corpora.demo.grammar import Grammar
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.support.files import read_lines
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request

LINES = 1024
"""One window of `lcmt translate`."""


def measure_glossary(path: Path, sentences: list[str]) -> dict[str, float]:
    source, target = Simplemma("en"), Simplemma("cs")
    began = time.process_time()
    glossary = Glossary.load(path, "en", "cs")
    matcher = Matcher(glossary, source, target, Phrases(Inflector(target, {})))
    loaded = time.process_time()
    terms = sum(len(matcher.apply(Request(sentence)).terms) for sentence in sentences)
    return {
        "pairs": sum(len(entry.targets) for entry in glossary.entries),
        "seconds_to_load_and_index": loaded - began,
        "sentences_matched_a_second": len(sentences) / (time.process_time() - loaded),
        "terms_a_sentence": terms / len(sentences),
    }


def peak_megabytes(model: Path, lines: int) -> float:
    """The peak memory of `lcmt translate` on generated sentences that each have a term."""
    grammar = Grammar(0)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".tsv") as text:
        for sentence in (grammar.sentence() for _ in range(lines)):
            text.write(f"{sentence.english}\t{sentence.nouns[0].noun.lemma}\n")
        text.flush()
        command = [Path(sys.executable).with_name("lcmt"), "translate", "--model", model, text.name]
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"lcmt translate failed with status {status}")
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("glossary", "sentences", "demo_model"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    # The first run fills the compilation cache, so that the other two start alike.
    _, once, tenfold = (peak_megabytes(arguments.demo_model, LINES * n) for n in (10, 1, 10))
    figures = measure_glossary(arguments.glossary, list(read_lines(arguments.sentences)))
    figures |= {"peak_megabytes": once, "peak_megabytes_for_ten_times_the_input": tenfold}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
