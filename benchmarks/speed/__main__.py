"""`make bench`: times everything, and writes the figures and their ratios as JSON."""

import argparse
import json
import os
import platform
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.speed import pretrained, server
from benchmarks.speed.contenders import Figures, alternate, ours, peer
from benchmarks.speed.shapes import SHAPES
from data_pipeline.support.cores import usable_cores, vector_instructions
from data_pipeline.support.files import write_atomically

ROWS = 128
SECTIONS = (
    *("training_small", "pipeline", "decoding_small", "forced", "modes", "start", "growth"),
    *("training_base", "decoding_base", "long_input", "t5_start", "t5_small", "t5_base"),
    *("server", "server_load"),
)
RATIOS = {
    "train_vs_fastest_peer": ("training_small", "ours", "marian", "sockeye"),
    "train_with_terms_vs_fastest_peer": ("training_small", "ours_with_terms", "marian", "sockeye"),
    "beam_vs_marian": ("decoding_small", "ours", "marian"),
    "beam_vs_ctranslate2": ("decoding_small", "ours_fastest", "ctranslate2", "ctranslate2_int8"),
    "forced_time_vs_plain": ("modes", "none", "forced"),
    "hybrid_time_vs_plain": ("modes", "none", "hybrid"),
    "forced_vs_fairseq": ("forced", "ours", "fairseq"),
}
"""A section, and the contender whose sentences a second are divided by the best of the others'."""


def ratios(figures: Figures) -> dict[str, float]:
    found = {}
    for name, (section, *contenders) in RATIOS.items():
        if contenders[0] in figures.get(section, ()):
            rate, *others = (figures[section][c]["sentences_a_second"] for c in contenders)
            found[name] = rate / max(others)
    return found | pretrained.ratios(figures) | server.ratios(figures)


def on_device(arguments: argparse.Namespace) -> Figures:
    job = {"shape": SHAPES[arguments.shape]._asdict(), "pieces": 32_000, "length": 128, "steps": 10}
    job |= {"dtype": arguments.dtype, "rows": arguments.rows or ROWS}
    if not (arguments.rows or any(map(find_spec, ("jax_plugins", "libtpu")))):
        raise SystemExit("this JAX has no accelerator; use EXTRAS=dev,cuda12, or try --rows=2")
    contenders = {name: ours("device", name, **job) for name in ("matrix_rate", "train", "search")}
    if arguments.peers:
        contenders["torch"] = peer(arguments.peers, "plain_torch", **job)
    figures: Figures = alternate(contenders, arguments.repeats)
    share = figures["train"]["gflops"] / figures["matrix_rate"]["gflops"]
    if arguments.peers:
        rate = "pieces_a_second_on_a_device"
        figures["train_vs_torch"] = figures["train"][rate] / figures["torch"][rate]
    return figures | {"settings": job, "share_of_matrix_rate": share}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="a JSON file, or its folder")
    parser.add_argument("--only", nargs="+", choices=(*SECTIONS, "device"), default=SECTIONS)
    parser.add_argument("--peers", help="the Python that has the peers; for device, just PyTorch")
    parser.add_argument("--fairseq", help="the Python that has fairseq")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--sentences", type=int, help="for t5_small, t5_base and server (default: all)"
    )
    parser.add_argument("--requests", type=int, default=5000, help="for server_load")
    parser.add_argument("--dtype", default="bfloat16", help="for device (default: %(default)s)")
    parser.add_argument("--shape", choices=SHAPES, default="base", help="for device")
    parser.add_argument("--rows", type=int, help=f"on each device, for device (default: {ROWS})")
    arguments = parser.parse_args()
    needs_peers = set(arguments.only) != {"device"}
    if needs_peers and not (arguments.peers and os.environ.get("LCMT_TEST_DATA")):
        parser.error(
            "give --peers, and set LCMT_TEST_DATA to the folder that holds multi30k/ and en-de/"
        )
    return arguments


def measure(name: str, arguments: argparse.Namespace, scratch: Path) -> Figures:
    if name == "device":
        return on_device(arguments)
    if name.startswith("server"):
        examples = server.read_examples(Path(os.environ["LCMT_TEST_DATA"], "en-de"))
        if name == "server_load":
            return server.load(examples, arguments.requests, scratch)
        examples = examples[: arguments.sentences]
        return server.speed(examples, arguments.peers, scratch, arguments.repeats)
    if name.startswith("t5_"):
        test_set = Path(os.environ["LCMT_TEST_DATA"], "en-de", "test.terms.jsonl")
        if name == "t5_start":
            return pretrained.start(test_set, scratch, arguments.repeats)
        hub_name = "google-t5/" + name.replace("_", "-")
        return pretrained.compare(
            hub_name, test_set, arguments.sentences, arguments.peers, scratch, arguments.repeats
        )
    from benchmarks.speed.sections import Sections

    model = Path(given) if (given := os.environ.get("BENCH_MODEL")) else None
    if model and (model / "model").is_dir():
        model /= "model"
    corpus = Path(os.environ["LCMT_TEST_DATA"], "multi30k").resolve()
    sections = Sections(
        corpus, scratch, arguments.peers, arguments.fairseq, model, arguments.repeats
    )
    return getattr(sections, name)()


def main() -> None:
    arguments = parse()
    output = arguments.output / "speed.json" if arguments.output.is_dir() else arguments.output
    figures: Figures = {"machine": {"platform": platform.machine(), "cores": usable_cores()}}
    figures["machine"]["vector_instructions"] = vector_instructions()
    with tempfile.TemporaryDirectory() as scratch:
        # Starting with nothing compiled makes each first pass include its compilation.
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", f"{scratch}/compiled")
        for name in arguments.only:
            print(f"Timing {name}", file=sys.stderr)
            figures[name] = measure(name, arguments, Path(scratch))
            write_atomically(output, json.dumps({"ratios": ratios(figures), **figures}, indent=2))
    print(json.dumps(ratios(figures) or figures, indent=2))


if __name__ == "__main__":
    main()
