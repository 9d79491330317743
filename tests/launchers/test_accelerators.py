"""What a job asks for, and that it does not run without it. No service is contacted."""

import shlex

import pytest

from launch import slurm, xmanager
from launch.vertex_machines import ACCELERATORS, cpu_resources, training_resources

GIB = 2**30


@pytest.fixture
def vertex(monkeypatch, capsys):
    def dry_run(*flags):
        monkeypatch.setenv("LCMT_CACHE", "/gcs/bucket/cache")
        common = ["--sweep=smoke", "--workdir=/gcs/bucket/w", "--executor=vertex", "--dry-run"]
        return xmanager.main([*common, *flags]), *capsys.readouterr()

    return dry_run


@pytest.mark.parametrize(
    "given", ["tpu_v5e=8", "h100=8", "cpu=4", "v100=3", "tpu_v3=4", "a100", ""]
)
def test_an_accelerator_without_a_machine_is_refused_with_those_that_have_one(vertex, given):
    status, _, err = vertex(f"--accelerator={given}")
    [line] = err.splitlines()
    assert (status, "v100=1|2|4|8, " in line, "tpu_v3=8" in line) == (2, True, True)


def test_every_vertex_job_asks_for_cpus_and_memory(vertex):
    assert training_resources("v100", 4) == {"v100": 4, "cpu": 32, "ram": 120 * GIB}
    assert cpu_resources(20) == {"cpu": 32, "ram": 120 * GIB}
    assert "give at most 96" in vertex("--accelerator=v100=1", "--cpus=97")[2]


def test_xmanager_has_a_machine_for_all_that_we_accept(vertex):
    pytest.importorskip("xmanager")
    machines = {
        "p4": "n1-standard-8 n1-standard-16 n1-standard-32",
        "p100": "n1-standard-8 n1-standard-16 n1-standard-32",
        "v100": "n1-standard-8 n1-standard-16 n1-standard-32 n1-standard-64",
        "t4": "n1-standard-8 n1-standard-16 n1-standard-32",
        "l4_24th": "g2-standard-8 g2-standard-24 g2-standard-48 g2-standard-96",
        "a100": "a2-highgpu-1g a2-highgpu-2g a2-highgpu-4g a2-highgpu-8g a2-megagpu-16g",
        "tpu_v2": "cloud-tpu",
        "tpu_v3": "cloud-tpu",
    }
    for name, kind in ACCELERATORS.items():
        for count, machine in zip(kind.counts, machines[name].split(), strict=True):
            status, out, _ = vertex(f"--accelerator={name}={count}", "--only=baseline", "--cpus=20")
            _, _, preparing, _, command, training = out.splitlines()
            assert status == 0
            assert preparing.startswith("# on n1-standard-32, ")
            assert training.startswith(f"# on {machine}, ")
            assert command.endswith("--platform=tpu" if "tpu" in name else "--platform=gpu")


@pytest.mark.parametrize(
    ("flag", "has_gpus"),
    [
        ("--gpus=v100:4", True),
        ("--sbatch=--gres=gpu", True),
        ("--sbatch=--gres=tmp:0,gpu:a100:2", True),
        ("--sbatch=--gpus-per-task=1", True),
        ("--sbatch=-G2", True),
        ("--gpus=0", False),
        ("--sbatch=--gres=gpu:0", False),
        ("--sbatch=--qos=gpu", False),
    ],
)
def test_a_slurm_job_that_trains_needs_the_gpus_that_it_asks_for(tmp_path, capsys, flag, has_gpus):
    flags = ["--sweep=smoke", f"--workdir={tmp_path}", "--only=baseline", "--dry-run", flag]
    assert slurm.main(flags) == 0
    commands = [line for line in capsys.readouterr().out.splitlines() if "launch.job" in line]
    words = [shlex.split(line.partition("command=(")[2].rpartition(")")[0]) for line in commands]
    assert ["--platform=gpu" in own for own in words] == [False, has_gpus]


@pytest.mark.parametrize("platform", ["gpu", "tpu"])
def test_training_does_not_fall_back_to_the_cpu(lcmt, tmp_path, monkeypatch, platform):
    monkeypatch.setattr("lcmt_jax.commands.train.set_up_jax", lambda _: None)
    monkeypatch.setattr("jax.default_backend", lambda: "cpu")
    flags = ("--config=baseline", "--workdir", tmp_path / "run", f"--platform={platform}")
    status, _, err = lcmt("train", *flags)
    [line] = err.splitlines()
    assert (status, f"finds no {platform.upper()} (it would run on the CPU)" in line) == (2, True)
    assert not (tmp_path / "run").exists()
