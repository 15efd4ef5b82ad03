"""Holds the installed wheel against h5py: links, attributes, properties, dtypes and values.

python tools/check_wheel.py FOLDER...
"""

import collections
import operator
import random
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import h5wire
import hdf5plugin  # noqa: F401
import numpy as np
import vbz_h5py_plugin  # noqa: F401

MOST_BYTES = 1 << 26
# The fixture of broken mappings, on which libhdf5 crashes.
HOSTILE = "hostile.h5"
PROPERTIES = (
    *("shape", "maxshape", "chunks", "ndim", "size", "is_virtual", "is_scale"),
    *("compression", "compression_opts", "shuffle", "fletcher32", "scaleoffset"),
)
# SZ, JPEG-LS, SZ3 and SPERR.
FILTERS_NOT_BUILT = frozenset((32017, 32018, 32024, 32028))
H5PY_ERRORS = (AssertionError, LookupError, OSError, RuntimeError, TypeError, ValueError)


def same_dtype(want: np.dtype[Any], got: np.dtype[Any]) -> bool:
    if want.subdtype or got.subdtype:
        # h5py nests an array of arrays, and h5wire gives one with all the dimensions.
        wanted, gotten = np.empty(0, want), np.empty(0, got)
        return wanted.shape == gotten.shape and same_dtype(wanted.dtype, gotten.dtype)
    if want.fields and got.fields:
        places = [[(k, v[1]) for k, v in it.items()] for it in (want.fields, got.fields)]
        is_alike = want.itemsize == got.itemsize and places[0] == places[1]
        return is_alike and all(same_dtype(want[k], got[k]) for k in want.fields)
    return want == got and metadata(want) == metadata(got)


def h5py_misreads(dtype: np.dtype[Any]) -> bool:
    """It takes any complex format of 32 bytes for the native one, does not swap the bytes in a
    sequence, and crashes on a sequence of regions."""
    if dtype.names:
        return any(h5py_misreads(dtype[name].base) for name in dtype.names)
    if isinstance(item := metadata(dtype).get("vlen"), np.dtype):
        is_region = metadata(item).get("ref") == "RegionReference"
        return is_region or not item.isnative or h5py_misreads(item.base)
    return dtype.type is np.clongdouble


def metadata(dtype: np.dtype[Any]) -> dict[str, Any]:
    return {key: getattr(it, "__name__", it) for key, it in (dtype.metadata or {}).items()}


def random_index(shape: tuple[int, ...], rng: random.Random) -> tuple[Any, ...]:
    """Of the indexes that h5py takes: integers, ascending slices and one ascending list."""

    def one(size: int) -> int | slice:
        if rng.random() < 0.25:
            return rng.randrange(-size, size)
        return slice(rng.randrange(size), rng.choice((None, size + 2)), rng.choice((1, 2, 5)))

    index: list[Any] = [one(size) for size in shape]
    if rng.random() < 0.4:
        axis = rng.randrange(len(shape))
        index[axis] = sorted(rng.sample(range(shape[axis]), min(shape[axis], 5)))
    return tuple(index)


