"""The folder that keeps downloads, prepared corpora and compiled programs between runs."""

import contextlib
import hashlib
import os
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from data_pipeline.files import write_atomically


def cache_folder() -> Path:
    return Path(os.environ.get("LCMT_CACHE") or platformdirs.user_cache_dir("lcmt-jax"))


def digest(key: object) -> str:
    """A file name for anything whose `repr` says all about it."""
    return hashlib.sha256(repr(key).encode()).hexdigest()[:24]


def remembered(kind: str, key: object, compute: Callable[[], bytes]) -> bytes:
    """Only saves time, so a cache that is damaged or read-only does no harm."""
    path = cache_folder() / kind / digest(key)
    with contextlib.suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())
    content = compute()
    with contextlib.suppress(OSError):
        write_atomically(path, zlib.compress(content, level=1))
    return content


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder of that name. `build` fills it once, even if several runs ask together."""
    folder = cache_folder() / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
            except BaseException:  # It may be what filled the disk.
                shutil.rmtree(partial, ignore_errors=True)
                raise
            partial.rename(folder)
    return folder
