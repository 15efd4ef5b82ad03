"""One opening of a file, which all its objects share."""

import collections
import threading
import uuid
import warnings
import weakref
from pathlib import Path
from typing import Any

from . import _native
from ._errors import DataWarning
from ._source import Settled, given


class Handle:
    """What keeps the file open for one object. Closing empties them all."""

    def __init__(self, node: _native.Node) -> None:
        self._node: _native.Node | None = node
        self._dataset: _native.Dataset | None = None

    def __bool__(self) -> bool:
        return self._node is not None

    def close(self) -> None:
        self._node = self._dataset = None

    @property
    def node(self) -> _native.Node:
        if (node := self._node) is None:
            raise ValueError("the file is closed")
        return node

    @property
    def dataset(self) -> _native.Dataset:
        node = self.node
        if (dataset := self._dataset) is None:
            dataset = self._dataset = node.dataset()
        return dataset


class Opening:
    def __init__(
        self,
        source: Settled,
        folders: list[str],
        salvage: bool,
        memory_limit: int | None,
        threads: int | None,
    ) -> None:
        self.source, self._options = source, (folders, salvage, memory_limit, threads)
        self._losses: collections.deque[str] = collections.deque()
        self._handles: weakref.WeakSet[Handle] = weakref.WeakSet()
        self._lock = threading.Lock()
        settings = {
            "folders": folders,
            "memory_limit": memory_limit,
            "threads": threads,
            "on_absent_source": self._losses.append,
            "on_loss": self._losses.append if salvage else None,
        }
        self.root = self.hold(_native.open(given(source), settings))
        self.identity: object = uuid.uuid4()
        """The same for two openings that read the same."""
        if isinstance(source, str):
            status = Path(source).stat()
            self.identity = (source, status.st_size, status.st_mtime_ns, repr(self._options))

    def __reduce__(self) -> tuple[Any, ...]:
        return Opening, (self.source, *self._options)

    def hold(self, node: _native.Node) -> Handle:
        handle = Handle(node)
        with self._lock:
            self._handles.add(handle)
        return handle

    def close(self) -> None:
        with self._lock:
            for handle in self._handles:
                handle.close()

    def warn_of_losses(self) -> None:
        """This waits until a read has ended, so that a warning that is an error can be raised."""
        with self._lock:
            losses = [self._losses.popleft() for _ in range(len(self._losses))]
        for message in dict.fromkeys(losses):
            warnings.warn(message, DataWarning, stacklevel=3)
