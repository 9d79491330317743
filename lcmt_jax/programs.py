"""Keeps traced programs on disk, so that a later start neither traces nor compiles them."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax
import jax

from data_pipeline.cache import remembered
from lcmt_jax.model.attending import has_cudnn_attention


def traced(function: Callable[..., Any], name: str, *examples: Any) -> Callable[..., list[Any]]:
    """`function` for arguments shaped like `examples`, with its result as a flat list.

    `name` must tell apart all functions. Nothing is kept unless JAX keeps what it compiles too.
    """
    shapes, tree = jax.tree.flatten(examples)

    def flat(*arrays: Any) -> list[Any]:
        return jax.tree.leaves(function(*jax.tree.unflatten(tree, arrays)))

    def export() -> bytes:
        return bytes(jax.export.export(jax.jit(flat))(*shapes).serialize())

    program = flat
    if jax.config.values["jax_compilation_cache_dir"]:
        devices = jax.local_devices()[0].device_kind
        key = (name, shapes, tree, devices, code_version(), sorted(_options().items()))
        program = jax.export.deserialize(bytearray(remembered("programs", key, export))).call
    return lambda *arguments: program(*jax.tree.leaves(arguments))


@functools.cache
def code_version() -> str:
    """Changes with any code that a traced program could hold."""
    digest = hashlib.sha256(f"{jax.__version__} {flax.__version__}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _options() -> dict[str, Any]:
    names = ("jax_enable_x64", "jax_default_matmul_precision")
    return {name: jax.config.values[name] for name in names} | {"fused": has_cudnn_attention()}
