"""Times Sockeye's training, on text that is cut into pieces beforehand."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import sentencepiece
import torch
from sockeye import arguments, train, training


def time_training(job: dict[str, Any], scratch: Path) -> None:
    shape = job["shape"]
    pieces = sentencepiece.SentencePieceProcessor(model_file=job["vocabulary"])
    texts = [scratch / "source", scratch / "target"]
    for given, text in zip(job["text"], texts, strict=True):
        lines = pieces.encode(Path(given).read_text("utf-8").split("\n")[:-1], out_type=str)
        text.write_text("".join(f"{' '.join(line)}\n" for line in lines), "utf-8")
        text.with_suffix(".valid").write_text(f"{' '.join(lines[0])}\n", "utf-8")
    options = [
        *("--source", texts[0], "--target", texts[1], "--output", scratch / "model"),
        *("--validation-source", f"{texts[0]}.valid", "--validation-target", f"{texts[1]}.valid"),
        *("--shared-vocab", "--weight-tying-type", "src_trg_softmax", "--max-seq-len", 63),
        *("--num-layers", shape["layers"], "--transformer-model-size", shape["width"]),
        *("--transformer-attention-heads", shape["heads"], "--label-smoothing", 0.1),
        *("--transformer-feed-forward-num-hidden", shape["feed_forward"]),
        *("--transformer-dropout-attention", 0, "--transformer-dropout-act", 0),
        *("--batch-type", "sentence", "--batch-size", job["batch"], "--bucket-width", 2),
        *("--max-updates", 10**6, "--decode-and-evaluate", 0, "--use-cpu", "--quiet"),
        *("--seed", job["seed"]),
    ]
    parser = arguments.ConfigArgumentParser()
    arguments.add_train_cli_args(parser)
    torch.set_num_threads(job["cores"])

    ends, sizes = [], []
    step = training.EarlyStoppingTrainer._step

    def timed_step(trainer: Any, batch: Any) -> Any:
        result = step(trainer, batch)
        ends.append(time.perf_counter())
        sizes.append(batch.samples)
        if len(ends) == job["warm_up"] + job["steps"]:
            seconds = ends[-1] - ends[job["warm_up"] - 1]
            print(json.dumps({"sentences_a_second": sum(sizes[job["warm_up"] :]) / seconds}))
            sys.exit()
        return result

    training.EarlyStoppingTrainer._step = timed_step
    train.train(parser.parse_args(list(map(str, options))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        time_training(json.load(sys.stdin), Path(folder))
