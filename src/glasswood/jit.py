"""The house decorator for hot loops.

Numba's cache notices changes in the caller's file only, so a kernel and all that it calls stay in one file.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, release the GIL, and cache wherever a cache folder can be written."""
    try:
        return numba.njit(function, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:  # Numba found no writable folder.
        return numba.njit(function, nogil=True, error_model="numpy")


def inline(function: Callable[..., Any]) -> Any:
    """A small helper that is pasted into the kernels that call it."""
    return numba.njit(function, inline="always", error_model="numpy")


def plain(values: Any, dtype: Any) -> np.ndarray:
    """A writable C-ordered array. Every other dtype, order or writability would compile a kernel anew."""
    return np.require(values, dtype, ["C", "W"])
