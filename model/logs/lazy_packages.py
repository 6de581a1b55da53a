"""Importing one module of a library without all the others that its packages pull in."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def defer_packages(library: str) -> None:
    """From now on, each `__init__.py` of the library runs only when a name from it is needed."""
    sys.meta_path.insert(0, _Finder(library))


class _Finder:
    def __init__(self, library: str) -> None:
        self._library = library

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != self._library:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        run = super().exec_module

        def missing(name: str) -> object:
            if PathFinder.find_spec(f"{self.name}.{name}", module.__path__):
                return import_module(f"{self.name}.{name}")
            del vars(module)["__getattr__"]
            run(module)
            return getattr(module, name)

        vars(module)["__getattr__"] = missing
