"""Trains and runs real Marian. This runs in the peers' environment.

run_marian.py train FOLDER SOURCES TARGETS VOCABULARY [MARIAN'S OPTIONS ...]
run_marian.py translate FOLDER < sources > greedy translations
"""

import shlex
import sys
from pathlib import Path

import pymarian
import yaml

action, folder, *rest = sys.argv[1:]
model = Path(folder, "model.npz")
if action == "train":
    sources, targets, vocabulary, *options = rest
    model.parent.mkdir(parents=True, exist_ok=True)
    shared = str(model.with_name(vocabulary))
    common = "--type transformer --tied-embeddings-all --sync-sgd --seed 1 --quiet --overwrite"
    files = ["--model", str(model), "--train-sets", sources, targets, "--vocabs", shared, shared]
    pymarian.Trainer(f"{common} {shlex.join(files + options)}").train()
else:
    recorded = yaml.safe_load(Path(f"{model}.decoder.yml").read_text())["vocabs"]
    files = [
        "--models",
        str(model),
        "--vocabs",
        *(str(model.with_name(Path(v).name)) for v in recorded),
    ]
    # Alone in its batch, a sentence's length limit is its own.
    options = (
        "--beam-size 1 --mini-batch 1 --maxi-batch 1 --cpu-threads 1 --quiet --quiet-translation"
    )
    translator = pymarian.Translator(f"{options} {shlex.join(files)}")
    for line in sys.stdin:
        print(translator.translate(line.strip()).strip())
