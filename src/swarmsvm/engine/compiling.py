"""How the inner loops are compiled, and the arrays that they read fastest."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np


def compiled(
    *fastmath: str, allocates: bool = False, inline: bool = False
) -> Callable[[Callable], Any]:
    """Compile with numba, allowing these liberties with floating point.

    numba's cache notices no change in another file: after an edit, delete ``__pycache__``.
    """

    def decorate(function: Callable) -> Any:
        # Reference counting (_nrt) costs as much as an SMO step's arithmetic.
        options: Any = {"nogil": True, "error_model": "numpy", "_nrt": allocates}
        options |= {"forceinline": inline, "fastmath": set(fastmath), "no_cfunc_wrapper": True}
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # there is no folder that the cache could be written to
            return numba.njit(**options)(function)

    return decorate


vectorised = compiled("contract", "nnan", "nsz")
inlined = numba.njit(inline="always")


def aligned(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """Return an empty array that starts on a 64-byte cache line, which wide vectors load faster."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def aligned_copy(array: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """Return a copy that is :func:`aligned`."""
    copy = aligned(array.shape, dtype)
    copy[:] = array
    return copy
