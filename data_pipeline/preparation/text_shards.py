"""Splits a corpus into shards of plain text, which are reused whatever the other settings."""

import collections
import contextlib
import itertools
import json
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_pipeline.corpora.corpus import Corpus, WeightedPair
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.errors import InputError

logger = logging.getLogger(__name__)

FORMAT = 1
"""Part of the cache key: raise it when the same corpus would give other text."""
OPEN_AT_ONCE = 200


@dataclass(frozen=True)
class TextShards:
    """A folder of TSV shards, each line of which is a source, a target and a weight."""

    folder: Path

    @property
    def shards(self) -> list[Path]:
        """The shard files, with authentic text before back-translated text."""
        return sorted(self.folder.glob("*.tsv"), key=lambda p: (p.name[:5] != "train", p.name))

    @property
    def counts(self) -> collections.Counter[str]:
        """Pairs that are `usable`, `empty` or `excluded`."""
        return collections.Counter(json.loads((self.folder / "counts.json").read_text()))

    def sample(self, most: int) -> Iterator[WeightedPair]:
        """At most `most` pairs, evenly spaced over all shards."""
        stride = math.ceil(self.counts["usable"] / most)
        lines = itertools.chain.from_iterable(map(_lines, self.shards))
        return map(_pair, itertools.islice(lines, 0, None, stride))


def read_pairs(shard: Path) -> Iterator[WeightedPair]:
    return map(_pair, _lines(shard))


def _lines(shard: Path) -> Iterator[bytes]:
    with shard.open("rb") as lines:
        yield from lines


def _pair(line: bytes) -> WeightedPair:
    source, target, weight = line.decode().split("\t")
    return WeightedPair(source, target, float(weight))


def split_into_shards(corpus: Corpus, shard_size: int) -> TextShards:
    def write(folder: Path) -> None:
        counts = collections.Counter[str]()
        for part in corpus.training_parts:
            counts += _split_part(corpus, part, shard_size, folder)
        (folder / "counts.json").write_text(json.dumps(counts))

    key = digest((FORMAT, corpus.training_signature, shard_size))
    return TextShards(cached(f"text/{key}", write))


def _split_part(
    corpus: Corpus, part: str, shard_size: int, folder: Path
) -> collections.Counter[str]:
    """Assigns pairs to shards round-robin, so each shard samples all of a sorted corpus."""
    counts, usable = collections.Counter[str](), folder / "usable"
    with usable.open("wb") as lines:
        for source, target, weight in corpus.weighted_pairs(part):
            if not (source and target):
                counts["empty"] += 1
            elif corpus.excludes(source, target):
                counts["excluded"] += 1
            else:
                counts["usable"] += 1
                lines.write(f"{source}\t{target}\t{weight}\n".encode())
    if not counts["usable"]:
        raise InputError(
            f"{corpus.pairs(part).source}: holds no sentence pair; "
            f"check data.corpus{' and data.exclude' * bool(counts['excluded'])}"
        )
    logger.info("Preparing %d %s pairs of %s", counts["usable"], part, corpus.name)
    shards = math.ceil(counts["usable"] / shard_size)
    # Each shard is opened only once, because opening files is slow on a cluster's file system.
    for first in range(0, shards, OPEN_AT_ONCE):
        with contextlib.ExitStack() as stack:
            texts = {
                index: stack.enter_context((folder / f"{part}-{index:06}.tsv").open("wb", 2**16))
                for index in range(first, min(first + OPEN_AT_ONCE, shards))
            }
            for index, line in zip(itertools.cycle(range(shards)), _lines(usable)):
                if index in texts:
                    texts[index].write(line)
    usable.unlink()
    return counts
