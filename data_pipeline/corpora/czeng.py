"""A TFDS builder for CzEng 2.0, and its sections as parts of a corpus."""

import collections
import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from data_pipeline.corpora import tfds_text
from data_pipeline.corpora.czeng_files import AUTHENTIC, Row, checked_files, documents, file_of
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.files import sha256

PAIRS_IN_A_SHARD = 50_000


class Czeng20(tfds.core.ShardBasedBuilder):
    """CzEng 2.0. An example is a document: each feature has a value for each sentence pair."""

    VERSION = tfds.core.Version("1.0.0")
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Register at ufal.mff.cuni.cz/czeng and save czeng20-*.gz here."
    BUILDER_CONFIGS: ClassVar = [
        tfds.core.BuilderConfig(AUTHENTIC, description="Authentic pairs"),
        tfds.core.BuilderConfig("csmono", description="Czech text, back-translated to English"),
        tfds.core.BuilderConfig("enmono", description="English text, back-translated to Czech"),
    ]

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            name: tfds.features.Tensor(shape=(None,), dtype=np.str_ if kind is str else np.float32)
            for name, kind in Row.__annotations__.items()
        }
        return tfds.core.DatasetInfo(
            builder=self,
            features=tfds.features.FeaturesDict(features),
            homepage="https://ufal.mff.cuni.cz/czeng",
            disable_shuffling=True,
        )

    def _shard_iterators_per_split(self, dl_manager: Any) -> dict[str, Any]:
        """Cuts the documents into shards, so that TFDS holds only one shard in memory at a time.

        TFDS's usual builder would hold the whole of an unshuffled data set in memory.
        """
        path = file_of(Path(dl_manager.manual_dir), self.builder_config.name)
        ends = itertools.accumulate(map(len, documents(path)))
        sizes = collections.Counter((end - 1) // PAIRS_IN_A_SHARD for end in ends).values()
        examples = enumerate(map(_example, documents(path)))  # Shared by the shards, in order.
        return {"train": [functools.partial(itertools.islice, examples, size) for size in sizes]}


def _example(rows: list[Row]) -> dict[str, list[Any]]:
    return dict(zip(Row._fields, map(list, zip(*rows, strict=True)), strict=True))


def folders(download: Path, languages: tuple[str, str], parts: Sequence[str]) -> dict[str, Path]:
    """The cached corpus folder of each part, which is built from the download on first use.

    `parts` holds the name of the authentic part and, optionally, of the back-translated part.
    """
    files, found = checked_files(download, languages, backtranslated=len(parts) > 1), {}
    for part, (section, path) in zip(parts, files.items(), strict=True):
        key = digest((str(Czeng20.VERSION), part, section, sha256(path)))
        write = functools.partial(_write, download, section, part, key)
        found[part] = cached(f"corpora/czeng-{key}", write)
    return found


def _write(download: Path, section: str, part: str, key: str, folder: Path) -> None:
    def builder(data_dir: Path) -> Czeng20:
        return Czeng20(config=section, data_dir=data_dir)

    records = cached(f"tfds/czeng-{key}", lambda out: tfds_text.build(builder(out), download))
    endings = {"cs": "cs", "en": "en", "adq_score": "weights"}
    files = {feature: folder / f"{part}.{ending}" for feature, ending in endings.items()}
    tfds_text.export(builder(records), "train", files)
