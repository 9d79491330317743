"""Replaces damaged entries in JAX's cache of compiled programs.

JAX does not write an entry atomically, so a kill or a full disk can truncate it. JAX then warns and
compiles the program at every start, because it never overwrites an entry. Its warning is the only
public sign of this, and comes just before it would write the entry.
"""

import contextlib
import re
import warnings
import zlib
from pathlib import Path
from typing import Any

import jax

_UNREADABLE = "Error reading persistent compilation cache entry for '([^']*)'"


def replace_damaged_entries() -> None:
    """From now on, an entry that JAX cannot read is removed instead of warned about."""
    show = warnings.showwarning

    def remove_or_show(message: Warning | str, *arguments: Any, **options: Any) -> None:
        unreadable = re.match(_UNREADABLE, str(message))
        if not (unreadable and _remove_damaged(unreadable[1])):
            show(message, *arguments, **options)

    warnings.showwarning = remove_or_show
    warnings.filterwarnings("always", _UNREADABLE)


def _remove_damaged(program: str) -> bool:
    """Whether any entry was removed. Each shape of a program has an entry under its name."""
    removed = False
    for entry in Path(jax.config.values["jax_compilation_cache_dir"]).glob(f"{program}-*-cache"):
        with contextlib.suppress(OSError):
            try:
                zlib.decompress(entry.read_bytes())
            except zlib.error:  # If JAX uses zstd, sound entries go too, and are compiled again.
                entry.unlink()
                removed = True
    return removed
