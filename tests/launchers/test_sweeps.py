"""What a sweep turns into, with no job started."""

import gzip
import subprocess

import pytest

from data_pipeline.support.errors import InputError
from launch import local, slurm
from launch.inputs import CHECKS
from launch.job import Job
from launch.plan import make_plan
from launch.slurm_arrays import as_arrays, script_of, with_shared_preparation
from launch.sweeps import Run, load_sweep
from lcmt_jax.commands.load_config import SHIPPED

AWKWARD = "a b'c\"d $(touch x) `touch y`;*%j,\n#"


def test_the_smoke_sweep_waits_for_its_data_and_its_baseline_and_skips_what_is_done(
    tmp_path, write
):
    def plan(*overrides):
        jobs = make_plan(load_sweep("smoke"), tmp_path, {}, overrides).jobs
        return {job.name: job for job in jobs}

    assert {name: job.after for name, job in plan().items()} == {
        "baseline.data": (),
        "baseline": ("baseline.data",),
        "tuned.data": ("baseline",),
        "tuned": ("baseline", "tuned.data"),
    }
    write("jobs/baseline.done", plan()["baseline"].mark)
    assert "baseline" in plan()
    write("baseline/metrics.json", "{}")
    assert {name: job.after for name, job in plan().items()} == {
        "tuned.data": (),
        "tuned": ("tuned.data",),
    }
    assert "baseline" in plan("--config.train.steps=30")


def test_a_run_may_start_from_a_model_on_the_hub(write, tmp_path):
    sweep = load_sweep(str(write("s.toml", '[runs.baseline]\nsettings.init_from = "owner/t5"')))
    job = make_plan(sweep, tmp_path / "w", {}).jobs[-1]
    assert "--config.init_from=owner/t5" in job.as_arguments(tmp_path / "w")


def test_an_input_with_a_default_may_be_left_out(write, tmp_path):
    sweep = """
    inputs.corpus = { kind = "corpus", default = "demo" }
    inputs.terms = { kind = "glossary", default = "/nowhere/terms.tsv", about = "some terms" }
    runs.baseline.settings.data = { corpus = "$corpus", dictionary = "$terms" }
    """
    sweep = load_sweep(str(write("sweep.toml", sweep)))
    with pytest.raises(InputError, match=r"Or give --input terms=PATH \(some terms\)"):
        make_plan(sweep, tmp_path, {})
    plan = make_plan(sweep, tmp_path, {"terms": write("terms.tsv", "dog\tpes\n")})
    assert plan.runs["baseline"].data.corpus == "demo"


@pytest.fixture
def paper_inputs(write, monkeypatch):
    monkeypatch.setitem(CHECKS, "udpipe", CHECKS["text"])
    for section in ("train", "csmono"):
        czeng = write(f"czeng/czeng20-{section}.gz", gzip.compress(b"1\t1\t1\t1\tAno.\tYes.\n"))
    write("europarl.cs", "Ano.\n")
    files = ("termbase", "dictionary", "small_dictionary", "english_udpipe", "czech_udpipe")
    return {
        "czeng": czeng.parent,
        "europarl": write("europarl.en", "Yes.\n").with_suffix(""),
        **{name: write(f"{name}.tsv", "dog\tpes\n") for name in files},
    }


def test_the_paper_sweep_has_every_system_and_builds_each_test_set_first(paper_inputs, tmp_path):
    sweep = load_sweep("paper")
    jobs = {job.name: job for job in make_plan(sweep, tmp_path / "w", paper_inputs).jobs}
    runs = {name: part for name, part in sweep.parts.items() if isinstance(part, Run)}
    not_in_the_paper = {"lemma_factors", "lemma_alternatives", "lemma_inline"}
    assert {run.config for run in runs.values()} == {
        f"{path.stem}:paper" for path in SHIPPED.glob("*.py") if path.stem not in not_in_the_paper
    }
    for name, run in runs.items():
        for path in filter(None, run.settings.get("test.sets", "").split(",")):
            step = path.removeprefix("test-sets/").partition(".")[0]
            assert step in jobs[name].after
            assert f"--output=test-sets/{step}.jsonl" in jobs[step].arguments
    # Random spans, a dictionary, another dictionary, factors, stems; and the parent's vocabulary.
    assert sum(job.prepares for job in jobs.values()) == 5 + 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("europarl.cs", "Ano.\nNe.\n", "input europarl: "),
        ("termbase.tsv", "de\tfr\nHund\tchien\n", "input termbase: "),
        ("czeng/czeng20-csmono.gz", "not gzip", "czeng20-csmono.gz: cannot be read"),
    ],
)
def test_a_bad_input_starts_no_job(paper_inputs, write, tmp_path, capsys, name, content, message):
    write(name, content)
    inputs = [f"--input={key}={path}" for key, path in paper_inputs.items()]
    assert local.main(["--sweep=paper", f"--workdir={tmp_path / 'w'}", *inputs]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "w").exists()


