"""NumPy's dtypes from the extension module's descriptions, and arrays from its reads.

A read gives plain memory, in which each Python object is an index into a list. So every type has
a twin, `raw`, with integers in those places.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import DataWarning
from ._values import Reference, RegionReference, decoded

Array = NDArray[Any]
_INDEX = np.dtype("<u8")


@dataclass(frozen=True)
class Type:
    dtype: np.dtype[Any]
    raw: np.dtype[Any]
    members: dict[str, "Type"] = field(default_factory=dict)
    make: Callable[[Any, list[Any]], object] | None = None
    """Makes an object of its entry in the list."""

    def read(self, elements: _native.Elements) -> Array:
        memory, objects, is_rounded = elements.read()
        if is_rounded:
            message = "floats wider than NumPy's were rounded to float64"
            warnings.warn(message, DataWarning, stacklevel=2)
        return self.resolve(np.ndarray(elements.shape, self.raw, memory), objects)

    def resolve(self, raw: Array, objects: list[Any]) -> Array:
        if not self.dtype.hasobject:
            return raw
        if make := self.make:
            entries = map(objects.__getitem__, raw.ravel().tolist())
            made = entries if make is _as_listed else (make(entry, objects) for entry in entries)
            return np.fromiter(made, object, raw.size).view(self.base).reshape(raw.shape)
        out = np.zeros(raw.shape, self.base)
        for name, member in self.members.items():
            out[name] = member.resolve(raw[name], objects)
        return out

    @property
    def base(self) -> np.dtype[Any]:
        """The dtype of an array, in which an array type's dimensions have become its own."""
        return self.dtype.base


def type_of(described: tuple[Any, ...]) -> Type:
    """The metadata is h5py's, so that its `check_string_dtype` and the like work."""
    match described:
        case "number", code:
            return _plain(np.dtype(code))
        case "opaque", code:
            dtype = np.dtype(code)
            is_bytes = dtype.kind == "V"
            return _plain(dtype if is_bytes else np.dtype(code, metadata={"h5py_opaque": True}))
        case "enum", base, names:
            values = {decoded(name): value for name, value in names}
            return _plain(np.dtype(type_of(base).dtype.str, metadata={"enum": values}))
        case "complex", part:
            half = type_of(part).dtype
            return _plain(np.dtype(f"{half.str[0]}c{2 * half.itemsize}"))
        case "string", size, is_utf8:
            encoding = "utf-8" if is_utf8 else "ascii"
            return _plain(np.dtype(f"S{size}", metadata={"h5py_encoding": encoding}))
        case "array", count, row:
            item = type_of(row)
            shape = (count, *item.dtype.shape)
            dtype, raw = np.dtype((item.base, shape)), np.dtype((item.raw.base, shape))
            return Type(dtype, raw, item.members, item.make)
        case "record", size, fields:
            return _record(size, fields)
        case "variable string", is_utf8:
            return _object({"vlen": str if is_utf8 else bytes}, _as_listed)
        case "sequence", of:
            items = type_of(of)
            return _object(
                {"vlen": items.dtype},
                lambda memory, objects: items.resolve(np.frombuffer(memory, items.raw), objects),
            )
        case "reference", is_region:
            kind = RegionReference if is_region else Reference
            return _object({"ref": kind}, lambda parts, _: _reference(kind, parts))
    raise AssertionError(described)


def _as_listed(entry: Any, _: list[Any]) -> object:
    return entry


def _plain(dtype: np.dtype[Any]) -> Type:
    return Type(dtype, dtype)


def _object(metadata: dict[str, Any], make: Callable[[Any, list[Any]], object]) -> Type:
    return Type(np.dtype("O", metadata=metadata), _INDEX, make=make)


def _record(size: int, fields: list[tuple[bytes, int, tuple[Any, ...]]]) -> Type:
    names, offsets = [decoded(name) for name, _, _ in fields], [at for _, at, _ in fields]
    types = [type_of(described) for _, _, described in fields]

    def laid_out(formats: list[np.dtype[Any]]) -> np.dtype[Any]:
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})

    dtype, raw = laid_out([it.dtype for it in types]), laid_out([it.raw for it in types])
    return Type(dtype, raw, dict(zip(names, types, strict=True)))


def _reference(kind: type[Reference], parts: tuple[Any, ...]) -> Reference:
    match parts:
        case address, file, attribute, None:
            return Reference(address, file, attribute)
        case ():
            return kind()
    return RegionReference(*parts)


def string_encoding(dtype: np.dtype[Any]) -> str | None:
    """The encoding that a type of strings states."""
    metadata = dict(dtype.metadata or ())
    if dtype.kind == "O":
        kind = metadata.get("vlen")
        return "utf-8" if kind is str else "ascii" if kind is bytes else None
    return metadata.get("h5py_encoding", "ascii") if dtype.kind == "S" else None


def as_text(strings: Array, encoding: str, errors: str) -> Array:
    texts = (string.decode(encoding, errors) for string in strings.flat)
    return np.fromiter(texts, object, strings.size).reshape(strings.shape)
