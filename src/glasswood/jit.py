"""The house decorators for hot loops.

Numba's cache notices changes in the caller's file only, so a kernel and all that it calls stay in one file.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

_compile: Any = numba.njit  # Its type stubs list only some of its options.


def kernel(function: Callable[..., Any]) -> Any:
    """For a loop that Python calls: compiled on first use, free of the GIL, cached wherever that can be written."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": True, "no_cfunc_wrapper": True}
    try:
        return _compile(function, cache=True, **options)
    except RuntimeError:  # Numba found no writable folder.
        return _compile(function, **options)


def step(function: Callable[..., Any]) -> Any:
    """For a part that only kernels call and that allocates nothing.

    It counts no references to its arrays, which would cost more than the work in a short loop.
    """
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    return _compile(function, no_cpython_wrapper=True, **options)


def plain(values: Any, dtype: Any) -> np.ndarray:
    """A writable C-ordered array. Every other dtype, order or writability would compile a kernel anew."""
    return np.require(values, dtype, ["C", "W"])
