"""The WMT news test sets, and any other that sacreBLEU knows, by names such as `wmt20`."""

import contextlib
import functools
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import filelock

from data_pipeline.corpora.parallel import Pair, ParallelFiles
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.errors import NO_ROOM, InputError
from data_pipeline.support.files import write_atomically

PREFIX = "sacrebleu:"


def dataset(name: str, languages: tuple[str, str]) -> Any:
    from sacrebleu import DATASETS

    pair = "-".join(languages)
    known = [key for key in DATASETS if pair in DATASETS[key].langpairs]
    if name not in known:
        raise InputError(
            f"sacreBLEU has no test set '{name}' for {pair}; "
            + (f"use one of {', '.join(known)}" if known else "give files of your own")
        )
    return DATASETS[name]


def read(name: str, languages: tuple[str, str]) -> list[Pair]:
    """The sentence pairs of a test set. If it has several references, the first is used."""
    corpus, pair = dataset(name, languages), "-".join(languages)
    key = digest((name, pair, corpus.data, corpus.md5))
    folder = cached(f"corpora/sacrebleu-{key}", functools.partial(_fetch, corpus, pair))
    return list(ParallelFiles(folder / "source", folder / "reference"))


def _fetch(corpus: Any, pair: str, folder: Path) -> None:
    try:
        with _locked_and_repaired(corpus, pair):
            shutil.copyfile(corpus.get_source_file(pair), folder / "source")
            shutil.copyfile(corpus.get_reference_files(pair)[0], folder / "reference")
    except (Exception, SystemExit) as error:  # sacreBLEU exits if a checksum is wrong.
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        raise InputError(
            f"test set {corpus.name}: cannot be downloaded ({error!r:.200}); try again, or run "
            f"`sacrebleu --download {corpus.name} -l {pair}` where there is a network, and point "
            "SACREBLEU to its folder"
        ) from error


@contextlib.contextmanager
def _locked_and_repaired(corpus: Any, pair: str) -> Iterator[None]:
    """sacreBLEU locks only an archive, for a minute, and writes the text files with no lock."""
    from sacrebleu import SACREBLEU_DIR

    folder = Path(SACREBLEU_DIR, corpus.name)
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):  # A read-only copy, which no job can be writing.
        yield
        return
    with filelock.FileLock(folder / "lcmt.lock"):
        _repair(corpus, pair, folder)
        yield


def _repair(corpus: Any, pair: str, folder: Path) -> None:
    """sacreBLEU takes any file that exists to be whole, so undo what a killed job may have left.

    A whole archive is kept, as there may be no network to fetch it again.
    """
    whole = 0
    for url, md5 in zip(corpus.data, corpus.md5, strict=True):
        for archive in folder.glob(f"raw/*.{PurePosixPath(url).name}"):
            if hashlib.md5(archive.read_bytes(), usedforsecurity=False).hexdigest() != md5:
                archive.unlink()
                continue
            whole += 1
            if archive.name.endswith((".tgz", ".tar.gz", ".zip")):
                shutil.unpack_archive(archive, archive.parent)
    if whole == len(corpus.data):
        for text in folder.glob(f"*.{pair}.*"):
            text.unlink()


def as_split(name: str, split: str, languages: tuple[str, str]) -> Path:
    """A corpus folder that holds just this set, under the name of the split."""

    def write(folder: Path) -> None:
        for language, lines in zip(languages, zip(*pairs, strict=True), strict=True):
            write_atomically(folder / f"{split}.{language}", "".join(f"{x}\n" for x in lines))

    pairs = read(name, languages)
    return cached(f"corpora/news-{digest((split, languages, pairs))}", write)
