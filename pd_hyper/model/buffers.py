"""Memory for results."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

_LARGE_BYTES = 1 << 20


def new_array(shape: tuple[int, ...], dtype: Any) -> Any:
    """``np.empty``, but a large array comes from Arrow's pool, which reuses freed pages.

    NumPy would ask the system for new ones, and clearing those takes as long as a simple verb.
    """
    dtype = np.dtype(dtype)
    size = math.prod(shape) * dtype.itemsize
    if size < _LARGE_BYTES or dtype.hasobject:
        return np.empty(shape, dtype)
    return np.frombuffer(pa.allocate_buffer(size), dtype).reshape(shape)
