"""Keeps traced programs on disk, so that a later start neither traces nor compiles them."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax
import jax

from data_pipeline.encoding import layout
from data_pipeline.support.cache import remembered
from lcmt_jax.devices.hosts import DEVICES, on_cpu

_TRACED_PACKAGES = ("decoding", "devices", "model", "inference/engine")
_OPTIONS = ("jax_compilation_cache_dir", "jax_enable_x64", "jax_default_matmul_precision")


def traced_sources() -> list[Path]:
    """The files whose code can end up in a traced function."""
    folders = (Path(__file__).parents[1] / name for name in _TRACED_PACKAGES)
    return [Path(layout.__file__), *sorted(path for f in folders for path in f.rglob("*.py"))]


def _code_version() -> str:
    digest = hashlib.sha256(f"{jax.__version__} {flax.__version__}".encode())
    for path in traced_sources():
        digest.update(path.read_bytes())
    return digest.hexdigest()


CODE_VERSION = _code_version()
"""A hash of all code that can be traced. It is taken on import, to match the code that runs."""


def traced(function: Callable[..., Any], name: str, *examples: Any) -> Callable[..., list[Any]]:
    """`function`, traced for arguments shaped like `examples`. It returns its results as a list.

    The results may be nested in tuples, lists and dicts, but not in named tuples.

    `name` is part of the cache key, so it must differ between functions. The trace is saved only on
    a CPU, and only if JAX's compilation cache is on.
    """
    shapes, tree = jax.tree.flatten(examples)

    def flat(*arrays: Any) -> list[Any]:
        results = function(*jax.tree.unflatten(tree, arrays))
        return list(results) if isinstance(results, tuple | list) else jax.tree.leaves(results)

    def export() -> bytes:
        return bytes(jax.export.export(jax.jit(flat))(*shapes).serialize())

    program = flat
    # An accelerator's programs hold kernels, such as cuDNN's, that JAX refuses to export.
    if jax.config.values["jax_compilation_cache_dir"] and on_cpu():
        options = [jax.config.values[option] for option in _OPTIONS]
        key = (name, shapes, tree, CODE_VERSION, options)
        program = jax.export.deserialize(bytearray(remembered("programs", key, export))).call
    return lambda *arguments: program(*jax.tree.leaves(arguments))


def on_each_device(
    function: Callable[..., Any], name: str, mesh: jax.sharding.Mesh, shared: Any, rows: Any
) -> list[Any]:
    """Computes `function(*shared, *rows)` on all devices, and returns it as `traced` does.

    Every device gets the whole of `shared`, and an equal part of the first axis of `rows`.
    """

    def shard_shape(x: Any, parts: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct((len(x) // parts, *x.shape[1:]), x.dtype)

    program = traced(
        function,
        name,
        *jax.tree.map(lambda x: shard_shape(x, 1), shared),
        *jax.tree.map(lambda x: shard_shape(x, mesh.size), rows),
    )
    whole, split = jax.P(), jax.P(DEVICES)
    return jax.shard_map(
        lambda shared, rows: program(*shared, *rows),
        mesh=mesh,
        in_specs=(whole, split),
        out_specs=split,
        check_vma=False,
    )(shared, rows)
