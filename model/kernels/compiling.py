"""How kernels are compiled and kept on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime no reference is counted, which would cost more than most kernels' work.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Numba compiles a kernel again for each narrower integer and each literal that it is called with.
widen = cast(Callable[[Any], int], np.int64)
ONE = widen(1)


def kernel(function: Function) -> Function:
    """Compiles a function that only other kernels call."""
    return cast(Function, njit(function, no_cpython_wrapper=True, **OPTIONS))


def inlined(function: Function) -> Function:
    """A kernel so small that a call would cost more than its body."""
    return cast(Function, njit(function, no_cpython_wrapper=True, forceinline=True, **OPTIONS))


def entry_point(function: Function) -> Function:
    """Compiles a function that Python calls, and keeps it on disk with all that it calls."""
    dispatcher = njit(function, nogil=True, **OPTIONS)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = _FolderCache(function)
    return cast(Function, dispatcher)


class _FolderCache(FunctionCache):  # type: ignore[misc]
    """Numba watches only a function's own file. This cache is named after all the files there."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
        digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]
        name = f"{self._impl.filename_base}.{digest}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, source_stamp=digest)