@pytest.mark.parametrize(
    ("text", "flag", "message"),
    [
        ("[runs.baseline", "", "s.toml: Expected ']'"),
        ("", "", "has no run"),
        ("[runs.baseline]\nsetings = {}", "", "unknown key 'setings'"),
        ('[runs.baseline]\nafter = "x"', "", "after must be a list"),
        ('[runs.baseline]\ninit_from = "x"', "", "depends on 'x'"),
        ('[runs.a]\nafter = ["b"]\n[runs.b]\nafter = ["a"]', "", "break that circle"),
        ('[runs."../up"]', "", "cannot name a run"),
        ("[runs.baseline]\nsettings.train.stepz = 1", "", "run baseline: --config.train.stepz"),
        ('[runs.baseline]\nsettings.data.corpus = "$text"', "", "declares no input 'text'"),
        ('[inputs.c]\n[runs.baseline]\nsettings.data.corpus = "$c"', "", "needs --input c=PATH"),
        ('[runs.baseline]\n[steps.s]\ncommand = ["tset-set"]', "", "s: argument command: invalid"),
        ("[runs.baseline]", "--config.test.sets=x.jsonl", "x.jsonl: does not exist, and no step"),
        ("[runs.baseline]", "--config.data.test=wmt99", "no test set 'wmt99'"),
        ("[runs.baseline]", "--only=other", "has no run 'other'"),
        ("[runs.baseline]", "--wait", "--wait is neither"),
    ],
)
def test_a_mistake_in_a_sweep_is_one_line(write, tmp_path, capsys, text, flag, message):
    flags = [f"--sweep={write('s.toml', text)}", f"--workdir={tmp_path / 'w'}", flag or "--dry-run"]
    assert local.main(flags) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("output", [("--output=a=b.jsonl",), ("--output", "a=b.jsonl")])
def test_a_steps_output_is_known_in_either_spelling(output):
    assert list(map(str, Job("step", ("terms", *output), (), "").outputs)) == ["a=b.jsonl"]


def test_a_path_on_the_command_line_is_found_and_watched(tmp_path, write, monkeypatch):
    write("text/train.en", "")
    monkeypatch.chdir(tmp_path)
    plan = make_plan(load_sweep("smoke"), tmp_path / "w", {}, ["--config.data.corpus=text"])
    assert f"--config.data.corpus={tmp_path / 'text'}" in plan.jobs[0].arguments
    write("text/train.en", "Another text.")
    again = make_plan(load_sweep("smoke"), tmp_path / "w", {}, ["--config.data.corpus=text"])
    assert again.jobs[-1].mark != plan.jobs[-1].mark


@pytest.mark.parametrize(
    ("flag", "status"),
    [("--nodes=3", 2), ("--time=4:00", 2), ("--time=00:04:00", 2), ("--time=4:00:00", 0)],
)
def test_slurm_is_not_asked_for_what_cannot_work(tmp_path, flag, status):
    assert slurm.main(["--sweep=smoke", f"--workdir={tmp_path}", "--dry-run", flag]) == status


def test_preparing_is_shared_by_an_array(tmp_path, capsys):
    plan = make_plan(load_sweep("smoke"), tmp_path, {}, only=["baseline"])
    arrays = as_arrays(list(with_shared_preparation(plan.jobs, 3)))
    assert [job.arguments[-1] for job in arrays[1]] == [f"--share={n}/3" for n in range(3)]

    options = [
        "--prepare-jobs=3",
        "--gpus=v100:4",
        "--nodes=2",
        "--partition=g",
        "--cpu-partition=c",
    ]
    assert slurm.main(["--sweep=smoke", f"--workdir={tmp_path}", "--dry-run", *options]) == 0
    lines = [set(line.split()) for line in capsys.readouterr().out.split("\n") if "sbatch" in line]
    assert {"--array=0-2", "--dependency=afterok:ARRAY1", "--partition=c", "--nodes=1"} <= lines[1]
    assert {"--gpus-per-node=v100:4", "--nodes=2", "--dependency=afterok:ARRAY3"} <= lines[3]
    assert not any(tmp_path.iterdir())


def test_any_text_reaches_a_slurm_job_as_it_is(tmp_path, write):
    srun = write("bin/srun", '#!/bin/bash\nprintf "%s\\0" "$@" >arguments\n')
    srun.chmod(0o755)
    (tmp_path / "logs").mkdir()
    job = Job("run", ("train", f"--config.name={AWKWARD}"), (), "mark")
    script = write("job.sh", script_of([job], tmp_path / AWKWARD))
    environment = {"PATH": f"{srun.parent}:/usr/bin:/bin", "SLURM_ARRAY_TASK_ID": "0"}
    subprocess.run(["bash", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "arguments").read_text().split("\0")[2:-1] == job.as_arguments(
        tmp_path / AWKWARD
    )
    assert not {"x", "y"} & {path.name for path in tmp_path.iterdir()}
