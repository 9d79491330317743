"""Multi30k (Elliott et al. 2016, Barrault et al. 2018): English and Czech image captions."""

import hashlib
import os
import urllib.request
from http.client import HTTPException
from pathlib import Path

from data_pipeline.support.cache import cache_folder
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import sha256

LANGUAGES = ("en", "cs")
BASE_URL = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw"
)
PUBLISHED_NAMES = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
SHA256 = {
    "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "train.cs.gz": "a65adb8b32e3bc664f21ecba7a6e7f6950fd1f405e135f7c312faabdb6255077",
    "valid.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "valid.cs.gz": "b63226e05c4bd5dd6a42897d74b86a1b9d2c31498252c572b1ea7f7996927fcc",
    "test.en.gz": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "test.cs.gz": "200a4a74cc9560f051924abb9803be008d1908d77f747e9141aeb86dfd2797f1",
}


def download() -> Path:
    """Fetches what is missing or damaged, from `LCMT_MULTI30K_URL` if that names a mirror."""
    base = os.environ.get("LCMT_MULTI30K_URL", BASE_URL).rstrip("/")
    folder = cache_folder() / "corpora" / "multi30k"
    for name, checksum in SHA256.items():
        if (folder / name).is_file() and sha256(folder / name) == checksum:
            continue
        split, _, ending = name.partition(".")
        url = f"{base}/{PUBLISHED_NAMES[split]}.{ending}"
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                data = response.read()
        except (OSError, ValueError, HTTPException) as error:
            raise InputError(
                f"{url}: cannot be downloaded ({type(error).__name__}); check the network, or "
                "set data.corpus to a folder that holds the corpus"
            ) from error
        if hashlib.sha256(data).hexdigest() != checksum:
            raise InputError(f"{url}: has the wrong checksum; try again or use a mirror")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