class Comparison:
    """One file, as both have it."""

    def __init__(self, path: Path, tally: collections.Counter[str]) -> None:
        self.path, self.tally, self.rng = path, tally, random.Random(path.name)
        self.theirs, self.ours = h5py.File(path, locking=False), h5wire.File(path, follow=True)

    def hold(self, what: str, ask: Callable[[Any], Any], theirs: Any, ours: Any) -> None:
        try:
            want = ask(theirs)
        except H5PY_ERRORS:
            self.tally["h5py cannot read"] += 1
            return
        try:
            got = ask(ours)
            is_same = self.same(want, got)
        except (h5wire.Error, OSError) as error:
            if isinstance(error, h5wire.UnsupportedError) and lacks_filter(ours):
                self.tally["h5wire lacks the filter"] += 1
                return
            got, is_same = error, False
        self.tally["passed" if is_same else "failed"] += 1
        if not is_same:
            values = " ".join(f"{want!r:.200} is not {got!r:.200}".split())
            print(f"{self.path}: {theirs.name!r}: {what}: {values}")

    def same(self, want: Any, got: Any) -> bool:
        if isinstance(want, np.dtype):
            return same_dtype(want, got)
        if isinstance(want, h5py.Empty):
            return isinstance(got, h5wire.Empty) and same_dtype(want.dtype, got.dtype)
        if isinstance(want, h5py.Reference):
            return type(want).__name__ == type(got).__name__ and self.same_target(want, got)
        if type(want) is not type(got):
            return False
        if not isinstance(want, np.ndarray | np.generic):
            return bool(want == got)
        # h5py drops the metadata of a sequence's items.
        is_alike = want.dtype == got.dtype or same_dtype(want.dtype, got.dtype)
        if want.shape != got.shape or not is_alike:
            return False
        if want.dtype.names:
            records: Any = want
            return all(self.same(records[name], got[name]) for name in want.dtype.names)
        if want.dtype.hasobject:
            return all(map(self.same, want.flat, got.flat))
        return np.array_equal(want, got, equal_nan=want.dtype.kind in "fcmM")

    def same_target(self, want: Any, got: Any) -> bool:
        if not want or not got:
            return bool(want) == bool(got)
        try:
            target = self.theirs[want]
            region = target[want] if isinstance(want, h5py.RegionReference) else None
        except H5PY_ERRORS:
            return True
        if h5py.h5o.get_info(target.id).addr != self.ours[got].ref.address:
            return False
        return region is None or self.same(region, self.ours[got][got])

    def run(self) -> None:
        def visited(file: Any) -> list[str]:
            names: list[Any] = []
            file.visit(names.append)
            return list(map(text, names))

        with self.theirs, self.ours:
            self.hold("visit", visited, self.theirs, self.ours)
            for name in ["/", *visited(self.ours)]:
                try:
                    theirs = self.theirs[name.encode("utf-8", "surrogateescape")]
                except H5PY_ERRORS:
                    self.tally["h5py cannot read"] += 1
                else:
                    self.compare_object(theirs, self.ours[name])

    def compare_object(self, theirs: Any, ours: Any) -> None:
        self.hold("kind", lambda it: type(it).__name__, theirs, ours)
        self.hold("attributes", lambda it: list(map(text, it.attrs)), theirs, ours)
        for name in ours.attrs:
            self.compare_attribute(name.encode("utf-8", "surrogateescape"), theirs, ours)
        if isinstance(theirs, h5py.Group):
            self.hold("links", lambda it: list(map(text, it)), theirs, ours)
            return
        if self.can_judge(lambda: theirs.dtype):
            self.hold("dtype", operator.attrgetter("dtype"), theirs, ours)
            if isinstance(theirs, h5py.Dataset):
                self.compare_dataset(theirs, ours)

    def can_judge(self, dtype: Callable[[], np.dtype[Any]]) -> bool:
        try:
            can = not h5py_misreads(dtype().base)
        except H5PY_ERRORS:
            can = False
        self.tally["h5py cannot read"] += not can
        return can

    def compare_attribute(self, name: bytes, theirs: Any, ours: Any) -> None:
        if self.can_judge(lambda: theirs.attrs.get_id(name).dtype):
            self.hold(f"attribute {name!r}", lambda it: it.attrs[name], theirs, ours)

    def compare_dataset(self, theirs: Any, ours: Any) -> None:
        for name in PROPERTIES:
            self.hold(name, operator.attrgetter(name), theirs, ours)
        self.hold("dims", lambda it: [(dim.label, dim.keys()) for dim in it.dims], theirs, ours)
        # h5wire gives what unwritten elements read as, and h5py also a value that is never used.
        if theirs.id.get_create_plist().get_fill_time() != h5py.h5d.FILL_TIME_NEVER:
            self.hold("fillvalue", operator.attrgetter("fillvalue"), theirs, ours)
        if ours.nbytes > MOST_BYTES:
            self.tally["too large"] += 1
            return
        self.hold("values", operator.itemgetter(()), theirs, ours)
        if ours.shape and ours.size:
            index = random_index(ours.shape, self.rng)
            self.hold(f"values at {index}", operator.itemgetter(index), theirs, ours)


def lacks_filter(item: Any) -> bool:
    return not FILTERS_NOT_BUILT.isdisjoint(getattr(item, "filter_ids", ()))


def text(name: str | bytes) -> str:
    return name if isinstance(name, str) else name.decode("utf-8", "surrogateescape")


def main() -> int:
    warnings.simplefilter("ignore", h5wire.DataWarning)
    tally: collections.Counter[str] = collections.Counter()
    for path in sorted(path for folder in sys.argv[1:] for path in Path(folder).rglob("*")):
        if path.is_file() and path.name != HOSTILE and h5py.is_hdf5(path):
            Comparison(path, tally).run()
            tally["files"] += 1
    print("wheel:", ", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items())))
    return 1 if tally["failed"] or not tally["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
