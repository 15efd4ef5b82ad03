"""From one dtype to another, as libhdf5 converts: members by name, and integers clamped."""

from typing import Any

import numpy as np

from ._types import Array


def converted(values: Array, dtype: np.dtype[Any]) -> Array:
    """The values already have the dimensions of an array type."""
    if dtype.base.kind not in "iu" and not dtype.base.names:
        return np.asarray(values, dtype.base)
    out = np.zeros(values.shape, dtype.base)
    assign(out, values)
    return out


def assign(out: Array, values: Array) -> None:
    """A member that `values` lacks stays as it is."""
    if out.dtype.names and values.dtype.names:
        for name in set(out.dtype.names) & set(values.dtype.names):
            assign(out[name], values[name])
    elif out.dtype.kind in "iu" and values.dtype.kind in "iuf":
        _clamp(out, values)
    elif bool(out.dtype.names) != bool(values.dtype.names):
        raise TypeError(f"cannot convert {values.dtype} to {out.dtype}")
    else:
        out[...] = values


def _clamp(out: Array, values: Array) -> None:
    limits = np.iinfo(out.dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        out[...] = values
        if not np.can_cast(values.dtype, out.dtype):
            np.copyto(out, limits.max, where=values >= limits.max)
            np.copyto(out, limits.min, where=values <= limits.min)
