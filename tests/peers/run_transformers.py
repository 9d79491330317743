"""Saves a random MarianMTModel with OPUS-MT's settings, and its logits for some sentence pairs.

run_transformers.py FOLDER SOURCES TARGETS tiny|full

This runs in the peers' environment. As in OPUS-MT, each language has its own segmenter, the end is
id 0, and the padding is last and starts the decoder.
"""

import json
import sys
from pathlib import Path

import numpy as np
import sentencepiece
import torch
import transformers

folder, sources, targets = map(Path, sys.argv[1:4])
is_full = sys.argv[4] == "full"
folder.mkdir(parents=True, exist_ok=True)
pieces = set()
for side, text in (("source", sources), ("target", targets)):
    with (folder / f"{side}.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            input=text,
            model_writer=file,
            vocab_size=4000 if is_full else 100,
            normalization_rule_name="nmt_nfkc" if is_full else "identity",
            minloglevel=2,
        )
    model = sentencepiece.SentencePieceProcessor(str(folder / f"{side}.spm"))
    pieces |= {model.id_to_piece(id_) for id_ in range(3, model.get_piece_size())}
table = ["</s>", "<unk>", ">>slk<<", *sorted(pieces), ">>ces<<", "<pad>"]
(folder / "vocab.json").write_text(json.dumps({piece: id_ for id_, piece in enumerate(table)}))

layers, heads, width = (6, 8, 512) if is_full else (1, 2, 8)
shape = {"layers": layers, "attention_heads": heads, "ffn_dim": 4 * width}
torch.manual_seed(0)
network = transformers.MarianMTModel(
    transformers.MarianConfig(
        vocab_size=len(table),
        d_model=width,
        **{
            f"{side}_{name}": size
            for side in ("encoder", "decoder")
            for name, size in shape.items()
        },
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        pad_token_id=len(table) - 1,
        decoder_start_token_id=len(table) - 1,
        eos_token_id=0,
    )
).eval()
with torch.no_grad():
    # Biases and norms start as zeros and ones, which would hide a mix-up among them.
    for name, tensor in [*network.named_parameters(), ("bias", network.final_logits_bias)]:
        if "embed_positions" not in name and (tensor.ndim == 1 or name == "bias" or not is_full):
            tensor += torch.randn_like(tensor) * (0.05 if is_full else 0.3)
network.save_pretrained(folder)
if is_full:
    torch.save(network.state_dict(), folder.with_suffix(".bin"))

tokenizer = transformers.MarianTokenizer(
    *(str(folder / n) for n in ("source.spm", "target.spm", "vocab.json"))
)
pairs = list(
    zip(*(path.read_text("utf-8").split("\n")[:3] for path in (sources, targets)), strict=True)
)
arrays = {}
for index, (source, target) in enumerate(pairs):
    batch = tokenizer([f">>ces<< {source}"], text_target=[target], return_tensors="pt")
    with torch.no_grad():
        arrays[f"logits {index}"] = network(**batch).logits[0].numpy()
    arrays[f"source {index}"], arrays[f"target {index}"] = batch["input_ids"][0], batch["labels"][0]
np.savez(folder / "expected.npz", pairs=np.array(pairs), **arrays)
