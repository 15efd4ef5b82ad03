"""The labels and scales of a dataset's dimensions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._errors import NotFoundError
from ._values import decoded

if TYPE_CHECKING:
    from ._dataset import Dataset


@dataclass(frozen=True, slots=True)
class Dimension:
    """One of `Dataset.dims`. It holds its scales, by position and by name."""

    label: str
    name: str | None
    """The label, or else the dimension's name in netCDF."""
    _scales: tuple["Dataset", ...]

    def values(self) -> list["Dataset"]:
        return list(self._scales)

    def keys(self) -> list[str]:
        names = [scale.attrs.get("NAME", "") for scale in self._scales]
        return [decoded(name) if isinstance(name, bytes) else str(name) for name in names]

    def items(self) -> list[tuple[str, "Dataset"]]:
        return list(zip(self.keys(), self._scales, strict=True))

    def __getitem__(self, key: int | str) -> "Dataset":
        if not isinstance(key, str):
            return self._scales[key]
        if key not in (names := self.keys()):
            raise NotFoundError(f"no scale is named {key!r}; there are {names}")
        return self._scales[names.index(key)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._scales)
