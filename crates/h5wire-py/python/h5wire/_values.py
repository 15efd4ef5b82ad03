"""Values that NumPy has no type for."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

Name = str | bytes


def encoded(name: Name) -> bytes:
    if isinstance(name, str):
        return name.encode("utf-8", "surrogateescape")
    if isinstance(name, bytes):
        return name
    raise TypeError(f"a name must be str or bytes, not {type(name).__name__}")


def decoded(name: bytes) -> str:
    """Bytes that are not UTF-8 survive as in `os.fsdecode`, so the name can be looked up again."""
    return name.decode("utf-8", "surrogateescape")


@dataclass(frozen=True, slots=True)
class Empty:
    """The value of a dataset or an attribute that has a type and no elements."""

    dtype: np.dtype[Any]
    shape: None = field(default=None, init=False, repr=False)
    size: None = field(default=None, init=False, repr=False)


@dataclass(frozen=True, slots=True)
class Reference:
    """A pointer to an object, which `file[reference]` opens. A null one is false."""

    address: int | None = None
    file: bytes | None = None
    """The name of the object's file, if it is another one."""
    attribute: bytes | None = None
    """In a reference to an attribute, its name."""

    def __bool__(self) -> bool:
        return self.address is not None


@dataclass(frozen=True, slots=True)
class RegionReference(Reference):
    """A pointer to elements of a dataset, which `file[reference][reference]` reads."""

    selection: bytes = field(default=b"", repr=False)
