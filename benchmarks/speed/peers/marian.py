"""Times Marian. Like its neighbours, it reads a job as JSON and prints its figures as JSON."""

import itertools
import json
import re
import shlex
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pymarian

Job = dict[str, Any]


def train(job: Job) -> dict[str, float]:
    """Marian logs the sentences and the seconds of every update."""
    shape, vocabulary = job["shape"], job["vocabulary"]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        options = [
            *("--type", "transformer", "--tied-embeddings-all", "--sync-sgd"),
            *("--seed", job["seed"]),
            *("--model", job.get("model", f"{scratch}/model.npz"), "--overwrite", "--no-reload"),
            *("--train-sets", *job["text"], "--vocabs", vocabulary, vocabulary),
            *("--dim-vocabs", job["pieces"], job["pieces"], "--dim-emb", shape["width"]),
            *("--transformer-dim-ffn", shape["feed_forward"], "--transformer-heads"),
            *(shape["heads"], "--enc-depth", shape["layers"], "--dec-depth", shape["layers"]),
            *("--transformer-ffn-activation", "relu", "--transformer-dropout", 0.1),
            *("--beam-size", 6, "--normalize", 0.6),
            *("--label-smoothing", 0.1, "--exponential-smoothing", 0.01, "--clip-norm", 1),
            *("--learn-rate", 0.002, "--lr-warmup", 400, "--lr-decay-inv-sqrt", 800),
            *("--optimizer-params", 0.9, 0.98, 1e-9, "--max-length", 63),
            *("--mini-batch", job["batch"], "--maxi-batch", 100, "--cpu-threads", job["cores"]),
            *("--after", f"{job['warm_up'] + job['steps']}u", "--disp-freq", 1),
            *("--workspace", 4 * shape["width"], "--quiet", "--log", log),
        ]
        pymarian.Trainer(shlex.join(map(str, options))).train()
        updates = re.findall(r"Sen\. ([\d,]+) .*? Time ([\d.]+)s", log.read_text())
    seen = [int(count.replace(",", "")) for count, _ in updates]
    # The count starts again with each pass.
    counts = itertools.pairwise([0, *seen])
    sizes = [now - before if now > before else now for before, now in counts]
    seconds = sum(float(duration) for _, duration in updates[job["warm_up"] :])
    return {"sentences_a_second": sum(sizes[job["warm_up"] :]) / seconds}


def translate(job: Job) -> dict[str, Any]:
    sources, vocabulary = job["sources"], job["vocabulary"]
    options = [
        *("--models", job["model"], "--vocabs", vocabulary, vocabulary),
        *("--beam-size", job["beam"], "--normalize", 0.6, "--cpu-threads", job["cores"]),
        *("--max-length-factor", job["length_factor"], "--mini-batch", job["batch"]),
        *("--maxi-batch", 1000, "--maxi-batch-sort", "src", "--quiet", "--quiet-translation"),
    ]
    translator = pymarian.Translator(shlex.join(map(str, options)))
    translator.translate(sources[: 2 * job["batch"]])
    began = time.perf_counter()
    outputs = translator.translate(sources)
    return {"sentences_a_second": len(sources) / (time.perf_counter() - began), "outputs": outputs}


if __name__ == "__main__":
    print(json.dumps({"train": train, "translate": translate}[sys.argv[1]](json.load(sys.stdin))))
