"""NumPy's indexing, as slices and points that the extension module reads.

One list of indexes is read a run at a time, so that each data chunk is decoded once. In chunks of
10 rows, `[[31, 2, 5, 2]]` reads `2:6` and `31:32`, and takes the rows from those.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._errors import IndexCountError
from ._types import Array

# Without data chunks, indexes that lie within this many bytes are read together.
_RUN_BYTES = 1 << 16
_POINTS_AT_ONCE = 1 << 20

Read = Callable[[_native.Elements], Array]


def read_index(dataset: _native.Dataset, key: tuple[Any, ...], read: Read, itemsize: int) -> Array:
    shape = dataset.shape or []
    parts = [part for index in key for part in _parts(index)]
    if sum(part is ... for part in parts) > 1:
        raise IndexCountError("an index can only have a single ellipsis ('...')")
    given = sum(part is not None and part is not ... for part in parts)
    if given > len(shape):
        raise IndexCountError(f"too many indices: {given} for a dataset of shape {tuple(shape)}")
    gap = next((at for at, part in enumerate(parts) if part is ...), len(parts))
    parts[gap : gap + 1] = [slice(None)] * (len(shape) - given)

    indexes = [part for part in parts if part is not None]
    axes = [_checked(index, axis, shape[axis]) for axis, index in enumerate(indexes)]
    lists = [axis for axis, index in enumerate(axes) if isinstance(index, np.ndarray)]
    if len(lists) > 1:
        if any(isinstance(part, slice | None) for part in parts):
            raise TypeError("several arrays of indices need an array or an integer for every axis")
        return _read_points(dataset, np.broadcast_arrays(*map(np.uint64, axes)), read)
    values = (
        _read_list(dataset, axes, lists[0], read, itemsize)
        if lists
        else read(dataset.slice(_notation(axes)))
    )
    if len(indexes) == len(parts):
        return values
    added: list[Any] = [
        [None]
        if part is None
        else [slice(None)] * (1 if isinstance(part, slice) else np.ndim(part))
        for part in parts
    ]
    return values[(*itertools.chain(*added), ...)]


class _Masked:
    """Where a mask is true along one of its axes, which has `size` elements."""

    ndim = 1

    def __init__(self, indexes: Array, size: int) -> None:
        self.indexes, self.size = indexes, size


def _parts(index: Any) -> list[Any]:
    """What an index stands for, one for each axis that it takes."""
    if index is None or index is ... or isinstance(index, slice):
        return [index]
    if isinstance(index, int | np.integer) and not isinstance(index, bool):
        return [int(index)]
    array = np.asarray(index)
    if array.dtype == bool and array.ndim:
        return list(map(_Masked, array.nonzero(), array.shape))
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"expected integers, slices, '...', None or a mask, not {index!r:.60}")
    return [array if array.ndim else int(array)]


def _checked(index: Any, axis: int, size: int) -> Any:
    """The index, counted from the start."""
    if isinstance(index, slice):
        return index
    if isinstance(index, _Masked):
        if index.size != size:
            raise IndexError(f"the mask has {index.size} elements on axis {axis} of size {size}")
        return index.indexes.astype(np.uint64)
    is_one = isinstance(index, int)
    for end in [index] if is_one else [index.min(), index.max()] if index.size else []:
        if not -size <= int(end) < size:
            raise IndexError(f"index {end} is out of bounds for axis {axis} with size {size}")
    if is_one:
        return index % size
    # A negative index wraps around 2^64 twice.
    return index.astype(np.uint64) + (index < 0) * np.uint64(size)


def _notation(axes: list[Any]) -> str:
    def bound(value: Any) -> str:
        return "" if value is None else str(operator.index(value))

    return ",".join(
        f"{bound(it.start)}:{bound(it.stop)}:{bound(it.step)}" if isinstance(it, slice) else str(it)
        for it in axes
    )


def _read_list(
    dataset: _native.Dataset, axes: list[Any], axis: int, read: Read, itemsize: int
) -> Array:
    """As in h5py, the list's axis stays where it is, whatever integers stand around it."""

    def rows(start: int, stop: int) -> _native.Elements:
        return dataset.slice(_notation([*axes[:axis], slice(start, stop), *axes[axis + 1 :]]))

    wanted: Array = axes[axis].ravel()
    place = sum(isinstance(index, slice) for index in axes[:axis])
    before: tuple[Any, ...] = (slice(None),) * place
    if chunks := dataset.chunk_shape:
        span = chunks[axis]
    else:
        row_bytes = itemsize * math.prod((dataset.shape or [])[axis + 1 :])
        span = max(1, _RUN_BYTES // max(1, row_bytes))

    none = read(rows(0, 0))
    front, back = none.shape[:place], none.shape[place + 1 :]
    out = np.empty((*front, wanted.size, *back), none.dtype)
    order = wanted.argsort(kind="stable")
    edges = np.flatnonzero(np.diff(wanted[order] // np.uint64(span))) + 1
    for positions in np.split(order, edges) if wanted.size else []:
        run = wanted[positions]
        values = read(rows(int(run[0]), int(run[-1]) + 1))
        out[(*before, positions)] = values[(*before, run - run[0])]
    return out.reshape(*front, *axes[axis].shape, *back)


def _read_points(dataset: _native.Dataset, coordinates: Any, read: Read) -> Array:
    points = np.stack([each.ravel() for each in coordinates], axis=1)
    starts = range(0, len(points) or 1, _POINTS_AT_ONCE)
    parts = [read(dataset.points(points[at : at + _POINTS_AT_ONCE].ravel())) for at in starts]
    values = np.concatenate(parts, dtype=parts[0].dtype)
    return values.reshape(coordinates[0].shape + values.shape[1:])
