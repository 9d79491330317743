"""Writes out any TensorFlow Datasets (TFDS) translation set as a corpus folder."""

import contextlib
import re
import sys
import textwrap
from collections.abc import Set
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import tensorflow_datasets as tfds

import data_pipeline.support.tensorflow_setup  # noqa: F401
from data_pipeline.support.cache import cache_folder, cached, digest
from data_pipeline.support.errors import NO_ROOM, InputError
from data_pipeline.support.files import sha256

TFDS_SPLITS = {"train": "train", "valid": "validation", "test": "test"}

_OWN_FILES = "give its text as a corpus folder"
_REMEDIES = {
    r"manually download|Manual directory": "it needs files that TFDS cannot download. Put them "
    "in TFDS_DATA_DIR/downloads/manual, or choose a set that needs none, such as para_crawl",
    r"wrong checksum": f"the download was cut off or has changed. Try again, or {_OWN_FILES}",
    r"disk space|No space left": "free some space, or point TFDS_DATA_DIR to a larger disk",
    r"DownloadError|URLError|requests\.exceptions": "check the network, or run `lcmt prepare` "
    f"where there is one and copy TFDS_DATA_DIR here. If the address is gone, {_OWN_FILES}",
    r"ImportError|ModuleNotFoundError": "install the package that it names",
    r"PermissionError|PermissionDenied|Read-only": "point TFDS_DATA_DIR to a folder of your own",
    r"DataLossError": "delete the set from TFDS_DATA_DIR, so that it is prepared again",
}
"""By a pattern of the error's type or text: TFDS exports few of its types, and wraps some."""


def folder(name: str, languages: tuple[str, str], not_needed: Set[str]) -> Path:
    """The cached corpus folder of a TFDS data set, without the splits in `not_needed`.

    TFDS downloads the data set if it is not yet in `TFDS_DATA_DIR`.
    """
    (locks := cache_folder() / "tfds").mkdir(parents=True, exist_ok=True)
    try:
        # TFDS has no lock of its own, and the jobs of a sweep start together.
        with filelock.FileLock(locks / f"{digest(name)}.lock"):
            return _folder(name, languages, not_needed)
    except InputError:
        raise
    except Exception as error:  # A builder may raise anything.
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        told = f"{type(error).__module__}.{type(error).__name__}: {error}"
        remedies = (remedy for sign, remedy in _REMEDIES.items() if re.search(sign, told))
        remedy = next(remedies, f"choose another set, or {_OWN_FILES}")
        reason = textwrap.shorten(f"{type(error).__name__}: {error}", 400)
        raise InputError(f"tfds:{name}: cannot be prepared ({reason}); {remedy}") from error


def _folder(name: str, languages: tuple[str, str], not_needed: Set[str]) -> Path:
    try:
        builder = tfds.builder(name)
    except (ValueError, TypeError, AssertionError) as error:  # Its name, config or version.
        without_all_names = str(error).partition("Available datasets")[0]
        reason = textwrap.shorten(without_all_names, 400).rstrip(".")
        raise InputError(f"tfds:{name}: {reason}. See the TFDS catalogue for names") from None
    features = list(builder.info.features or ())
    if not set(languages) <= set(features):
        raise InputError(
            f"tfds:{name}: has {', '.join(features)}, not {' and '.join(languages)}; "
            "give a translation set, and its languages as data.source_lang and data.target_lang"
        )
    build(builder)
    splits = {ours: theirs for ours, theirs in TFDS_SPLITS.items() if ours not in not_needed}
    if missing := [ours for ours, theirs in splits.items() if theirs not in builder.info.splits]:
        examples = {"valid": "--config.data.valid=wmt19", "test": "--config.data.test=wmt20"}
        flags = " ".join(examples.get(ours, "") for ours in missing)
        names = " or ".join(f"'{splits[ours]}'" for ours in missing)
        remedy = "choose another set" if "train" in missing else f"name news sets, as in {flags}"
        raise InputError(f"tfds:{name}: has no split {names}; {remedy}")

    def write(folder: Path) -> None:
        for ours, theirs in splits.items():
            export(builder, theirs, {code: folder / f"{ours}.{code}" for code in languages})

    records = [sha256(path) for path in sorted(Path(builder.data_dir).glob("*.tfrecord*"))]
    return cached(f"corpora/tfds-{digest((records, languages, splits))}", write)


def build(builder: Any, manual_dir: Path | None = None) -> None:
    config = tfds.download.DownloadConfig(manual_dir=manual_dir, try_download_gcs=False)
    with contextlib.redirect_stdout(sys.stderr):
        builder.download_and_prepare(download_config=config)


def export(builder: Any, split: str, files: dict[str, Path]) -> None:
    """Writes each feature in `files` to its file, one value a line. Sequences are flattened."""
    with contextlib.ExitStack() as stack:
        streams = {name: stack.enter_context(path.open("wb")) for name, path in files.items()}
        read_once = tfds.ReadConfig(try_autocache=False)
        for example in builder.as_dataset(split, read_config=read_once).as_numpy_iterator():
            for name, stream in streams.items():
                stream.writelines(map(_line, np.atleast_1d(example[name])))


def _line(value: Any) -> bytes:
    return (b" ".join(value.split()) if isinstance(value, bytes) else str(value).encode()) + b"\n"
