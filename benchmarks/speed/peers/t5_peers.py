"""Times CTranslate2 or transformers on a published T5."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece

Job = dict[str, Any]
PREFIX = "translate English to German: "
LONGEST = 200


def convert(job: Job) -> Job:
    """In a process of its own, as the converter loads PyTorch."""
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(job["folder"]).convert(job["converted"], quantization=job["dtype"])
    return {}


def _timed(job: Job, translate: Callable[[list[list[str]]], list[list[Any]]]) -> Job:
    """`translate` goes from the pieces of each source to those, or the ids, of its translation."""
    pieces = _pieces(job)

    def text_to_text(sources: list[str]) -> list[str]:
        encoded = pieces.encode([PREFIX + source for source in sources], out_type=str)
        return [pieces.decode(found) for found in translate([[*row, "</s>"] for row in encoded])]

    text_to_text(job["sources"][:4])
    began = time.perf_counter()
    outputs = text_to_text(job["sources"])
    return {"sentences_a_second": len(outputs) / (time.perf_counter() - began), "outputs": outputs}


def _pieces(job: Job) -> sentencepiece.SentencePieceProcessor:
    return sentencepiece.SentencePieceProcessor(model_file=str(Path(job["folder"], "spiece.model")))


def ctranslate(job: Job) -> Job:
    import ctranslate2

    threads = {"inter_threads": job["cores"] // job["threads"], "intra_threads": job["threads"]}
    translator = ctranslate2.Translator(job["converted"], compute_type=job["dtype"], **threads)
    options = {"beam_size": job["beam"], "max_batch_size": job["batch"]}

    def translate(sources: list[list[str]]) -> list[list[Any]]:
        results = translator.translate_batch(sources, max_decoding_length=LONGEST, **options)
        return [result.hypotheses[0] for result in results]

    return _timed(job, translate)


def ctranslate_singly(job: Job) -> Job:
    """The median time for a sentence that comes alone, from text to text."""
    import ctranslate2

    pieces, seconds = _pieces(job), []
    translator = ctranslate2.Translator(
        job["converted"], compute_type=job["dtype"], intra_threads=job["threads"]
    )
    for source in job["sources"][:1] + job["sources"]:
        began, row = time.perf_counter(), [*pieces.encode(PREFIX + source, out_type=str), "</s>"]
        [result] = translator.translate_batch(
            [row], beam_size=job["beam"], max_decoding_length=LONGEST
        )
        pieces.decode(result.hypotheses[0])
        seconds.append(time.perf_counter() - began)
    return {"seconds": statistics.median(seconds[1:])}


def transformers(job: Job) -> Job:
    import torch
    from transformers import T5ForConditionalGeneration

    torch.set_num_threads(job["cores"])
    model, pieces = T5ForConditionalGeneration.from_pretrained(job["folder"]), _pieces(job)

    def translate(sources: list[list[str]]) -> list[list[Any]]:
        order = sorted(range(len(sources)), key=lambda index: len(sources[index]))
        outputs: dict[int, list[int]] = {}
        for first in range(0, len(order), job["batch"]):
            chunk = order[first : first + job["batch"]]
            rows = [torch.tensor(pieces.piece_to_id(sources[index])) for index in chunk]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
            found = model.generate(
                ids, attention_mask=ids != 0, num_beams=job["beam"], max_new_tokens=LONGEST
            )
            outputs.update(zip(chunk, found.tolist(), strict=True))
        return [[id_ for id_ in outputs[i] if id_ < len(pieces)] for i in range(len(sources))]

    return _timed(job, translate)


if __name__ == "__main__":
    actions = (convert, ctranslate, ctranslate_singly, transformers)
    action = {a.__name__: a for a in actions}[sys.argv[1]]
    print(json.dumps(action(json.load(sys.stdin))))
