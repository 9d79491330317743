"""Runs one job of a sweep in the workdir, and on success writes its mark to jobs/NAME.done.

python -m launch.job WORKDIR NAME MARK ARGUMENTS...
"""

import argparse
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from data_pipeline.support.files import write_atomically
from lcmt_jax.commands import cli

CHECKOUT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Job:
    """One `lcmt` command of a sweep, with the names of the jobs that it runs `after`."""

    name: str
    arguments: tuple[str, ...]
    after: tuple[str, ...]
    mark: str
    """A digest of the job's settings and inputs, and of those of the jobs before it."""

    @property
    def trains(self) -> bool:
        return self.arguments[0] == "train"

    @property
    def prepares(self) -> bool:
        return self.arguments[0] == "prepare"

    @property
    def uses_all_cores(self) -> bool:
        return self.trains or (self.prepares and "--text-only" not in self.arguments)

    def on(self, platform: str | None) -> "Job":
        """The same job, but if it trains, it fails unless JAX finds a `gpu` or a `tpu`."""
        if not (platform and self.trains):
            return self
        return replace(self, arguments=(*self.arguments, f"--platform={platform}"))

    def as_arguments(self, workdir: Path) -> list[str]:
        """The arguments that make Python run this job."""
        return ["-m", "launch.job", str(workdir), self.name, self.mark, *self.arguments]

    def is_finished(self, workdir: Path) -> bool:
        mark = _mark_file(workdir, self.name)
        outputs = [Path(self.name, "metrics.json")] if self.trains else self.outputs
        return (
            mark.is_file()
            and mark.read_text() == self.mark
            and all((workdir / output).exists() for output in outputs)
        )

    @property
    def outputs(self) -> list[Path]:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--output", type=Path, nargs="?", action="append", default=[])
        paths = parser.parse_known_args(self.arguments)[0].output
        return [path.expanduser() for path in paths if path]


def environment() -> dict[str, str]:
    """The environment variables to set for a job, with absolute paths as it changes folder."""
    paths = [str(CHECKOUT), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    folders = ("LCMT_CACHE", "SACREBLEU", "TFDS_DATA_DIR")
    absolute = {name: str(Path(os.environ[name]).absolute()) for name in folders if os.getenv(name)}
    return {"PYTHONPATH": os.pathsep.join(paths), **absolute}


def _mark_file(workdir: Path, name: str) -> Path:
    return workdir / "jobs" / f"{name}.done"


def _is_first_host() -> bool:
    """Only the first of a run's hosts stays to the end, so only it writes the mark."""
    from lcmt_jax.devices import hosts

    return hosts.is_first()


def main(workdir: str, name: str, mark: str, *arguments: str) -> int:
    Path(workdir).mkdir(parents=True, exist_ok=True)
    os.chdir(workdir)
    _mark_file(Path(), name).unlink(missing_ok=True)
    if arguments[0] != "train":
        os.environ["JAX_PLATFORMS"] = "cpu"
    status = cli.main(arguments)
    if status == 0 and (arguments[0] != "train" or _is_first_host()):
        write_atomically(_mark_file(Path(), name), mark)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
