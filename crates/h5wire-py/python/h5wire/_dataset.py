"""Datasets."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._convert import assign, converted
from ._dimension import Dimension
from ._errors import RequestError
from ._index import read_index
from ._object import Object
from ._types import Array, Type, as_text, string_encoding, type_of
from ._values import Empty, Reference, RegionReference, decoded, encoded

# Iteration reads about this many bytes ahead, or one row of data chunks up to the second size.
_ROWS_BYTES = 1 << 20
_MOST_ROWS_BYTES = 1 << 28

# The filters that h5py has a property or a word for.
_DEFLATE, _SHUFFLE, _FLETCHER32, _SZIP, _SCALE_OFFSET, _LZF = 1, 2, 3, 4, 6, 32000
_COMPRESSIONS = {_DEFLATE: "gzip", _LZF: "lzf", _SZIP: "szip"}
_SZIP_NEAREST_NEIGHBOUR = 32


class _Sliceable:
    """What NumPy, Dask and xarray ask of an array."""

    shape: Any
    dtype: Any

    def __getitem__(self, key: Any) -> Any:
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        return len(self.shape or ())

    @property
    def size(self) -> int | None:
        return None if self.shape is None else math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar or an empty dataset has no length")
        return int(self.shape[0])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a dataset cannot become an array without a copy")
        if self.shape is None:
            raise TypeError("an empty dataset cannot become an array")
        values = np.asarray(self[...])
        return values if dtype is None else converted(values, np.dtype(dtype))


class Dataset(Object, _Sliceable, kind="dataset"):
    """An array in the file. Indexing it reads.

    It takes NumPy's indexes, the names of a record's members, and a `RegionReference`.
    """

    @functools.cached_property
    def _type(self) -> Type:
        return type_of(self._handle.node.datatype())

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._type.dtype

    @property
    def shape(self) -> Any:
        """A tuple of sizes, or None for a dataset that is `Empty`."""
        shape = self._handle.dataset.shape
        return None if shape is None else tuple(shape)

    @property
    def maxshape(self) -> tuple[int | None, ...] | None:
        """The size that each dimension can grow to; None where it is unlimited."""
        return None if self.shape is None else tuple(self._handle.dataset.max_shape)

    @property
    def nbytes(self) -> int:
        return (self.size or 0) * self.dtype.itemsize

    @property
    def chunks(self) -> tuple[int, ...] | None:
        chunks = self._handle.dataset.chunk_shape
        return None if chunks is None else tuple(chunks)

    @property
    def is_virtual(self) -> bool:
        return self._handle.dataset.is_virtual

    @property
    def is_scale(self) -> bool:
        return self._handle.dataset.is_scale()

    @property
    def filter_ids(self) -> tuple[int, ...]:
        """In the order that the writer applied them."""
        return tuple(number for number, _, _ in self._handle.dataset.filters())

    @property
    def filter_names(self) -> tuple[str, ...]:
        return tuple(name for _, name, _ in self._handle.dataset.filters())

    def _parameters(self, wanted: int) -> list[int]:
        filters = self._handle.dataset.filters()
        return next((values for number, _, values in filters if number == wanted), [])

    @property
    def compression(self) -> str | None:
        """`"gzip"`, `"lzf"`, `"szip"`, or `"unknown"` for the rest of `filter_names`."""
        numbers = set(self.filter_ids) - {_SHUFFLE, _FLETCHER32, _SCALE_OFFSET}
        words = (word for number, word in _COMPRESSIONS.items() if number in numbers)
        return next(words, "unknown" if numbers else None)

    @property
    def compression_opts(self) -> int | tuple[str, int] | None:
        match self.compression, self._parameters(_DEFLATE), self._parameters(_SZIP):
            case "gzip", [level, *_], _:
                return level
            case "szip", _, [options, pixels, *_]:
                return "nn" if options & _SZIP_NEAREST_NEIGHBOUR else "ec", pixels
        return None

    @property
    def shuffle(self) -> bool:
        return _SHUFFLE in self.filter_ids

    @property
    def fletcher32(self) -> bool:
        return _FLETCHER32 in self.filter_ids

    @property
    def scaleoffset(self) -> int | None:
        return next(iter(self._parameters(_SCALE_OFFSET)[1:]), None)

    @property
    def fillvalue(self) -> Any:
        """What an element that was never written reads as."""
        if elements := self._handle.dataset.fill_value():
            return self._type.read(elements)[()]
        if not self.dtype.hasobject:
            return np.zeros((), self.dtype)[()]
        # NumPy makes the objects None, and the numbers beside them 0.
        blank = np.empty((), self.dtype)
        if string_encoding(blank.dtype):
            blank.fill(b"")
        return blank[()]

    @property
    def dims(self) -> tuple[Dimension, ...]:
        """The label and the scales of each dimension."""
        # In netCDF a scale belongs to its own dimension, and in h5py it does not.
        is_scale = self.is_scale
        return tuple(
            Dimension(
                decoded(label),
                None if name is None else decoded(name),
                () if is_scale else tuple(self._reach(Reference(it.address), it) for it in scales),
            )
            for label, name, scales in self._handle.dataset.dimensions()
        )

    def __getitem__(self, key: Any) -> Any:
        given = key if isinstance(key, tuple) else (key,)
        names = [index for index in given if isinstance(index, str)]
        indexes = tuple(index for index in given if not isinstance(index, str))
        if self.shape is None:
            if any(index is not ... for index in given):
                raise RequestError("an empty dataset cannot be sliced")
            return Empty(self.dtype)
        values = self._read(indexes, names[0] if len(names) == 1 else names or None)
        keeps_array = not self.shape and any(index is ... for index in indexes)
        return values[()] if values.ndim == 0 and not keeps_array else values

    def _read(self, indexes: tuple[Any, ...], members: str | Sequence[str] | None = None) -> Array:
        dataset, kind = self._handle.dataset, self._type
        packed = None if members is None else self._dtype_of(members)

        def read(elements: _native.Elements) -> Array:
            if isinstance(members, str):
                return kind.members[members].read(elements.field(encoded(members)))
            values = kind.read(elements)
            return values if members is None else values[list(members)].astype(packed)

        match indexes:
            case [RegionReference() as region]:
                if region.address != self._handle.node.address:
                    raise RequestError("the region reference does not point to this dataset")
                elements, shape = dataset.region(region.selection)
                values = read(elements)
                values = values.reshape(*shape, *values.shape[1:]) if shape else values[0, ...]
            case _:
                values = read_index(dataset, indexes, read, self.dtype.itemsize)
        self._opening.warn_of_losses()
        return values

    def _dtype_of(self, members: str | Sequence[str]) -> np.dtype[Any]:
        known = self.dtype.names or ()
        for name in [members] if isinstance(members, str) else members:
            if name not in known:
                raise RequestError(f"{self.name} has no member {name!r}; it has {list(known)}")
        if isinstance(members, str):
            return self.dtype[members]
        return np.dtype([(name, self.dtype[name]) for name in members])

    def __iter__(self) -> Iterator[Any]:
        count = len(self)
        row_bytes = max(1, self.nbytes // max(1, count))
        chunk_rows = self.chunks[0] if self.chunks else 1
        rows = chunk_rows * max(1, _ROWS_BYTES // (chunk_rows * row_bytes))
        rows = min(rows, max(1, _MOST_ROWS_BYTES // row_bytes))
        return (row for start in range(0, count, rows) for row in self[start : start + rows])

    def iter_chunks(self, sel: Any = None) -> Iterator[tuple[slice, ...]]:
        """The slices of each data chunk, or of its part in `sel`, which has an index per axis."""
        if self.chunks is None:
            raise TypeError("the dataset is not stored in chunks")
        indexes = [slice(None)] * self.ndim if sel is None else sel
        indexes = indexes if isinstance(indexes, Sequence) else [indexes]
        if len(indexes) != self.ndim:
            raise RequestError(f"expected an index for each of {self.ndim} axes, not {sel!r}")
        return itertools.product(*map(_chunk_sides, indexes, self.shape, self.chunks))

    def read_direct(self, dest: Array, source_sel: Any = None, dest_sel: Any = None) -> None:
        """Reads a part into a part of `dest`, and converts as `astype` does."""
        if self.shape is None:
            raise TypeError("an empty dataset has nothing to read")
        place: tuple[Any, ...] = np.index_exp[... if dest_sel is None else dest_sel]
        # With an ellipsis, even one element is an array.
        place += () if any(index is ... for index in place) else (...,)
        part = dest[place]
        assign(part, self._read(np.index_exp[... if source_sel is None else source_sel]))
        if not np.may_share_memory(part, dest):
            dest[place] = part

    def asstr(self, encoding: str | None = None, errors: str = "strict") -> "DatasetView":
        """A view that reads strings as `str`, by default in the encoding that the file states."""
        if not (stated := string_encoding(self.dtype)):
            raise TypeError(f"{self.name} holds {self.dtype}, and no strings")
        convert = functools.partial(as_text, encoding=encoding or stated, errors=errors)
        return DatasetView(self, np.dtype(object), convert=convert)

    def astype(self, dtype: DTypeLike) -> "DatasetView":
        """A view that converts what it reads, with members matched by name and integers clamped."""
        convert = functools.partial(converted, dtype=np.dtype(dtype))
        return DatasetView(self, np.dtype(dtype), convert=convert)

    def fields(self, names: str | Sequence[str]) -> "DatasetView":
        """A view of one member of each record, or of records with only these members."""
        return DatasetView(self, self._dtype_of(names), members=names)

    def _summary(self) -> str:
        return f": shape {self.shape}, {self.dtype}"


def _chunk_sides(index: Any, size: int, chunk: int) -> list[slice]:
    picked = range(size)[index]
    if isinstance(picked, int):
        return [slice(picked, picked + 1, 1)]
    if picked.step != 1:
        raise RequestError(f"expected a slice without a step, not {index}")
    starts = range(picked.start // chunk * chunk, picked.stop, chunk) if picked else ()
    return [slice(max(start, picked.start), min(start + chunk, picked.stop), 1) for start in starts]


class DatasetView(_Sliceable):
    """What `asstr`, `astype` and `fields` give. It is indexed like its dataset."""

    def __init__(
        self,
        dataset: Dataset,
        dtype: np.dtype[Any],
        members: str | Sequence[str] | None = None,
        convert: Callable[[Array], Array] = np.asarray,
    ) -> None:
        self._dataset, self._members, self._convert = dataset, members, convert
        self.shape, self.dtype = dataset.shape, dtype

    def __getitem__(self, key: Any) -> Any:
        if self.shape is None:
            return Empty(self.dtype)
        indexes = key if isinstance(key, tuple) else (key,)
        values = self._convert(self._dataset._read(indexes, self._members))
        return values[()] if values.ndim == 0 else values
