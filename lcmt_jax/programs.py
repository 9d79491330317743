"""Keeps traced programs on disk, so that a later start neither traces nor compiles them."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax
import jax

from data_pipeline.cache import remembered
from data_pipeline.encoding import layout
from lcmt_jax.model.products import on_cpu

_OPTIONS = ("jax_compilation_cache_dir", "jax_enable_x64", "jax_default_matmul_precision")


def _code_version() -> str:
    digest = hashlib.sha256(f"{jax.__version__} {flax.__version__}".encode())
    for path in (Path(layout.__file__), *sorted(Path(__file__).parent.rglob("*.py"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()


CODE_VERSION = _code_version()
"""Changes with any code that a program could hold. It is read on import, as that code is."""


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
    # An accelerator's programs hold kernels, such as cuDNN's, that JAX refuses to export.
    if jax.config.values["jax_compilation_cache_dir"] and on_cpu():
        options = [jax.config.values[option] for option in _OPTIONS]
        key = (name, shapes, tree, CODE_VERSION, options)
        program = jax.export.deserialize(bytearray(remembered("programs", key, export))).call
    return lambda *arguments: program(*jax.tree.leaves(arguments))
