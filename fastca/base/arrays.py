"""The few array operations that the array API standard leaves out."""

from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, device, is_cupy_array

Array: TypeAlias = Any
"""A dense array of NumPy, CuPy or another array API library."""


def to_host(x: Array) -> np.ndarray:
    """Return `x` as a NumPy array. Every trip from a device to the host passes through here."""
    if isinstance(x, np.ndarray | np.generic):
        return np.asarray(x)
    if is_cupy_array(x):
        return x.get()
    return np.from_dlpack(x)


def like(values: Any, model: Array, dtype: Any = None) -> Array:
    """Return `values` in the library and on the device of `model`."""
    return array_namespace(model).asarray(values, dtype=dtype, device=device(model))


def divide(numerator: Array | float, denominator: Array) -> Array:
    """Divide, giving 0 where the denominator is 0."""
    xp = array_namespace(denominator)
    return numerator / xp.where(denominator == 0, xp.inf, denominator)


def read_only(x: np.ndarray) -> np.ndarray:
    """Return a contiguous view through which `x` cannot be changed."""
    view = np.ascontiguousarray(x).view()
    view.flags.writeable = False
    return view


def largest(x: Array) -> np.ndarray:
    """Return, on the host, the largest magnitude in each row of `x`."""
    xp = array_namespace(x)
    return to_host(xp.maximum(xp.max(x, axis=1), -xp.min(x, axis=1)))
