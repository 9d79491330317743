"""Makes tests/fixtures/marian or tests/fixtures/t5 from the demo grammar.

make_fixtures.py PEERS_PYTHON FOLDER [t5]
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from sentencepiece.sentencepiece_model_pb2 import ModelProto

from data_pipeline.corpora.demo.grammar import Grammar

HERE = Path(__file__).parent
TINY = (
    "--dim-emb 16 --transformer-dim-ffn 32 --transformer-heads 2 --enc-depth 2 --dec-depth 1 "
    "--cpu-threads 1 --mini-batch 32 --learn-rate 0.01 --lr-warmup 30 --after-batches 600 "
    "--workspace 64 --beam-size 4 --normalize 0.6"
)
PRE_NORM = "--transformer-preprocess n --transformer-postprocess da"
MODELS = {
    "post-norm": "vocab.spm --dim-vocabs 120 120 "
    "--sentencepiece-options=--normalization_rule_name=identity",
    "pre-norm": f"vocab.yml {PRE_NORM} --transformer-postprocess-top n "
    "--transformer-ffn-activation relu",
}


def main(python: str, folder: Path) -> None:
    grammar = Grammar(0)
    sentences = [s for _ in range(6000) if len((s := grammar.sentence()).english) < 26]
    with tempfile.TemporaryDirectory() as scratch:
        texts = [Path(scratch, name) for name in ("sources", "targets")]
        for side, path in enumerate(texts):
            path.write_text("".join(f"{sentence[side]}\n" for sentence in sentences), "utf-8")
        sources = "".join(f"{sentence.english}\n" for sentence in sentences[:20]) + "Ωmega, m².\n"
        valid = [Path(scratch, name) for name in ("valid-sources", "valid-targets")]
        for side, path in enumerate(valid):
            path.write_text("".join(f"{sentence[side]}\n" for sentence in sentences[:20]), "utf-8")
        for name, options in MODELS.items():
            own = folder / name
            own.mkdir(parents=True)
            if "vocab.yml" in options:
                words = sorted({word for s in sentences for word in f"{s[0]} {s[1]}".split()})
                table = enumerate(["</s>", "<unk>", "no", "1", *words])
                (own / "vocab.yml").write_text("".join(f"{w}: {n}\n" for n, w in table), "utf-8")
            marian = [python, HERE / "run_marian.py"]
            # Relative paths keep this machine's out of the files that Marian writes.
            command = [*marian, "train", ".", *texts, *options.split(), *TINY.split()]
            log = Path(scratch, f"{name}.log")
            command += ["--valid-sets", *valid, "--valid-metrics", "ce-sum", "--valid-log", log]
            subprocess.run(command, check=True, cwd=own)
            loss = float(re.findall(r"ce-sum : ([\d.]+)", log.read_text())[-1])
            for path in own.glob("model.npz.*"):
                if path.name != "model.npz.decoder.yml":
                    path.unlink()
            output = subprocess.check_output([*marian, "translate", own], input=sources, text=True)
            expected = {
                "pairs": [sentence[:2] for sentence in sentences[:20]],
                "loss": loss,
                "greedy": dict(zip(sources.splitlines(), output.splitlines(), strict=True)),
            }
            (own / "expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
        script = HERE / "run_transformers.py"
        subprocess.run([python, script, folder / "transformers", *texts, "tiny"], check=True)
    for path in folder.rglob("*.spm"):
        forget_training_files(path)


def make_t5(python: str, folder: Path) -> None:
    grammar = Grammar(0)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
        text.writelines(f"{side}\n" for _ in range(2000) for side in grammar.sentence()[:2])
        text.flush()
        subprocess.run([python, HERE / "run_t5.py", "tiny", folder, text.name], check=True)


def forget_training_files(path: Path) -> None:
    model = ModelProto.FromString(path.read_bytes())
    model.trainer_spec.ClearField("input")
    path.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    (make_t5 if sys.argv[3:] == ["t5"] else main)(sys.argv[1], Path(sys.argv[2]).resolve())
