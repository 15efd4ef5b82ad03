"""What groups, datasets and committed datatypes have in common."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from . import _native
from ._errors import RequestError, UnsupportedError
from ._opening import Opening
from ._types import as_text, string_encoding, type_of
from ._values import Empty, Name, Reference, decoded, encoded

if TYPE_CHECKING:
    from ._group import File, Group

# The paths and references that lead from the root to an object. A name would not do for a pickle:
# an object in another file, or one that only a reference reaches, has none here.
Route = tuple[bytes | Reference, ...]


class Object:
    _classes: ClassVar[dict[str, type[Any]]] = {}
    _opening: Opening
    _route: Route

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            Object._classes[kind] = cls

    @classmethod
    def _at(cls, opening: Opening, node: _native.Node, route: Route) -> Self:
        made = cls.__new__(cls)
        made._enter(opening, node, route)
        return made

    def _enter(self, opening: Opening, node: _native.Node, route: Route) -> None:
        self._opening, self._handle, self._route = opening, opening.hold(node), route
        self._identity = (opening.identity, node.file_name, node.address)

    def _reach(self, step: bytes | Reference, node: _native.Node | None = None) -> Any:
        """The object one step on, whose node the caller may have already."""
        node = node or _follow(self._handle.node, step)
        if node.kind not in self._classes:
            raise UnsupportedError(f"{step!r} is no group, dataset or datatype")
        return self._classes[node.kind]._at(self._opening, node, (*self._route, step))

    @property
    def name(self) -> str | None:
        """The path that led here. An object that only references reach has none."""
        path = self._handle.node.path()
        return None if path is None else decoded(path)

    @property
    def attrs(self) -> "Attributes":
        return Attributes(self)

    @property
    def file(self) -> "File":
        """The file that was opened, also for an object behind an external link."""
        file: File = self._classes["file"]._at(self._opening, self._opening.root.node, ())
        return file

    @property
    def parent(self) -> "Group":
        if (name := self.name) is None:
            raise RequestError("an object that has no name has no parent")
        parent: Group = self.file[posixpath.dirname(name)]
        return parent

    @property
    def ref(self) -> Reference:
        return Reference(self._handle.node.address)

    def __bool__(self) -> bool:
        """Whether the file is open."""
        return bool(self._handle)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Object) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (type(self), self._opening, self._route)

    def __dask_tokenize__(self) -> object:
        return type(self).__name__, repr(self._identity)

    def __repr__(self) -> str:
        about = f"{self.name!r}{self._summary()}" if self else "of a closed file"
        return f"<h5wire.{type(self).__name__} {about}>"

    def _summary(self) -> str:
        return ""


def _follow(node: _native.Node, step: bytes | Reference) -> _native.Node:
    if isinstance(step, bytes):
        return node.get(step)
    if step.address is None:
        raise RequestError("the reference is null")
    return node.at(step.address, step.file)


def _reopen(kind: type[Object], opening: Opening, route: Route) -> Object:
    node = opening.root.node
    for step in route:
        node = _follow(node, step)
    return kind._at(opening, node, route)


class Datatype(Object, kind="datatype"):
    """A datatype that has a name in the file."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return type_of(self._handle.node.datatype()).dtype


class Attributes(Mapping[str, Any]):
    """An object's attributes, by name. Strings of variable length are `str`, as in h5py."""

    def __init__(self, owner: Object) -> None:
        self._owner = owner

    def __getitem__(self, name: Name) -> Any:
        elements, is_null = self._owner._handle.node.attribute(encoded(name))
        kind = type_of(elements.datatype())
        if is_null:
            return Empty(kind.dtype)
        values = kind.read(elements)
        self._owner._opening.warn_of_losses()
        if values.dtype.hasobject and string_encoding(values.dtype):
            values = as_text(values, "utf-8", "surrogateescape").view(values.dtype)
        return values[()] if values.ndim == 0 else values

    def __contains__(self, name: object) -> bool:
        node = self._owner._handle.node
        return isinstance(name, str | bytes) and node.has_attribute(encoded(name))

    def __iter__(self) -> Iterator[str]:
        """The names as they were created if the object tracks that, and else sorted."""
        return map(decoded, self._owner._handle.node.attribute_names())

    def __len__(self) -> int:
        return len(self._owner._handle.node.attribute_names())

    def __repr__(self) -> str:
        return f"<attributes of {self._owner!r}>"
