"""A run's folder, which belongs to one experiment and to one process at a time."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import PARTIAL, write_atomically
from data_pipeline.support.package_data import read_table
from lcmt_jax.evaluation.run_files import METRICS, RECORD, TRANSLATIONS

_RESULTS = ("checkpoints/*", "model", METRICS, TRANSLATIONS)

ADDED_SETTINGS = read_table("lcmt_jax.experiment", "added_settings")

# What may change when a run resumes. Files are identified by their checksums, not their paths.
_CHANGEABLE = (
    *("name", "preset", "init_from", "decode.", "test."),
    *("data.valid", "data.test", "data.workers"),
    *("data.corpus", "data.dictionary", "data.exclude", "data.source_udpipe", "data.target_udpipe"),
    *("train.steps", "train.passes", "train.patience", "train.accumulate"),
    *("train.log_every", "train.checkpoint_every", "train.validate_every"),
)
# The settings that choose each checksum's files. An error names these instead of the checksum.
_CHECKSUMS = {
    "training text": ("data.corpus", "data.exclude"),
    "validation text": ("data.corpus", "data.valid"),
    "dictionary": ("data.corpus", "data.dictionary"),
    "initial model": ("init_from",),
}


@contextmanager
def claim(workdir: Path, record: Mapping[str, Any]) -> Iterator[None]:
    """Locks the folder, unless it is in use or holds another experiment. It writes no record."""
    workdir.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(workdir / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"{workdir}: another run is using it; wait, or give another --workdir"
        ) from None
    with lock:
        _check(workdir, record)
        for folder in (".", "model", "checkpoints", TRANSLATIONS):
            for left_by_a_crash in (workdir / folder).glob(f"{PARTIAL}*"):
                shutil.rmtree(left_by_a_crash)
        yield


def stored_record(workdir: Path) -> dict[str, Any]:
    """The settings and checksums of the run in the folder. Empty if it has saved nothing yet."""
    saved = [path for pattern in _RESULTS for path in workdir.glob(pattern)]
    if not saved:  # A run that failed before saving anything may be tried again with any settings.
        return {}
    try:
        return ADDED_SETTINGS | json.loads((workdir / RECORD).read_text("utf-8"))
    except (FileNotFoundError, ValueError, TypeError):
        raise InputError(
            f"{workdir}: holds {saved[0]} but no readable {RECORD}; give another --workdir"
        ) from None


def _check(workdir: Path, record: Mapping[str, Any]) -> None:
    earlier = stored_record(workdir)
    for key in sorted(earlier.keys() & record.keys()):
        if earlier[key] != record[key] and not key.startswith(_CHANGEABLE):
            found = f"{earlier[key]!r}, not {record[key]!r}"
            if key in _CHECKSUMS:
                settings = (
                    f"{name}={earlier[name]}" for name in _CHECKSUMS[key] if earlier.get(name)
                )
                found = f"different (it had {', '.join(settings) or 'none'})"
            raise InputError(
                f"{workdir}: holds another experiment, whose {key} is {found}; "
                "give another --workdir"
            )


def write_record(workdir: Path, record: Mapping[str, Any]) -> None:
    write_atomically(workdir / RECORD, json.dumps(record, indent=2) + "\n")
