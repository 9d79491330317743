"""Reads the TOML tables that ship inside the package."""

import functools
import tomllib
from importlib import resources
from typing import Any


@functools.cache
def read_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files(package) / f"{name}.toml").read_text("utf-8"))
