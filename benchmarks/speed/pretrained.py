"""The sections that time a published T5 against its peers, on English-German documentation."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import sacrebleu

from benchmarks.speed.contenders import Contender, Figures, alternate, ours, peer
from benchmarks.speed.models import LCMT
from data_pipeline.support.files import read_lines
from lcmt_jax.storage.importers import hub

PEER_SETTINGS = ((16, 1), (32, 1), (64, 1), (32, 2))
"""The batch sizes, and the threads for each batch, of which CTranslate2 gets the fastest."""


def compare(
    name: str, test_set: Path, count: int | None, peers: str, scratch: Path, repeats: int
) -> Figures:
    examples = list(map(json.loads, read_lines(test_set)))[:count]
    job: Figures = {"sources": [example["source"] for example in examples], "beam": 4}
    hub.download_config(name)
    theirs = job | {"folder": str(hub.download_weights(name))}
    stored = scratch / name.replace("/", "-")
    command = [LCMT, "import", name, "--target-lang=de", "--dtype=int8", f"--output={stored}"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    terms = [example["terms"] for example in examples]
    contenders = {
        "ours": ours("t5", "translate", **job, model=str(stored), dtype="int8", mode="none"),
        "ours_float32": ours("t5", "translate", **job, model=name, dtype="float32", mode="none"),
        "ours_hybrid": ours(
            "t5", "translate", **job, model=str(stored), dtype="int8", mode="hybrid", terms=terms
        ),
        "transformers": peer(peers, "t5_peers", "transformers", **theirs, batch=16),
    }
    best = None
    for dtype in ("int8", "float32"):
        converted = theirs | {"dtype": dtype, "converted": f"{stored}-ct2-{dtype}"}
        peer(peers, "t5_peers", "convert", **converted).run()
        best = best or _fastest(peers, converted)
        contenders[f"ctranslate2_{dtype}"] = _ctranslate(peers, converted, best)
    figures: Figures = alternate(contenders, repeats)
    references = [[example["reference"] for example in examples]]
    for result in figures.values():
        outputs = result.pop("outputs")
        result["chrf"] = sacrebleu.corpus_chrf(outputs, references, word_order=2).score
    return figures | {"sentences": len(examples), "ctranslate2_batch_and_threads": best}


def start(test_set: Path, scratch: Path, repeats: int) -> Figures:
    """Ten sentences through the command line. The model is downloaded, but nothing is cached."""
    name = "google-t5/t5-small"
    hub.download_config(name)
    hub.download_weights(name)
    lines = (json.loads(line)["source"] + "\n" for line in read_lines(test_set))
    text = "".join(itertools.islice(lines, 10)).encode()
    cache = {"LCMT_CACHE": f"{scratch}/start", "JAX_COMPILATION_CACHE_DIR": f"{scratch}/start/jax"}

    def seconds() -> float:
        began, command = (
            time.perf_counter(),
            [LCMT, "translate", "--model", name, "--target-lang=de"],
        )
        subprocess.run(command, input=text, check=True, stdout=sys.stderr, env=os.environ | cache)
        return time.perf_counter() - began

    first, *later = (seconds() for _ in range(2 + repeats))
    return {"first_seconds": first, "seconds": statistics.median(later), "runs": later}


def _ctranslate(peers: str, job: Figures, setting: tuple[int, int]) -> Contender:
    return peer(peers, "t5_peers", "ctranslate", **job, batch=setting[0], threads=setting[1])


def _fastest(peers: str, job: Figures) -> tuple[int, int]:
    return max(PEER_SETTINGS, key=lambda s: _ctranslate(peers, job, s).run()["sentences_a_second"])


def ratios(figures: Figures) -> dict[str, float]:
    """Each figure is that of the worse of the models that were timed."""
    models = [figures[name] for name in ("t5_small", "t5_base") if name in figures]

    def of(model: Figures, key: str, one: str, other: str) -> float:
        return model[one][key] / model[other][key]

    if not models:
        return {}
    rate = "sentences_a_second"
    found = {
        "t5_vs_ctranslate2_int8": min(of(m, rate, "ours", "ctranslate2_int8") for m in models),
        "t5_hybrid_time_vs_plain": max(of(m, rate, "ours", "ours_hybrid") for m in models),
        "t5_int8_chrf_loss": max(m["ours_float32"]["chrf"] - m["ours"]["chrf"] for m in models),
    }
    if base := figures.get("t5_base"):
        memory = of(base, "peak_megabytes", "ours", "ctranslate2_int8")
        found["t5_memory_vs_ctranslate2_int8"] = memory
    return found
