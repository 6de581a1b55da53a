"""The arrays that kernels work in."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from model.kernels.vectors import LANES

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]

CACHE_LINE = 64


def padded(size: int, multiple: int = LANES) -> int:
    return -(-size // multiple) * multiple


def aligned(*shape: int) -> Floats:
    """Zeros that begin on a cache line. They take up memory only once they are written to."""
    size = math.prod(shape) * np.float32().itemsize
    space = np.zeros(size + CACHE_LINE, np.uint8)
    start = -space.ctypes.data % CACHE_LINE
    return space[start : start + size].view(np.float32).reshape(shape)


def ints(*shape: int) -> Ints:
    return np.zeros(shape, np.int32)
