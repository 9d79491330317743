"""Writes out any TensorFlow Datasets (TFDS) translation set as a corpus folder."""

import contextlib
import sys
from collections.abc import Set
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

import data_pipeline.support.tensorflow_setup  # noqa: F401
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import sha256

TFDS_SPLITS = {"train": "train", "valid": "validation", "test": "test"}


def folder(name: str, languages: tuple[str, str], not_needed: Set[str]) -> Path:
    """The cached corpus folder of a TFDS data set, without the splits in `not_needed`.

    TFDS downloads the data set if it is not yet in `TFDS_DATA_DIR`.
    """
    try:
        builder = tfds.builder(name)
    except (tfds.core.DatasetNotFoundError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"tfds:{name}: {reason} See the TFDS catalogue for names") from None
    features = list(builder.info.features or ())
    if not set(languages) <= set(features):
        raise InputError(
            f"tfds:{name}: has {', '.join(features)}, not {' and '.join(languages)}; "
            "give a translation set, and its languages as data.source_lang and data.target_lang"
        )
    try:
        build(builder)
    except (OSError, AssertionError, tfds.download.DownloadError) as error:
        raise InputError(f"tfds:{name}: cannot be prepared: {error}") from error
    splits = {ours: theirs for ours, theirs in TFDS_SPLITS.items() if ours not in not_needed}
    for ours, theirs in splits.items():
        if theirs not in builder.info.splits:
            remedy = f"name a news test set, as in --config.data.{ours}=wmt20"
            raise InputError(
                f"tfds:{name}: has no split '{theirs}'; "
                + ("choose another set" if ours == "train" else remedy)
            )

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
