"""Times `lcmt serve` with t5-small over HTTP, and watches its memory under mixed requests."""

import collections
import contextlib
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.speed.contenders import Figures, medians, peer
from benchmarks.speed.server_requests import Client, Example, mixed_request
from data_pipeline.support.cores import usable_cores
from data_pipeline.support.files import read_lines
from lcmt_jax.storage.importers import hub

MODEL = "google-t5/t5-small"
WORDS, CLIENTS, SENTENCES_A_REQUEST = 20, 8, 20
_LCMT, _FLAGS = (sys.executable, "-m", "lcmt_jax"), ("--model", MODEL, "--target-lang=de")


def read_examples(folder: Path) -> list[Example]:
    """Without repeats, which the command line translates only once."""
    files = (folder / f"{split}.terms.jsonl" for split in ("test", "valid"))
    rows = (json.loads(line) for path in files for line in read_lines(path))
    return list({row["source"]: row for row in rows}.values())


def speed(examples: Sequence[Example], peers: str, scratch: Path, repeats: int) -> Figures:
    sources = [example["source"] for example in examples]
    singles = [source for source in sources if len(source.split()) == WORDS]
    hub.download_config(MODEL)
    job: Figures = {"folder": str(hub.download_weights(MODEL)), "dtype": "int8", "beam": 4}
    job |= {"converted": str(scratch / "server-ct2"), "sources": singles}
    peer(peers, "t5_peers", "convert", **job).run()
    _command_line(sources)  # It compiles.
    chunks = [
        sources[at : at + SENTENCES_A_REQUEST] for at in range(0, len(sources), SENTENCES_A_REQUEST)
    ]
    with _serving(scratch) as (client, process), ThreadPoolExecutor(CLIENTS) as pool:

        def measure() -> dict[str, float]:
            alone = [_seconds(client.translate, [source]) for source in singles]
            theirs = (
                peer(peers, "t5_peers", "ctranslate_singly", **job, threads=threads).run()
                for threads in {1, usable_cores()}
            )
            before = sum(process.cpu_times()[:2])
            together = _seconds(lambda: list(pool.map(client.translate, chunks)))
            cpu = sum(process.cpu_times()[:2]) - before
            (whole, whole_cpu), (start, start_cpu) = map(_command_line, (sources, ["Go."]))
            return {
                "sentence_seconds": statistics.median(alone),
                "ctranslate2_sentence_seconds": min(run["seconds"] for run in theirs),
                "sentences_a_second": len(sources) / together,
                "command_sentences_a_second": len(sources) / (whole - start),
                "command_with_start_sentences_a_second": len(sources) / whole,
                "cpu_seconds": cpu,
                "command_cpu_seconds": whole_cpu - start_cpu,
            }

        figures = medians([measure() for _ in range(repeats)])
    return figures | {"sentences": len(sources), "single_sentences": len(singles)}


def load(examples: Sequence[Example], count: int, scratch: Path) -> Figures:
    """Sends `count` mixed requests, and takes the median resident memory in each tenth of them."""
    statuses, megabytes, began = collections.Counter[str](), [], time.perf_counter()
    with _serving(scratch) as (client, process), ThreadPoolExecutor(CLIENTS) as pool:

        def send(number: int) -> tuple[str, float]:
            return mixed_request(client, examples, number), process.memory_info().rss / 2**20

        for start, end in itertools.pairwise(count * tenth // 10 for tenth in range(11)):
            outcomes, sizes = zip(*pool.map(send, range(start, end)), strict=True)
            statuses.update(outcomes)
            megabytes.append(round(statistics.median(sizes), 1))
            print(f"{end} requests, {megabytes[-1]} MB", file=sys.stderr)
    return {
        "statuses": dict(sorted(statuses.items())),
        "server_errors": sum(n for name, n in statuses.items() if name.split()[-1] >= "500"),
        "megabytes_in_each_tenth": megabytes,
        "seconds": time.perf_counter() - began,
    }


def ratios(figures: Figures) -> dict[str, float]:
    found = {}
    if own := figures.get("server"):
        latency = own["sentence_seconds"] / own["ctranslate2_sentence_seconds"]
        found["server_latency_vs_ctranslate2"] = latency
        found["server_vs_command"] = own["sentences_a_second"] / own["command_sentences_a_second"]
    if own := figures.get("server_load"):
        _, second, *_, last = own["megabytes_in_each_tenth"]
        found["server_memory_last_tenth_vs_second"] = last / second
        found["server_errors"] = own["server_errors"]
    return found


@contextlib.contextmanager
def _serving(scratch: Path) -> Iterator[tuple[Client, psutil.Process]]:
    command = [*_LCMT, "serve", *_FLAGS, "--port=0", f"--data={scratch}/server"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (process.stdout and (url := process.stdout.readline().strip())):
                raise SystemExit("the server did not start")
            yield Client(url), psutil.Process(process.pid)
        finally:
            process.terminate()


def _command_line(sources: Sequence[str]) -> tuple[float, float]:
    """The seconds that `lcmt translate` takes, on the clock and on the cores."""
    began, before = time.perf_counter(), sum(psutil.Process().cpu_times()[2:4])
    command, text = [*_LCMT, "translate", *_FLAGS], "\n".join(sources)
    subprocess.run(command, input=text, text=True, check=True, capture_output=True)
    return time.perf_counter() - began, sum(psutil.Process().cpu_times()[2:4]) - before


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began
