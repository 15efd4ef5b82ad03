"""Groups and files."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

from ._errors import NotFoundError, RefusedError, UnsupportedError
from ._object import Object
from ._opening import Opening
from ._source import Follow, Source, folders, limit, settled, thread_count
from ._values import Name, Reference, decoded, encoded

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class HardLink:
    """A link to an object itself."""


@dataclass(frozen=True, slots=True)
class SoftLink:
    """A link to a path in the same file, which need not exist."""

    path: str


@dataclass(frozen=True, slots=True)
class ExternalLink:
    """A link to a path in another file."""

    filename: str
    path: str


class Group(Object, Mapping[str, Any], kind="group"):
    """A mapping of names to groups, datasets and datatypes. A key can be a path or a reference."""

    def __getitem__(self, key: Name | Reference) -> Any:
        if isinstance(key, Reference):
            return self._reach(key)
        if not (path := encoded(key)):
            raise NotFoundError("no object has an empty name")
        return self._reach(path)

    def get(
        self,
        key: Name | Reference,
        default: Any = None,
        getclass: bool = False,
        getlink: bool = False,
    ) -> Any:
        """The object, or with `getlink` the link itself, or with `getclass` the class of either.

        `default` stands in for what is absent.
        """
        try:
            found = (
                self[key] if not getlink or isinstance(key, Reference) else self._link(encoded(key))
            )
        except NotFoundError:
            found = None
        if found is None:
            return default
        return type(found) if getclass else found

    def __contains__(self, key: object) -> bool:
        """Whether there is such a link, wherever it leads."""
        try:
            return isinstance(key, str | bytes) and self._link(encoded(key)) is not None
        except UnsupportedError:
            return True

    def _link(self, path: bytes) -> HardLink | SoftLink | ExternalLink | None:
        front, slash, name = (path.rstrip(b"/") or path).rpartition(b"/")
        try:
            group = self._handle.node.get(front + slash)
        except NotFoundError:
            return None
        if group.kind != "group" or not path:
            return None
        if name in (b"", b"."):
            return HardLink()
        match group.link(name):
            case None:
                return None
            case "hard", _, _:
                return HardLink()
            case "soft", target, _:
                return SoftLink(decoded(target))
            case "external", target, file:
                return ExternalLink(decoded(file), decoded(target))
        raise UnsupportedError(f"{decoded(path)!r} is a user-defined link")

    def __iter__(self) -> Iterator[str]:
        """The names as they were created if the group tracks that, and else sorted."""
        return map(decoded, self._handle.node.link_names())

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __len__(self) -> int:
        return len(self._handle.node.link_names())

    def items(self) -> ItemsView[str, Any]:
        """A link that leads nowhere, or to a file that may not be opened, has the value None."""
        return ItemsView(_Reachable(self))

    def values(self) -> ValuesView[Any]:
        return ValuesView(_Reachable(self))

    def visit(self, function: Callable[[str], T | None]) -> T | None:
        """Calls `function` with the path of each object below, once, until it returns a value."""
        results = (function(decoded(path)) for path, _ in self._handle.node.walk())
        return next((result for result in results if result is not None), None)

    def visititems(self, function: Callable[[str, Any], T | None]) -> T | None:
        """As `visit`, with the path and the object."""
        walk = self._handle.node.walk()
        results = (function(decoded(path), self._reach(path, node)) for path, node in walk)
        return next((result for result in results if result is not None), None)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)


class _Reachable(Mapping[str, Any]):
    def __init__(self, group: Group) -> None:
        self._group = group

    def __getitem__(self, name: str) -> Any:
        try:
            return self._group[name]
        except (NotFoundError, RefusedError):
            if self._group.get(name, getlink=True) in (None, HardLink()):
                raise
            return None

    def __iter__(self) -> Iterator[str]:
        return iter(self._group)

    def __len__(self) -> int:
        return len(self._group)


class File(Group, kind="file"):
    """An HDF5 file, open for reading. It is its own root group.

    `source` is a path, the file's bytes, or a seekable binary file object, which is never closed.

    `follow` lets external links, external storage and virtual datasets reach other files: those in
    or under the file's own folder if it is True, or else in the folders that it names.

    `salvage` reads what survives in a damaged file, with a `DataWarning` for each loss.

    `memory_limit` is the most bytes that one read may allocate; 64 GiB by default.

    `threads` is the most that decode the data chunks of one read; one for each core by default.
    """

    mode = "r"

    def __init__(
        self,
        source: Source,
        mode: Literal["r"] = "r",
        *,
        follow: Follow = False,
        salvage: bool = False,
        memory_limit: float | None = None,
        threads: int | None = None,
    ) -> None:
        if mode != "r":
            raise ValueError(f'h5wire only reads, so mode must be "r", not {mode!r}')
        threads = thread_count(threads)
        source, most = settled(source), limit("memory_limit", memory_limit)
        opening = Opening(source, folders(source, follow), bool(salvage), most, threads)
        self._enter(opening, opening.root.node, ())

    @property
    def filename(self) -> str | None:
        """The absolute path, if the source is one."""
        source = self._opening.source
        return source if isinstance(source, str) else None

    def close(self) -> None:
        """Ends the use of the file and of all its objects. Reads under way finish first."""
        self._opening.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _summary(self) -> str:
        return f" of {self.filename!r}" if self.filename else ""
