"""Turns the setting `data.corpus` into training, validation and test text."""

import functools
import hashlib
import itertools
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from data_pipeline.corpora import demo, multi30k, news
from data_pipeline.corpora.parallel import ParallelFiles, find_file
from data_pipeline.corpora.translation_memory import TranslationMemory, split_pairs
from data_pipeline.corpora.weights import with_weights
from data_pipeline.localisation.placeholders import masked_alike
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import sha256

logger = logging.getLogger(__name__)

SPLITS = ("train", "valid", "test")
BACKTRANSLATED = "backtranslated"
CZENG_HELD_OUT = {"valid": "wmt19", "test": "wmt20"}
SPLIT_FORMAT = 3
"""Part of the cache key. Raise it when a code change splits a translation memory differently."""


class WeightedPair(NamedTuple):
    """A sentence pair and its weight in training."""

    source: str
    target: str
    weight: float


@dataclass(frozen=True)
class Corpus:
    """A parallel corpus on disk, with one file for each split and language, such as `train.en`.

    The splits are `train`, `valid` and `test`. A "part" is one body of training text: `train`, or
    the optional `backtranslated`. Use `open_corpus` to get one.
    """

    name: str
    folder: Path
    source_lang: str
    target_lang: str
    generated: bool = False
    """True for the demo corpus, in which each reference is the only correct translation."""
    unseen_words: frozenset[str] = frozenset()
    """Words that must never occur in training, not even as the replacement in a word swap."""
    excluded: frozenset[str] = frozenset()
    """Test sentences of either language, case-folded. Training skips a pair that has one."""
    use_backtranslated: bool = True
    use_weights: bool = True
    elsewhere: Mapping[str, Path] = field(default_factory=dict)
    """The folders of those splits and parts that are not in `folder`."""

    @property
    def training_parts(self) -> list[str]:
        more = self.use_backtranslated and any(
            self._find(f"{BACKTRANSLATED}.{code}") for code in (self.source_lang, self.target_lang)
        )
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
            self._file(split, self.source_lang),
            self._file(split, self.target_lang),
            likely_encodings((self.source_lang, self.target_lang)),
        )

    def terms_file(self, split: str) -> Path | None:
        return self._find(f"{split}.terms.jsonl")

    @property
    def dictionary_file(self) -> Path | None:
        return self._find("dictionary.tsv")

    def checksums(self, *splits: str) -> dict[str, str]:
        languages = (self.source_lang, self.target_lang)
        files = [self._file(split, language) for split in splits for language in languages]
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
        return find_file(self.elsewhere.get(name.partition(".")[0], self.folder), name)


def open_corpus(
    name: str,
    source_lang: str,
    target_lang: str,
    held_out: Mapping[str, str] | None = None,
    *,
    backtranslated: bool = True,
) -> Corpus:
    """Opens the corpus that `name` stands for, downloading or splitting it if needed.

    `held_out` replaces the `valid` or `test` split with a news test set: `{"test": "wmt20"}`.
    """
    languages, (kind, _, rest) = (source_lang, target_lang), name.partition(":")
    held_out = (CZENG_HELD_OUT if kind == "czeng" else {}) | dict(held_out or {})
    # The small downloads come first, so that they do not fail after hours of other work.
    elsewhere = {split: news.as_split(wmt, split, languages) for split, wmt in held_out.items()}
    if kind == "czeng":
        from data_pipeline.corpora import czeng

        parts = ["train", BACKTRANSLATED][: 1 + backtranslated]
        folders = czeng.folders(Path(rest).expanduser(), languages, parts)
        corpus = Corpus(name, folders["train"], *languages, elsewhere=folders)
    elif kind == "tfds":
        from data_pipeline.corpora import tfds_text

        corpus = Corpus(name, tfds_text.folder(rest, languages, set(held_out)), *languages)
    else:
        corpus = _open_local(name, languages, is_split=len(held_out) == 2)
    elsewhere = {**corpus.elsewhere, **elsewhere}
    return replace(corpus, elsewhere=elsewhere, use_backtranslated=backtranslated)


def _open_local(name: str, languages: tuple[str, str], *, is_split: bool) -> Corpus:
    if name == "demo":
        if languages != demo.LANGUAGES:
            raise InputError("the demo corpus is en to cs; set data.corpus to a corpus of your own")
        return Corpus(name, demo.folder(), *languages, True, demo.unseen_words())
    if name == "multi30k":
        if set(languages) != set(multi30k.LANGUAGES):
            raise InputError("multi30k is fetched for en and cs; give other languages as a folder")
        return Corpus(name, multi30k.download(), *languages)
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(
            f"data.corpus: '{name}' does not exist; "
            "give a folder, a translation memory, czeng:FOLDER, tfds:NAME, multi30k or demo"
        )
    parts = (*SPLITS[not is_split :], BACKTRANSLATED)
    file_names = [f"{part}.{code}" for part in parts for code in languages]
    if path.is_dir() and any(find_file(path, file) for file in (*file_names, "train.weights")):
        return Corpus(name, path, *languages)
    memory = TranslationMemory(path, languages)
    files = [(str(file), sha256(file)) for group in memory.files() for file in group]
    key = digest((SPLIT_FORMAT, languages, files))
    folder = cached(f"corpora/{key}", functools.partial(_write_splits, memory))
    logger.info("%s", (folder / "report").read_text("utf-8"))
    return Corpus(name, folder, *languages)


def _write_splits(memory: TranslationMemory, folder: Path) -> None:
    pairs, report = memory.read()
    splits = split_pairs(list(dict.fromkeys(itertools.starmap(masked_alike, pairs))), memory.path)
    for split, rows in splits.items():
        for side, language in enumerate(memory.languages):
            text = "".join(f"{pair[side]}\n" for pair in rows)
            (folder / f"{split}.{language}").write_text(text, "utf-8")
    sizes = ", ".join(f"{len(rows)} {split}" for split, rows in splits.items())
    (folder / "report").write_text("\n".join([*report, f"Pairs: {sizes}"]), "utf-8")
