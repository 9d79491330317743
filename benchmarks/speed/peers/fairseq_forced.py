"""Times fairseq's constrained beam search on the weights of a post-norm Marian model."""

import argparse
import json
import sys
import time
from typing import Any

import numpy as np
import sentencepiece
import torch
import yaml
from fairseq import search, sequence_generator, token_generation_constraints
from fairseq.data import Dictionary, data_utils
from fairseq.models.transformer import TransformerModel

SHIFT = 2
"""fairseq has a start and a padding symbol before Marian's end and unknown symbols."""


def load(path: str) -> tuple[Any, Any]:
    tensors = dict(np.load(path))
    settings = yaml.safe_load(tensors.pop("special:model.yml").tobytes().rstrip(b"\0"))
    dictionary = Dictionary()
    for piece in range(2, len(tensors["Wemb"])):
        dictionary.add_symbol(str(piece))
    shape = {
        "embed_dim": settings["dim-emb"],
        "ffn_embed_dim": settings["transformer-dim-ffn"],
        "attention_heads": settings["transformer-heads"],
        "layers": settings["enc-depth"],
    }
    options = argparse.Namespace(
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in shape.items()},
        share_all_embeddings=True,
    )
    task = argparse.Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    model = TransformerModel.build_model(options, task)
    if settings["transformer-ffn-activation"] == "swish":  # Its own option for that is broken.
        for layer in (*model.encoder.layers, *model.decoder.layers):
            layer.activation_fn = torch.nn.functional.silu
    with torch.no_grad():
        fill(model, {name: torch.tensor(tensor) for name, tensor in tensors.items()})
    return model.eval(), dictionary


def fill(model: Any, tensors: dict[str, Any]) -> None:
    def put(module: Any, weight: str, bias: str) -> None:
        module.weight.copy_(tensors[weight].T.squeeze())
        module.bias.copy_(tensors[bias][0])

    def shifted(rows: Any, filler: float) -> Any:
        return torch.cat([torch.full((SHIFT, *rows.shape[1:]), filler), rows])

    model.encoder.embed_tokens.weight.copy_(shifted(tensors["Wemb"], 0.0))
    bias = shifted(tensors["decoder_ff_logit_out_b"][0], -1e4)
    model.decoder.output_projection.bias = torch.nn.Parameter(bias)
    for side in ("encoder", "decoder"):
        positions = getattr(model, side).embed_positions
        positions.weights = shifted(positions.get_embedding(1024, positions.embedding_dim), 0.0)
        for number, layer in enumerate(getattr(model, side).layers, 1):
            attentions = {"self": "self_attn", "context": "encoder_attn"}
            for theirs, ours in list(attentions.items())[: 1 + (side == "decoder")]:
                name, attention = f"{side}_l{number}_{theirs}", getattr(layer, ours)
                for part in ("q", "k", "v", "out"):
                    projection = getattr(attention, f"{part}_proj")
                    put(projection, f"{name}_W{part[0]}", f"{name}_b{part[0]}")
                norm = getattr(layer, f"{ours}_layer_norm")
                put(norm, f"{name}_Wo_ln_scale", f"{name}_Wo_ln_bias")
            name = f"{side}_l{number}_ffn"
            put(layer.fc1, f"{name}_W1", f"{name}_b1")
            put(layer.fc2, f"{name}_W2", f"{name}_b2")
            put(layer.final_layer_norm, f"{name}_ffn_ln_scale", f"{name}_ffn_ln_bias")


def time_translation(job: dict[str, Any]) -> dict[str, Any]:
    torch.set_num_threads(job["cores"])
    pieces = sentencepiece.SentencePieceProcessor(model_file=job["vocabulary"])
    model, dictionary = load(job["model"])
    generator = sequence_generator.SequenceGenerator(
        [model],
        dictionary,
        beam_size=job["beam"],
        max_len_a=job["length_factor"],
        max_len_b=30,
        len_penalty=0.6,
        search_strategy=search.LexicallyConstrainedBeamSearch(dictionary, "unordered"),
    )

    def ids(text: str, *more: int) -> Any:
        return torch.tensor([*pieces.encode(text), *more]) + SHIFT

    def translate(indices: list[int]) -> list[str]:
        sources = [ids(job["sources"][index], pieces.eos_id()) for index in indices]
        padded = data_utils.collate_tokens(sources, dictionary.pad(), left_pad=False)
        inputs = {"src_tokens": padded, "src_lengths": torch.tensor(list(map(len, sources)))}
        terms = [list(map(ids, job["terms"][index])) for index in indices]
        found = generator.generate(
            [model],
            {"net_input": inputs},
            constraints=token_generation_constraints.pack_constraints(terms),
            bos_token=dictionary.bos(),
        )
        return [pieces.decode((best["tokens"][:-1] - SHIFT).tolist()) for best, *_ in found]

    translate([0, 1])
    began, outputs = time.perf_counter(), dict[int, str]()
    order = sorted(range(len(job["sources"])), key=lambda index: len(job["sources"][index]))
    for start in range(0, len(order), job["batch"]):
        indices = order[start : start + job["batch"]]
        outputs.update(zip(indices, translate(indices), strict=True))
    rate = len(order) / (time.perf_counter() - began)
    return {"sentences_a_second": rate, "outputs": [outputs[index] for index in sorted(outputs)]}


if __name__ == "__main__":
    print(json.dumps(time_translation(json.load(sys.stdin))))
