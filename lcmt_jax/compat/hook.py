"""The import hook that applies the tables of `moved.py`."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from lcmt_jax.compat.moved import ARGUMENTS, ATTRIBUTES, MODULES, NAMES

_PATCHED = {*NAMES, *(name.partition(":")[0] for name in (*ARGUMENTS, *ATTRIBUTES))}


class Finder(MetaPathFinder):
    """Finds the modules that have moved, and adds old names to modules as they are imported."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MODULES:
            is_package = any(other.startswith(f"{name}.") for other in MODULES)
            return ModuleSpec(name, _MovedLoader(), is_package=is_package)
        if name in _PATCHED and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _PatchingLoader(name, spec.origin)
            return spec
        return None


class _MovedModule(ModuleType):
    """Stands at a module's old path, and passes reads and writes on to its new one."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [name for name in dir(self) if not name.startswith("_")]
        if name in NAMES.get(self.__name__, ()) or name.startswith("__"):
            return _old_name(self.__name__, name)
        return getattr(self._new_module(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or isinstance(value, ModuleType):
            super().__setattr__(name, value)
            return
        module = self._new_module()
        vars(self).setdefault("__originals__", {}).setdefault(name, getattr(module, name, None))
        setattr(module, name, value)

    def __delattr__(self, name: str) -> None:
        """`mock.patch` undoes its write by deleting the name."""
        if name in vars(self).get("__originals__", ()):
            setattr(self._new_module(), name, self.__originals__.pop(name))
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        return sorted({*dir(self._new_module()), *NAMES.get(self.__name__, ())})

    def _new_module(self) -> ModuleType:
        return importlib.import_module(MODULES[self.__name__])


class _MovedLoader(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _MovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        # Some modules are imported only for their effect, such as keeping TensorFlow off the GPU.
        importlib.import_module(MODULES[module.__name__])


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if module.__name__ in NAMES:
            vars(module)["__getattr__"] = functools.partial(_old_name, module.__name__)
        for target, renames in ARGUMENTS.items():
            if target.startswith(f"{module.__name__}:"):
                *parents, name = target.partition(":")[2].split(".")
                _accept_old_arguments(functools.reduce(getattr, parents, module), name, renames)
        for target, renames in ATTRIBUTES.items():
            if target.startswith(f"{module.__name__}:"):
                _add_old_attributes(getattr(module, target.partition(":")[2]), renames)


def _old_name(module: str, name: str) -> Any:
    if name not in NAMES.get(module, ()):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new = NAMES[module][name]
    return pkgutil.resolve_name(new if ":" in new else f"{MODULES.get(module, module)}:{new}")


def _accept_old_arguments(owner: Any, name: str, renames: Mapping[str, str]) -> None:
    function: Callable[..., Any] = getattr(owner, name)

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        # `dataclasses.replace` passes the new name too, so the old one has to win.
        for old in renames.keys() & kwargs.keys():
            kwargs[renames[old]] = kwargs.pop(old)
        return function(*args, **kwargs)

    setattr(owner, name, staticmethod(wrapper) if name == "__new__" else wrapper)


def _add_old_attributes(cls: type, renames: Mapping[str, str]) -> None:
    for old, new in renames.items():
        member = getattr(cls, new, None)
        setattr(cls, old, member if callable(member) else _alias(new))
    for method in ("__new__", "_replace") if issubclass(cls, tuple) else ("__init__",):
        _accept_old_arguments(cls, method, renames)


def _alias(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, to: setattr(self, name, to))
