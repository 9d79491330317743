"""How fast a large glossary loads and matches, and whether translating streams.

python benchmarks/glossary.py GLOSSARY SENTENCES MODEL
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from data_pipeline.files import read_lines
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request
from lcmt_jax.storage.model_folder import load_model


def measure_glossary(path: Path, sentences: list[str], model_folder: Path) -> dict[str, float]:
    model = load_model(model_folder)
    source, target = model.source_lemmatizer, model.target_lemmatizer
    began = time.perf_counter()
    glossary = Glossary.load(path, source.language, target.language)
    matcher = Matcher(glossary, source, target, Phrases(Inflector(target, model.forms)))
    loaded = time.perf_counter()
    terms = sum(len(matcher.apply(Request(sentence)).terms) for sentence in sentences)
    return {
        "pairs": sum(len(entry.targets) for entry in glossary.entries),
        "seconds_to_load_and_index": loaded - began,
        "sentences_matched_a_second": len(sentences) / (time.perf_counter() - loaded),
        "terms_a_sentence": terms / len(sentences),
    }


def peak_megabytes(lines: list[str], times: int, flags: list[str]) -> float:
    """Of `lcmt translate` in a process of its own, on `lines` repeated."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
        text.writelines(f"{line}\n" for line in lines * times)
        text.flush()
        command = [str(Path(sys.executable).with_name("lcmt")), "translate", text.name, *flags]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"lcmt translate failed with status {status}")
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("glossary", "sentences", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--lines", type=int, default=1024, help="lines of the shorter translation")
    parser.add_argument("--translate-with", type=Path, help="a glossary for the translations")
    arguments = parser.parse_args()
    sentences = list(read_lines(arguments.sentences))
    figures = measure_glossary(arguments.glossary, sentences, arguments.model)

    lines = list(itertools.islice(sentences, arguments.lines))
    flags = [
        f"--model={arguments.model}",
        f"--glossary={arguments.translate_with or arguments.glossary}",
    ]
    # The first run fills the compilation cache, so that the other two start alike.
    _, once, tenfold = (peak_megabytes(lines, times, flags) for times in (1, 1, 10))
    figures |= {"peak_megabytes": once, "peak_megabytes_for_ten_times_the_input": tenfold}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
