"""The arguments that `File`, `check` and `manifest` share."""

import contextlib
import io
import math
import numbers
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol, runtime_checkable

NO_LIMIT = 2**64 - 1


@runtime_checkable
class Seekable(Protocol):
    """A binary file object."""

    def read(self, size: int, /) -> bytes | None: ...
    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...


PathName = str | os.PathLike[str]
Source = PathName | bytes | bytearray | memoryview | Seekable
Follow = bool | PathName | Iterable[PathName]
Settled = str | bytes | Seekable
Given = str | bytes | tuple[Callable[[int, int], bytes], int]

# A file object has one position, however often it was opened.
_turns: weakref.WeakValueDictionary[int, "_Turns"] = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()


class _Turns:
    """Lets threads take turns on a file object."""

    def __init__(self, file: Seekable) -> None:
        self.file, self.lock = file, threading.RLock()

    def size(self) -> int:
        with self.lock:
            self.file.seek(0, io.SEEK_END)
            return self.file.tell()

    def read(self, offset: int, length: int) -> bytes:
        parts = []
        with self.lock:
            self.file.seek(offset)
            while length > 0 and (part := self.file.read(length)):
                parts.append(part)
                length -= len(part)
        return b"".join(parts)


def settled(source: Source) -> Settled:
    """The source in a form that a change of folder, or of a buffer, does not touch."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, io.TextIOBase):
        raise TypeError('the file object gives text; open it with mode "rb"')
    # Some of fsspec's file objects are paths too.
    if isinstance(source, Seekable):
        if isinstance(source, io.IOBase) and not source.seekable():
            raise io.UnsupportedOperation("HDF5 needs a file object that can seek; pass its bytes")
        return source
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise TypeError(f"expected a path, bytes or a seekable binary file object, not {kind}")
    path = os.fsdecode(source)
    if re.match(r"[A-Za-z][\w+.-]+://", path) and not Path(path).exists():
        raise ValueError(f"{path!r} is a URL; pass a file object, as from fsspec.open(url).open()")
    return str(Path(path).absolute())


def given(source: Settled) -> Given:
    """The source as the extension module takes it."""
    if isinstance(source, str):
        # Python's own error has the file's name.
        Path(source).stat()
    if isinstance(source, str | bytes):
        return source
    turns = _turns_on(source)
    return turns.read, turns.size()


@contextlib.contextmanager
def borrowed(source: Settled) -> Iterator[Given]:
    """As `given`, for one call. A file object gets its position back, for what reads it next."""
    if isinstance(source, str | bytes):
        yield given(source)
        return
    turns, position = _turns_on(source), source.tell()
    try:
        yield given(source)
    finally:
        with turns.lock:
            source.seek(position)


def _turns_on(file: Seekable) -> _Turns:
    with _turns_lock:
        return _turns.setdefault(id(file), _Turns(file))


def folders(source: Settled, follow: Follow) -> list[str]:
    """Where other files may lie."""
    if follow is False:
        return []
    if follow is True:
        if not isinstance(source, str):
            raise ValueError("follow=True needs a path as the source; name a folder instead")
        return [str(Path(source).resolve().parent)]
    named = [follow] if isinstance(follow, str | os.PathLike) else follow
    return [str(Path(folder).absolute()) for folder in named]


def thread_count(threads: int | None) -> int | None:
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    return threads


def limit(name: str, value: float | None) -> int | None:
    """A whole number from 0 on, such as `1e9`, where `math.inf` is the largest."""
    if value is None:
        return None
    if value == math.inf:
        return NO_LIMIT
    if not isinstance(value, numbers.Real) or value % 1 != 0:
        raise TypeError(f"{name} must be a whole number or math.inf, not {value!r}")
    if value < 0:
        raise ValueError(f"{name} cannot be negative; math.inf lifts it")
    return min(math.floor(value), NO_LIMIT)
