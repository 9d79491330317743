"""Time, memory and disk that preparing a corpus in CzEng's format takes, at two sizes.

python -m benchmarks.preparation CORPUS_FOLDER [--udpipe CZECH_MODEL]

The text is the folder's English-Czech pairs over and over, each with one more word drawn from the
lexicon, so that the vocabulary keeps growing as that of real text does.
"""

import argparse
import contextlib
import gzip
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from data_pipeline.corpora.corpus import Corpus
from data_pipeline.morphology.lemmatizers import Simplemma, UDPipe
from data_pipeline.morphology.words import split_words
from data_pipeline.support.cores import usable_cores

SIZES = (100_000, 1_000_000)
DOCUMENT = 20
UDPIPE_SENTENCES = 3000
AS_IN_THE_PAPER = ("constraints.swap_rate=0", "data.truecase=false")
IMPORT = """
import sys, pathlib
from data_pipeline.corpora import czeng
print(czeng.folders(pathlib.Path(sys.argv[1]), ("en", "cs"), ["train"])["train"])
"""


def write_czeng(corpus: Corpus, size: int, path: Path) -> None:
    words, chooser = [form for form, _ in Simplemma("cs").lexicon()], random.Random(0)
    pairs = itertools.islice(itertools.cycle(corpus.pairs("train")), size)
    with gzip.open(path, "wt", 1, encoding="utf-8") as lines:
        for number, (english, czech) in enumerate(pairs, 1):
            fields = (number, 0.9, 1, 1, f"{czech} {chooser.choice(words)}", f"{english} {number}")
            lines.write("\t".join(map(str, fields)) + "\n" * (1 + (number % DOCUMENT == 0)))


def measured(arguments: list[str], cache: Path) -> tuple[str, dict[str, float]]:
    """Runs Python; returns its output, its time, and the peak memory of it and its workers."""
    began, peak, environment = time.perf_counter(), 0, {**os.environ, "LCMT_CACHE": str(cache)}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as run:
        while run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                parent = psutil.Process(run.pid)
                peak = max(peak, sum(p.memory_info().rss for p in (parent, *parent.children())))
            time.sleep(0.1)
        output = run.communicate()[0]
    if run.returncode:
        raise SystemExit(f"{arguments} failed")
    return output.strip(), {"seconds": time.perf_counter() - began, "peak_megabytes": peak / 2**20}


def measure(corpus: Corpus, size: int, folder: Path) -> dict[str, dict[str, float]]:
    cache, stages = folder / "cache", {}
    write_czeng(corpus, size, folder / "czeng20-train.gz")
    text, stages["through_tfds"] = measured(["-c", IMPORT, str(folder)], cache)
    for split, language in itertools.product(("valid", "test"), ("en", "cs")):
        Path(text, f"{split}.{language}").write_text("Text.\n")
    settings = (f"--config.{setting}" for setting in (f"data.corpus={text}", *AS_IN_THE_PAPER))
    prepare = ["-m", "lcmt_jax", "prepare", "--config=lemma_suffix:small", *settings]
    _, stages["text_and_vocabulary"] = measured([*prepare, "--text-only"], cache)
    _, stages["shards"] = measured(prepare, cache)
    stages["disk_megabytes"] = {
        kind: sum(path.stat().st_size for path in (cache / kind).rglob("*")) / 2**20
        for kind in ("tfds", "corpora", "text", "prepared")
    }
    return stages


def udpipe_words_a_second(corpus: Corpus, model: Path) -> float:
    pairs = itertools.islice(corpus.pairs("train"), UDPIPE_SENTENCES)
    sentences = [[word.text for word in split_words(czech)] for _, czech in pairs]
    udpipe, began = UDPipe("cs", model), time.perf_counter()
    words = sum(len(udpipe.lemmatize(sentence)) for sentence in sentences)
    return words / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--udpipe", type=Path)
    arguments = parser.parse_args()
    corpus = Corpus("given", arguments.corpus, "en", "cs")
    figures: dict[object, object] = {"cores": usable_cores()}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            figures[size] = measure(corpus, size, Path(folder))
    if arguments.udpipe:
        figures["udpipe_words_a_second"] = udpipe_words_a_second(corpus, arguments.udpipe)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
