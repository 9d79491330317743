"""Process-wide settings that suit our commands, but that a library must not impose."""

import contextlib
import ctypes
import os
import platform
from importlib.util import find_spec

from data_pipeline.support.cache import cache_folder
from data_pipeline.support.cores import usable_cores

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_ACCELERATOR_PACKAGES = ("jax_plugins", "libtpu")
MOST_CPU_DEVICES = 8


def set_up_jax(cpu_devices: int = MOST_CPU_DEVICES) -> None:
    """Tunes the allocator, makes CPU cores separate devices, and turns on the compilation cache.

    Splitting the batch between cores is faster than splitting each operation between them.
    """
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, or each step would return its buffers to the kernel and refault them.
        for option, value in ((_M_TRIM_THRESHOLD, 2**31 - 1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)
    import jax

    from lcmt_jax.devices.compilation_cache import replace_damaged_entries

    chosen = "device_count" in os.environ.get("XLA_FLAGS", "")
    if jax.config.values["jax_num_cpu_devices"] < 0 and not chosen:
        count = max(1, min(usable_cores(), cpu_devices, MOST_CPU_DEVICES))
        with contextlib.suppress(RuntimeError):  # JAX is in use already, and keeps its devices.
            jax.config.update("jax_num_cpu_devices", count)
            if count == usable_cores() and not any(map(find_spec, _ACCELERATOR_PACKAGES)):
                os.environ.setdefault("PJRT_NPROC", "1")  # Each core is a device: one thread each.
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    replace_damaged_entries()
