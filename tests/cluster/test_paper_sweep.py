"""The sweep paper, on a few sentences in the real formats."""

import functools
import gzip
import json

import pytest
from tiny_runs import TINY

from launch.plan import make_plan
from launch.sweeps import load_sweep
from lcmt_jax.experiment import fit, provenance

PAIRS = [
    ("The helmet is new.", "Přilba je nová."),
    ("He wears a helmet.", "Nosí přilbu."),
    ("The forest is old.", "Les je starý."),
]
TRAINED = ("baseline", "baseline_suffix", "lemma_suffix")
"""The other runs stop after their checks, where training would begin."""


class Checked(Exception):
    pass


def test_every_job_accepts_what_the_jobs_before_it_made(lcmt, news, write, real_data, monkeypatch):
    lines = "".join(f"{n}\t1\t1\t1\t{cs} {n}\t{en} {n}\n" for n, (en, cs) in enumerate(PAIRS * 9))
    for section in ("train", "csmono"):
        czeng = write(f"czeng/czeng20-{section}.gz", gzip.compress(lines.encode())).parent
    for language, side in zip(("en", "cs"), zip(*PAIRS, strict=True), strict=True):
        europarl = write(f"europarl.{language}", "\n".join(side)).with_suffix("")
    terms = write("terms.tsv", "en\tcs\nhelmet\tpřilba\nhelmet\thelma\nforest\tles\n")
    udpipe = real_data / "ud-czech" / "czech-small.udpipe"
    inputs = {
        "czeng": czeng,
        "europarl": europarl,
        **dict.fromkeys(("termbase", "dictionary", "small_dictionary"), terms),
        **dict.fromkeys(("english_udpipe", "czech_udpipe"), udpipe),
    }
    small = {**TINY, "train.steps": 1, "batch.lanes": 2, "data.workers": 1, "decode.batch_size": 1}
    overrides = [f"--config.{key}={value}" for key, value in small.items()]
    plan = make_plan(load_sweep("paper"), czeng.parent, inputs, overrides)
    monkeypatch.chdir(plan.workdir)
    monkeypatch.setattr(fit, "make_train_step", functools.cache(fit.make_train_step))

    def stop(*_):
        raise Checked

    for job in plan.jobs:
        if job.trains and job.name not in TRAINED:
            with monkeypatch.context() as patch, pytest.raises(Checked):
                patch.setattr(provenance, "add_start", stop)
                pytest.fail(lcmt(*job.arguments)[2])
        else:
            status, _, err = lcmt(*job.arguments)
            assert status == 0, err
    more = json.loads((plan.workdir / "lemma_suffix" / "metrics.json").read_text())["more"]
    assert "learned-reference" in more["rare"]["systems"]
    assert "learned-reference" not in more["rare-random"]["systems"]
