"""Turns the setting `data.corpus` into training, validation and test text."""

import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from data_pipeline.cache import cached
from data_pipeline.corpora import demo, multi30k
from data_pipeline.corpora.parallel import ParallelFiles, read_tab_separated
from data_pipeline.corpora.weights import with_weights
from data_pipeline.errors import InputError
from data_pipeline.files import sha256

SPLITS = ("train", "valid", "test")
BACKTRANSLATED = "backtranslated"
MAX_HELD_OUT = 1000
"""Pairs set aside for validation, and as many for testing, from a single file."""


class WeightedPair(NamedTuple):
    source: str
    target: str
    weight: float


@dataclass(frozen=True)
class Corpus:
    name: str
    folder: Path
    source_lang: str
    target_lang: str
    generated: bool = False
    """The demo grammar wrote it, so each reference is the one right translation."""
    unseen_words: frozenset[str] = frozenset()
    """Words that training must never meet, not even through a swap."""
    excluded: frozenset[str] = frozenset()
    """Test sentences of either language, case-folded. Training skips a pair that has one."""
    use_backtranslated: bool = True
    use_weights: bool = True

    @property
    def training_parts(self) -> list[str]:
        more = self.use_backtranslated and any(self.folder.glob(f"{BACKTRANSLATED}.*"))
        return ["train", BACKTRANSLATED] if more else ["train"]

    @property
    def training_signature(self) -> list[str]:
        """Checksums of everything that decides the training pairs."""
        signature = list(self.checksums(*self.training_parts).values())
        signature += [sha256(path) for path in map(self._weights, self.training_parts) if path]
        if self.excluded:
            signature.append(hashlib.sha256(repr(sorted(self.excluded)).encode()).hexdigest())
        return signature

    def excludes(self, source: str, target: str) -> bool:
        return bool(self.excluded) and not self.excluded.isdisjoint(
            (source.casefold(), target.casefold())
        )

    def weighted_pairs(self, part: str) -> Iterator[WeightedPair]:
        for pair, weight in with_weights(self.pairs(part), self._weights(part)):
            yield WeightedPair(*pair, weight)

    def pairs(self, split: str) -> ParallelFiles:
        return ParallelFiles(
            self._file(split, self.source_lang), self._file(split, self.target_lang)
        )

    def terms_file(self, split: str) -> Path | None:
        return self._find(f"{split}.terms.jsonl")

    @property
    def dictionary_file(self) -> Path | None:
        return self._find("dictionary.tsv")

    def checksums(self, *splits: str) -> dict[str, str]:
        files = [
            self._file(s, lang) for s in splits for lang in (self.source_lang, self.target_lang)
        ]
        return {path.name: sha256(path) for path in files}

    def _file(self, split: str, language: str) -> Path:
        if path := self._find(f"{split}.{language}"):
            return path
        parts = "train, valid and test" if split in SPLITS else split
        raise InputError(
            f"{self.folder / split}.{language}: is missing; a corpus folder holds {parts} for "
            f"data.source_lang ({self.source_lang}) and data.target_lang ({self.target_lang})"
        )

    def _weights(self, part: str) -> Path | None:
        return self._find(f"{part}.weights") if self.use_weights else None

    def _find(self, name: str) -> Path | None:
        return next(filter(Path.is_file, (self.folder / name, self.folder / f"{name}.gz")), None)


def open_corpus(name: str, source_lang: str, target_lang: str) -> Corpus:
    languages = (source_lang, target_lang)
    if name == "demo":
        if languages != demo.LANGUAGES:
            raise InputError("the demo corpus is en to cs; set data.corpus to a corpus of your own")
        return Corpus(name, demo.folder(), *languages, True, demo.unseen_words())
    if name == "multi30k":
        if set(languages) != set(multi30k.LANGUAGES):
            raise InputError("multi30k is fetched for en and cs; give other languages as a folder")
        return Corpus(name, multi30k.download(), *languages)
    path = Path(name).expanduser()
    if path.is_file():
        key = f"corpora/{sha256(path)[:24]}-{source_lang}-{target_lang}"
        return Corpus(name, cached(key, lambda folder: _split(path, folder, languages)), *languages)
    if not path.is_dir():
        raise InputError(
            f"data.corpus: '{name}' does not exist; "
            "give a folder, a file of pairs, multi30k or demo"
        )
    return Corpus(name, path, *languages)


def _split(path: Path, folder: Path, languages: tuple[str, str]) -> None:
    """Chooses by the source's hash, so that a repeated sentence never lands on both sides."""
    buckets = max(20, sum(1 for _ in read_tab_separated(path)) // MAX_HELD_OUT)
    for side, language in enumerate(languages):
        for split in SPLITS:
            with (folder / f"{split}.{language}").open("w", encoding="utf-8") as output:
                for pair in read_tab_separated(path):
                    bucket = zlib.crc32(pair[0].encode()) % buckets if all(pair) else -1
                    if {0: "valid", 1: "test"}.get(bucket, "train") == split:
                        output.write(pair[side] + "\n")
