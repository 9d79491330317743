"""The folder that keeps downloads, prepared corpora and compiled programs between runs."""

import contextlib
import hashlib
import json
import logging
import os
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from data_pipeline.support.files import flush, write_atomically

logger = logging.getLogger(__name__)

_SIZES = ".sizes.json"


def cache_folder() -> Path:
    return Path(os.environ.get("LCMT_CACHE") or platformdirs.user_cache_dir("lcmt-jax"))


def digest(key: object) -> str:
    """A short hash of `repr(key)`, for use as a file name."""
    return hashlib.sha256(repr(key).encode()).hexdigest()[:24]


def remembered(kind: str, key: object, compute: Callable[[], bytes]) -> bytes:
    """The result of `compute()`, cached on disk under `key`.

    If the cache is damaged or read-only, the result is simply computed again.
    """
    path = cache_folder() / kind / digest(key)
    with contextlib.suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())
    content = compute()
    with contextlib.suppress(OSError):
        write_atomically(path, zlib.compress(content, level=1))
    return content


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """Returns the cache folder `name`, calling `build` to fill it if needed.

    A lock ensures that only one process builds it. It is rebuilt if a file has gone missing, as
    happens on a cluster's scratch disk.
    """
    folder = cache_folder() / name
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(f"{folder}.lock")
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        logger.info("Waiting for another process, which is making %s", folder)
        held = lock.acquire()
    with held:
        if not _is_whole(folder):
            _build(folder, build)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _SIZES).read_text("utf-8"))
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, ValueError):
        return False


def _build(folder: Path, build: Callable[[Path], None]) -> None:
    partial = Path(f"{folder}.partial")
    for old in (folder, partial):
        shutil.rmtree(old, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        files = [path for path in partial.rglob("*") if path.is_file()]
        flush(files)
        sizes = {str(path.relative_to(partial)): path.stat().st_size for path in files}
        write_atomically(partial / _SIZES, json.dumps(sizes))
    except BaseException:  # Free the space, in case the build failed because the disk is full.
        shutil.rmtree(partial, ignore_errors=True)
        raise
    partial.rename(folder)
