"""Refuses an output that would overwrite one of the command's inputs."""

import argparse
import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from data_pipeline.support.cache import cache_folder
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import descriptor_of

OUTPUTS = ("output", "problems", "markdown", "latex", "save_scores", "workdir")
"""The flags that name what a command writes. Every other path is an input."""
_MODEL_FILE = re.compile(r"\.(json|safetensors|bin|model|spm|npz|ya?ml|udpipe)$|vocab")
_COMPANIONS = {
    r"\.index|\.dict|\.dict\.dz": (".index", ".dict", ".dict.dz"),
    r"\.dic|\.aff": (".dic", ".aff"),
    r"\.term\.\w+": (".[a-z][a-z]",),  # WMT23's terms, and its text in each language.
}
"""Endings, and those of the files with the same name that are read with them."""


def check_outputs(arguments: argparse.Namespace, *more: Path, in_place: bool = False) -> None:
    """Raises `InputError` if an output is an input or another output, by any name or link.

    Args:
        arguments: Any command's arguments.
        *more: Files that the command writes beside those that its flags name.
        in_place: Whether `--output` is the same kind of thing as INPUT, and so may replace it.
    """
    outputs = [(name, path) for name in OUTPUTS if (path := vars(arguments).get(name))]
    outputs += [("output", path) for path in more]
    for index, (name, output) in enumerate(outputs):
        if output.exists() and not output.is_file():  # A folder, a terminal or /dev/null.
            continue
        flag = "--" + name.replace("_", "-")
        if any(_is_same(output, other) for _, other in outputs[:index]):
            raise InputError(f"{output}: would be written twice; give another {flag}")
        for role, path in _inputs(arguments) if output.exists() else ():
            is_allowed = in_place and (name, role) == ("output", "input")
            if not is_allowed and _is_read(output, path):
                raise InputError(
                    f"{output}: is read as the {role.replace('_', ' ')}, and would be "
                    f"overwritten; give another {flag}"
                )


def input_paths(arguments: argparse.Namespace) -> Iterator[Path]:
    """The files that the command's flags name, and those directly in a model's folder."""
    for name, path in _inputs(arguments):
        yield from path.iterdir() if name == "model" and path.is_dir() else [path]


def check_not_among(arguments: argparse.Namespace, documents: Sequence[Path]) -> None:
    """Raises `InputError` if an output is one of an input folder's `documents`."""
    for name in OUTPUTS:
        output = vars(arguments).get(name)
        if output and output.is_file() and any(map(output.samefile, documents)):
            raise InputError(
                f"{output}: is read as the input, and would be overwritten; give another --{name}"
            )


def _inputs(arguments: argparse.Namespace) -> Iterator[tuple[str, Path]]:
    """Each path that the command may read, with the name of its argument."""
    values = {name: value for name, value in vars(arguments).items() if name not in OUTPUTS}
    if values.get("input", "") in (None, Path("-")):
        values["input"] = Path("/dev/stdin")
    if "model" in values:  # A name on the hub, or no name, stands for a folder in the cache.
        named = [Path(values["model"]).expanduser()] if values["model"] else []
        values["model"] = [*named, *(cache_folder() / "models").glob("*/")]
    if values.get("hunspell"):  # It may be named without an ending.
        values["hunspell"] = [values["hunspell"], Path(f"{values['hunspell']}.dic")]
    for name, value in values.items():
        for path in value if isinstance(value, list) else [value]:
            if isinstance(path, Path):
                yield name, path
                yield from ((f"{name}'s other file", other) for other in _companions(path))
                if corpus := str(path).partition(":")[2]:  # As in test:FOLDER.
                    yield name, Path(corpus)


def _companions(path: Path) -> Iterator[Path]:
    if path.suffix == ".npz":  # Marian's files lie beside it.
        yield from (file for file in path.parent.glob("*") if _MODEL_FILE.search(file.name))
    for own, endings in _COMPANIONS.items():
        if named := re.fullmatch(f"(.*?)({own})", path.name):
            for ending in endings:
                yield from path.parent.glob(glob.escape(named[1]) + ending)


def _is_read(output: Path, path: Path) -> bool:
    """Whether `output` is the input `path`, or a file that must survive in that folder.

    A folder may also hold an earlier output, which may be replaced. So the files refused are a
    model's, and any that `output` links to under another name, as the user did not name those.
    """
    if not path.is_dir():
        return _is_same(output, path)
    real = output.resolve()
    name = output.name if descriptor_of(output) is None else real.name  # As for /dev/stdout.
    files = [file for file in path.iterdir() if _is_same(output, file)]
    if real.is_relative_to(path.resolve()):
        files.append(real)
    return any(_MODEL_FILE.search(file.name) or file.name != name for file in files)


def _is_same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
