"""The sections of the speed benchmark: which contenders are timed on which task, on Multi30k."""

import functools
import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import sacrebleu
import sentencepiece

from benchmarks.speed import models
from benchmarks.speed.contenders import Figures, alternate, ours, peer
from benchmarks.speed.shapes import PIECES, SHAPES
from data_pipeline.support.files import read_lines

PLAIN = {
    "model.copy_head": False,
    "model.segment_vector": False,
    "train.optimizer": "adam",
    "train.spelling_share": 0,
}
"""The model and the optimiser that the peers have."""
BATCH, LINES = 32, 1024
FORCED_SENTENCES, GROWTH_SENTENCES, BASE_SENTENCES, BASE_LENGTH = 192, 64, 64, 16


@dataclass
class Sections:
    """The benchmark's sections, one public method each, and the data and models they share."""

    corpus: Path
    scratch: Path
    peers: str
    fairseq: str | None
    given_model: Path | None
    repeats: int

    def training_small(self) -> Figures:
        return self._training("small", rows=32, steps=30)

    def training_base(self) -> Figures:
        return self._training("base", rows=16, steps=4)

    def pipeline(self) -> Figures:
        job = {"config": "lemma_suffix:small", "overrides": {"data.corpus": str(self.corpus)}}
        return alternate({"ours": ours("training", "pipeline", **job)}, self.repeats)

    def decoding_small(self) -> Figures:
        return self._scored(self._decoding(self._marian, self._test["sources"], 3))

    def decoding_base(self) -> Figures:
        vocabulary = self._marian / "vocab.spm"
        pieces = sentencepiece.SentencePieceProcessor(model_file=str(vocabulary))
        lines = read_lines(self.corpus / "train.en")
        sources = [line for line in lines if len(pieces.encode(line)) + 1 == BASE_LENGTH]
        marian = models.endless_marian(self.peers, self.corpus, vocabulary)
        figures = self._decoding(marian, sources[:BASE_SENTENCES], 1)
        for result in figures.values():
            lengths = map(len, pieces.encode(result["outputs"]))
            result["pieces_a_sentence"] = statistics.mean(lengths)
        return _without_outputs(figures)

    def forced(self) -> Figures:
        if not self.fairseq:
            return {"left_out": "no --fairseq; make bench needs OLD_PYTHON to be Python 3.10"}
        job = {name: column[:FORCED_SENTENCES] for name, column in self._test.items()}
        job |= {"beam": 6, "length_factor": 3, "batch": BATCH}
        model = str(models.imported(self._marian, self.scratch / "forced"))
        contenders = {
            "ours": ours("decoding", "translate", **job, model=model, mode="forced"),
            "fairseq": peer(self.fairseq, "fairseq_forced", **job, **_files(self._marian)),
        }
        return self._scored(alternate(contenders, self.repeats))

    def modes(self) -> Figures:
        return self._scored(ours("decoding", "modes", **self._job_for_our_model()).run())

    def growth(self) -> Figures:
        job = self._job_for_our_model()
        job["sources"] = [s for s in job["sources"] if len(s.split()) <= 12][:GROWTH_SENTENCES]
        return _without_outputs(ours("decoding", "growth", **job).run())

    def long_input(self) -> Figures:
        """Time and peak memory for some lines, and for ten times as many."""
        lines = list(dict.fromkeys(read_lines(self.corpus / "train.en")))
        job = {"model": str(self._model), "mode": "none", "beam": 4, "batch": BATCH}
        contenders = {
            str(count): ours("decoding", "translate", **job, length_factor=2, sources=lines[:count])
            for count in (LINES, 10 * LINES)
        }
        return _without_outputs(alternate(contenders, self.repeats))

    def start(self) -> Figures:
        """One sentence with a term, in the default mode."""
        line = f"{self._test['sources'][0]}\t{self._test['terms'][0][0]}\n"
        command = [models.LCMT, "translate", "--model", str(self._model), "--input-format=tsv"]

        def seconds() -> float:
            began = time.perf_counter()
            subprocess.run(command, input=line.encode(), check=True, stdout=subprocess.DEVNULL)
            return time.perf_counter() - began

        first, *later = (seconds() for _ in range(2 * self.repeats))
        return {"first_seconds": first, "seconds": statistics.median(later), "runs": later}

    def _training(self, name: str, rows: int, steps: int) -> Figures:
        shape = SHAPES[name]
        overrides = {
            "data.corpus": str(self.corpus),
            "batch.rows": rows,
            **{f"model.{key}": getattr(shape, key) for key in ("width", "heads", "feed_forward")},
            **{f"model.{side}_layers": shape.layers for side in ("encoder", "decoder")},
        }
        timing = {"warm_up": 4 if name == "small" else 2, "steps": steps}
        job = {
            **timing,
            "shape": shape._asdict(),
            "text": [str(self.corpus / "train.en"), str(self.corpus / "train.cs")],
            "vocabulary": str(self._marian / "vocab.spm"),
            "pieces": PIECES,
            "batch": 4 * rows,
        }
        train = functools.partial(ours, "training", "train", **timing)
        contenders = {
            "ours": train(config="baseline:small", overrides=overrides | PLAIN),
            "sockeye": peer(self.peers, "sockeye_3", **job),
            "marian": peer(self.peers, "marian", "train", **job),
            "matrix": ours("device", "matrix_rate", dtype="float32"),
        }
        if name == "small":
            contenders["ours_with_terms"] = train(config="lemma_suffix:small", overrides=overrides)
        figures = alternate(contenders, self.repeats)
        plain = figures["ours"]
        flops = shape.training_flops(plain["source_length"], plain["target_length"], PIECES)
        rate = figures["matrix"]["gflops"] * 1e9
        plain["share_of_matrix_rate"] = plain["sentences_a_second"] * flops / rate
        return figures

    def _decoding(self, marian: Path, sources: list[str], length_factor: int) -> Figures:
        job = {"sources": sources, "beam": 4, "length_factor": length_factor}
        model = str(models.imported(marian, self.scratch / f"imported-{length_factor}"))
        theirs = job | _files(marian)
        converted = peer(self.peers, "ctranslate_2", "convert", **theirs, converted=f"{model}-ct2")
        for_ctranslate = theirs | {"model": converted.run()["model"]}
        for_ours = job | {"model": model, "mode": "none", "batch": BATCH}
        contenders = {
            "ours": ours("decoding", "translate", **for_ours),
            "ours_int8": ours("decoding", "translate", **for_ours, dtype="int8"),
            "marian": peer(self.peers, "marian", "translate", **theirs, batch=BATCH),
        }
        for name, dtype in (("ctranslate2", "float32"), ("ctranslate2_int8", "int8")):
            contenders[name] = peer(
                self.peers, "ctranslate_2", **for_ctranslate, batch=BATCH // 2, dtype=dtype
            )
        figures = alternate(contenders, self.repeats)
        fastest = max(figures["ours"], figures["ours_int8"], key=lambda f: f["sentences_a_second"])
        return figures | {"ours_fastest": dict(fastest)}

    def _job_for_our_model(self) -> Figures:
        settings = {"model": str(self._model), "beam": 6, "batch": BATCH, "repeats": self.repeats}
        return self._test | settings

    def _scored(self, figures: Figures) -> Figures:
        """BLEU shows that the contenders did the same work."""
        for result in figures.values():
            if isinstance(result, dict):
                references = self._test["references"][: len(result["outputs"])]
                result["bleu"] = sacrebleu.corpus_bleu(result["outputs"], [references]).score
        return _without_outputs(figures)

    @functools.cached_property
    def _test(self) -> Figures:
        examples = list(map(json.loads, read_lines(self.corpus / "test.terms.jsonl")))
        return {
            "sources": [example["source"] for example in examples],
            "terms": [[term["target"] for term in example["terms"]] for example in examples],
            "references": [example["reference"] for example in examples],
        }

    @functools.cached_property
    def _marian(self) -> Path:
        given = os.environ.get("LCMT_MARIAN_BASELINE")
        return Path(given) if given else models.trained_marian(self.peers, self.corpus)

    @functools.cached_property
    def _model(self) -> Path:
        return self.given_model or models.trained_small(self.corpus)


def _files(marian: Path) -> Figures:
    return {"model": str(marian / "model.npz"), "vocabulary": str(marian / "vocab.spm")}


def _without_outputs(figures: Figures) -> Figures:
    for result in figures.values():
        if isinstance(result, dict):
            del result["outputs"]
    return figures
