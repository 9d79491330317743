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
    """The cache's folder of that name. `build` fills it once, even if several runs ask together.

    It is built again if it has lost a file, as folders on a cluster's scratch disk do.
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
    except BaseException:  # It may be what filled the disk.
        shutil.rmtree(partial, ignore_errors=True)
        raise
    partial.rename(folder)
