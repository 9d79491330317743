"""Models at full size, against real Marian and transformers. `make test-peers` runs these."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from marian_checks import largest_logit_difference

from lcmt_jax import Translator
from lcmt_jax.storage.model_folder import load_model

HERE = Path(__file__).parent
T5_SMALL = "google-t5/t5-small"
BASELINE = (
    "vocab.spm --dim-vocabs 4000 4000 --dim-emb 128 --transformer-dim-ffn 512 "
    "--transformer-heads 4 --enc-depth 3 --dec-depth 3 --transformer-dropout 0.1 "
    "--label-smoothing 0.1 --mini-batch 64 --maxi-batch 100 --learn-rate 0.002 --lr-warmup 400 "
    "--lr-decay-inv-sqrt 800 --optimizer-params 0.9 0.98 1e-09 --exponential-smoothing 0.01 "
    "--after-epochs 4 --beam-size 6 --normalize 0.6 --cpu-threads 2 --workspace 512"
)


def peer(script, *arguments, **options):
    command = [os.environ["LCMT_PEERS_PYTHON"], HERE / script, *arguments]
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture
def imported(lcmt, tmp_path):
    def imported(source):
        output, languages = (
            tmp_path / f"{source.name}-imported",
            ("--source-lang=en", "--target-lang=cs"),
        )
        status, _, err = lcmt("import-marian", source, "--output", output, *languages)
        return err if status else load_model(output)

    return imported


@pytest.fixture(scope="module")
def training_text(real_data):
    return [real_data / "multi30k" / f"train.{language}" for language in ("en", "cs")]


def test_greedy_output_is_marians(imported, training_text, real_data, tmp_path):
    """Training takes ten minutes; LCMT_MARIAN_BASELINE names a folder to keep it in."""
    folder = Path(os.environ.get("LCMT_MARIAN_BASELINE") or tmp_path / "baseline")
    if not (folder / "model.npz").is_file():
        peer("run_marian.py", "train", folder, *training_text, *BASELINE.split())
    sources = (real_data / "multi30k" / "valid.en").read_text("utf-8").split("\n")[:1000]
    theirs = peer("run_marian.py", "translate", folder, input="\n".join(sources)).split("\n")[:-1]
    ours = Translator(imported(folder)).translate(sources, mode="none", beam=1, verbatim=True)
    same = sum(result.text == text for result, text in zip(ours, theirs, strict=True))
    print(f"{same} of {len(sources)} are the same")
    assert same >= 980


@pytest.fixture(scope="module")
def random_model(training_text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("transformers") / "model"
    peer("run_transformers.py", folder, *training_text, "full")
    return folder


def test_logits_are_those_of_transformers(imported, random_model):
    difference = largest_logit_difference(imported(random_model), random_model / "expected.npz")
    print(f"The largest difference is {difference:.1e}")
    assert difference < 1e-4


def test_greedy_output_of_t5_small_is_that_of_transformers(real_data):
    lines = (real_data / "en-de" / "test.terms.jsonl").read_text("utf-8").splitlines()
    sources = [" ".join(json.loads(line)["source"].split()) for line in lines]
    theirs = peer("run_t5.py", "greedy", T5_SMALL, input="\n".join(sources)).split("\n")[:-1]
    translator = Translator.load(T5_SMALL, target_lang="de")
    ours = translator.translate(sources, mode="none", beam=1, verbatim=True)
    vocabulary = translator.model.vocabulary
    same = [
        result.text == " ".join(text.split())
        for result, text in zip(ours, theirs, strict=True)
        if "<unk>" not in text and all(map(vocabulary.can_read, result.source))
    ]
    print(f"{sum(same)} of the {len(same)} that need no missing character are the same")
    assert sum(same) >= 0.98 * len(same) > 400


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pytorch_file_gives_its_weights_and_runs_nothing(imported, random_model, tmp_path):
    import torch

    folders = [
        shutil.copytree(
            random_model, tmp_path / name, ignore=shutil.ignore_patterns("*.safetensors")
        )
        for name in ("weights", "code")
    ]
    shutil.copy(random_model.with_suffix(".bin"), folders[0] / "pytorch_model.bin")
    assert largest_logit_difference(imported(folders[0]), random_model / "expected.npz") < 1e-4
    torch.save({"weight": Touches(tmp_path / "ran")}, folders[1] / "pytorch_model.bin")
    assert "holds more than weights" in imported(folders[1])
    assert not (tmp_path / "ran").exists()
