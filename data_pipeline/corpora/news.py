"""The WMT news test sets, and any other that sacreBLEU knows, by names such as `wmt20`."""

import http.client
from pathlib import Path
from typing import Any

from data_pipeline.corpora.parallel import Pair, ParallelFiles
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.errors import InputError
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
    try:
        files = (corpus.get_source_file(pair), corpus.get_reference_files(pair)[0])
    except (OSError, http.client.HTTPException, SystemExit) as error:
        raise InputError(
            f"test set {name}: cannot be downloaded ({error!r}); run `sacrebleu --download {name} "
            f"-l {pair}` where there is a network, and point SACREBLEU to its folder"
        ) from error
    return list(ParallelFiles(Path(files[0]), Path(files[1])))


def as_split(name: str, split: str, languages: tuple[str, str]) -> Path:
    """A corpus folder that holds just this set, under the name of the split."""

    def write(folder: Path) -> None:
        for language, lines in zip(languages, zip(*pairs, strict=True), strict=True):
            write_atomically(folder / f"{split}.{language}", "".join(f"{x}\n" for x in lines))

    pairs = read(name, languages)
    return cached(f"corpora/news-{digest((split, languages, pairs))}", write)
