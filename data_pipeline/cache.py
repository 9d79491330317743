"""The folder that keeps downloads, prepared corpora and compiled programs between runs."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("LCMT_CACHE") or platformdirs.user_cache_dir("lcmt-jax"))


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder of that name. `build` fills it once, even if several runs ask together."""
    folder = cache_folder() / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder
