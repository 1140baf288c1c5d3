"""The house decorators for hot loops."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

_compile: Any = numba.njit  # Its type stubs list only some of its options.
_SHARED: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """For a loop that Python calls: compiled on first use, free of the GIL, cached wherever that can be written."""
    # Numba's cache notices changes in the kernel's own file only, so borrowed files go into the cached name.
    borrowed = {inspect.getfile(each.py_func) for each in function.__globals__.values() if is_jitted(each)}
    for path in sorted(borrowed - {inspect.getfile(function)}):
        function.__qualname__ += f"_{zlib.crc32(Path(path).read_bytes()):x}"
    try:
        return _compile(function, cache=True, nogil=True, _nrt=True, **_SHARED)
    except RuntimeError:  # Numba found no writable folder.
        return _compile(function, nogil=True, _nrt=True, **_SHARED)


def step(function: Callable[..., Any]) -> Any:
    """For a part that only kernels call and that allocates nothing.

    It counts no references to its arrays, which would cost more than the work in a short loop.
    """
    return _compile(function, no_cpython_wrapper=True, _nrt=False, **_SHARED)


def inner_step(function: Callable[..., Any]) -> Any:
    """A step that runs for every row, and is pasted into its caller: passing its arrays would outweigh its work."""
    return _compile(function, no_cpython_wrapper=True, _nrt=False, forceinline=True, **_SHARED)


def vector_step(function: Callable[..., Any]) -> Any:
    """A step that meets no NaN, and whose sums may be taken in any order, so that they run in vector registers."""
    return _compile(function, no_cpython_wrapper=True, _nrt=False, fastmath=True, **_SHARED)


def plain(values: Any, dtype: Any) -> np.ndarray:
    """A writable C-ordered array. Every other dtype, order or writability would compile a kernel anew."""
    if type(values) is np.ndarray and values.dtype == dtype and values.flags.carray:
        return values  # Asking NumPy takes longer than a kernel's work on one case.
    return np.require(values, dtype, ["C", "W"])
