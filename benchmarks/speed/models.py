"""The models that decoding is timed on. Each is made once, and kept in the cache folder."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.speed.contenders import peer
from benchmarks.speed.shapes import PIECES, SHAPES
from data_pipeline.support.cache import cache_folder, cached, digest
from data_pipeline.support.files import sha256

LCMT = str(Path(sys.executable).with_name("lcmt"))


def _train_marian(folder: Path, python: str, corpus: Path, shape: str, steps: int) -> None:
    job = {
        "shape": SHAPES[shape]._asdict(),
        "text": [str(corpus / "train.en"), str(corpus / "train.cs")],
        "model": str(folder / "model.npz"),
        "vocabulary": str(folder / "vocab.spm"),
    }
    peer(python, "marian", "train", **job, pieces=PIECES, batch=64, warm_up=1, steps=steps).run()
    # This file holds the vocabulary's path, which changes when the cache renames the folder.
    (folder / "model.npz.decoder.yml").unlink(missing_ok=True)


def trained_marian(python: str, corpus: Path) -> Path:
    """A small Marian model trained for four passes, enough for outputs of a realistic length."""
    return cached(
        f"benchmarks/marian-{digest((sha256(corpus / 'train.en'), SHAPES))}",
        lambda folder: _train_marian(folder, python, corpus, "small", 1800),
    )


def endless_marian(python: str, corpus: Path, vocabulary: Path) -> Path:
    """Transformer-base, all but untrained. It never ends a sentence, so all write to the limit."""

    def build(folder: Path) -> None:
        shutil.copy(vocabulary, folder / "vocab.spm")
        _train_marian(folder, python, corpus, "base", 1)
        (folder / "model.npz.optimizer.npz").unlink(missing_ok=True)
        tensors = dict(np.load(folder / "model.npz"))
        tensors["decoder_ff_logit_out_b"][0, 0] = -1e4
        np.savez(folder / "model.npz", **tensors)

    return cached(f"benchmarks/marian-base-{digest((sha256(vocabulary), SHAPES))}", build)


def imported(marian: Path, output: Path) -> Path:
    languages = ("--source-lang=en", "--target-lang=cs")
    command = [LCMT, "import-marian", str(marian), "--output", str(output), *languages]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return output


def trained_small(corpus: Path) -> Path:
    workdir = cache_folder() / "benchmarks" / "lemma_suffix-small"
    settings = ("--config=lemma_suffix:small", f"--config.data.corpus={corpus}")
    command = [LCMT, "train", *settings, f"--workdir={workdir}"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return workdir / "model"
