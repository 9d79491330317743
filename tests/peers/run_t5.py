"""Runs T5 in transformers. This runs in the peers' environment.

run_t5.py tiny FOLDER TEXT      saves a random model of each variant, and its logits
run_t5.py greedy NAME < sources > German translations, with no beam
"""

import io
import json
import sys
from pathlib import Path

import numpy as np
import safetensors.torch
import sentencepiece
import torch
import transformers

SHAPE = {"d_model": 8, "d_ff": 12, "num_heads": 2, "num_layers": 2, "dropout_rate": 0.0}
SHORT_REACH = {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 20}
TASKS = {"translation_en_to_cs": {"prefix": "translate English to Czech: ", "num_beams": 2}}
GATED = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
VARIANTS = {
    "t5": {"d_kv": 4, "task_specific_params": TASKS},
    # Flan-T5 has v1.1's architecture. Its heads need not add up to its width.
    "v1.1": {"d_kv": 3, "num_decoder_layers": 1, "task_specific_params": TASKS}
    | GATED
    | SHORT_REACH,
    "madlad": {"d_kv": 6, "pad_token_id": 1, "eos_token_id": 2} | GATED,
}
SOURCE = "She comes with a new helmet, and the doctor helps the tenants of an old foundry."
TARGET = "Přichází s novou přilbou a doktor pomáhá nájemníkům ve staré slévárně."


def segmenter(text, is_madlad):
    ids = {"unk_id": 2, "pad_id": 0, "eos_id": 1, "bos_id": -1}
    if is_madlad:
        ids = {"unk_id": 0, "bos_id": 1, "eos_id": 2, "byte_fallback": True}
        ids["user_defined_symbols"] = ["<2cs>", "<2de>", "<2yo>"]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*text.splitlines(), *["translate English to Czech:"] * 50]),
        model_writer=model,
        vocab_size=100 + 256 * is_madlad,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=2,
        **ids,
    )
    return model.getvalue()


def save_tiny(folder, name, text):
    folder.mkdir(parents=True)
    (folder / "spiece.model").write_bytes(segmenter(text, name == "madlad"))
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "spiece.model"))
    config = {"model_type": "t5", "vocab_size": len(pieces) + 4, "decoder_start_token_id": 0}
    config |= SHAPE | VARIANTS[name]
    (folder / "config.json").write_text(json.dumps(config, indent=1))

    torch.manual_seed(0)
    network = transformers.T5ForConditionalGeneration(transformers.T5Config(**config))
    # Norms start as ones, which would hide a mix-up among them.
    weights = {k: v + 0.3 * torch.randn_like(v) for k, v in network.state_dict().items()}
    kept = {
        "t5": ["shared"],
        "v1.1": ["shared", "lm_head"],
        "madlad": ["decoder.embed_tokens", "lm_head"],
    }
    for own in ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head"):
        if own not in kept[name]:
            del weights[f"{own}.weight"]
    # The larger MADLAD-400 models come in shards.
    count = 2 if name == "madlad" else 1
    files = [f"model-{n + 1:05}-of-{count:05}.safetensors" for n in range(count)]
    files = files if count > 1 else ["model.safetensors"]
    places = {key: files[index % count] for index, key in enumerate(weights)}
    for file in files:
        own = {key: tensor for key, tensor in weights.items() if places[key] == file}
        safetensors.torch.save_file(own, folder / file, {"format": "pt"})
    if count > 1:
        index = {"metadata": {}, "weight_map": places}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))

    network = transformers.T5ForConditionalGeneration.from_pretrained(folder).eval()
    prefix = "<2cs> " if name == "madlad" else TASKS["translation_en_to_cs"]["prefix"]
    source, target = ([*pieces.encode(own), pieces.eos_id()] for own in (prefix + SOURCE, TARGET))
    with torch.no_grad():
        logits = network(torch.tensor([source]), labels=torch.tensor([target])).logits[0].numpy()
    arrays = {"source 0": source, "target 0": target, "logits 0": logits}
    np.savez_compressed(folder / "expected.npz", pairs=np.array([[SOURCE, TARGET]]), **arrays)


def greedy(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    network = transformers.T5ForConditionalGeneration.from_pretrained(name).eval()
    sources = [f"translate English to German: {line}" for line in sys.stdin.read().splitlines()]
    order, outputs = sorted(range(len(sources)), key=lambda i: len(sources[i])), {}
    for first in range(0, len(order), 25):
        own = order[first : first + 25]
        batch = tokenizer([sources[i] for i in own], padding=True, return_tensors="pt")
        found = network.generate(
            **batch, num_beams=1, max_new_tokens=2 * batch.input_ids.shape[1] + 8
        )
        for index, ids in zip(own, found.tolist(), strict=True):
            kept = [
                id_ for id_ in ids if id_ not in (tokenizer.pad_token_id, tokenizer.eos_token_id)
            ]
            outputs[index] = tokenizer.decode(kept, clean_up_tokenization_spaces=False)
    print(*(outputs[index] for index in range(len(sources))), sep="\n")


if sys.argv[1] == "greedy":
    greedy(sys.argv[2])
else:
    for variant in VARIANTS:
        save_tiny(Path(sys.argv[2], variant), variant, Path(sys.argv[3]).read_text("utf-8"))
