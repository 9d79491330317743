"""Times CTranslate2 on a Marian model."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import sentencepiece


def convert(job: dict[str, Any]) -> dict[str, Any]:
    """In a process of its own, as the converter loads PyTorch."""
    (scratch := Path(job["converted"])).mkdir()
    pieces = sentencepiece.SentencePieceProcessor(model_file=job["vocabulary"])
    listed = scratch / "vocabulary.yml"
    quoted = (json.dumps(pieces.id_to_piece(n), ensure_ascii=False) for n in range(len(pieces)))
    listed.write_text("".join(f"{piece}: {n}\n" for n, piece in enumerate(quoted)), "utf-8")
    # The converter expects exactly one zero after the settings; Marian pads them with more.
    tensors, model = dict(np.load(job["model"])), scratch / "model.npz"
    settings = tensors["special:model.yml"].tobytes().rstrip(b"\0") + b"\0"
    tensors["special:model.yml"] = np.frombuffer(settings, np.int8)
    np.savez(model, **tensors)
    converter = ctranslate2.converters.MarianConverter(str(model), [str(listed)] * 2)
    return {"model": converter.convert(str(scratch / "model"))}


def time_translation(job: dict[str, Any]) -> dict[str, Any]:
    pieces = sentencepiece.SentencePieceProcessor(model_file=job["vocabulary"])
    translator = ctranslate2.Translator(
        job["model"], compute_type=job["dtype"], inter_threads=job["cores"], intra_threads=1
    )

    def translate(sources: list[str]) -> list[str]:
        encoded = pieces.encode(sources, out_type=str)
        results = translator.translate_batch(
            encoded,
            beam_size=job["beam"],
            length_penalty=0.6,
            max_batch_size=job["batch"],
            max_decoding_length=job["length_factor"] * (1 + max(map(len, encoded))),
        )
        return [pieces.decode(result.hypotheses[0]) for result in results]

    translate(job["sources"][: 2 * job["batch"]])
    began = time.perf_counter()
    outputs = translate(job["sources"])
    return {"sentences_a_second": len(outputs) / (time.perf_counter() - began), "outputs": outputs}


if __name__ == "__main__":
    action = convert if sys.argv[1] == "convert" else time_translation
    print(json.dumps(action(json.load(sys.stdin))))
