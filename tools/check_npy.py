"""Holds `h5wire read --npy --select` against h5py and NumPy's own indexing.

python tools/check_npy.py PROGRAM FOLDER...
"""

import io
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

# The fixtures of broken mappings, on which libhdf5 crashes.
HOSTILE = "hostile.h5"
UNSUPPORTED = 4
MOST_DATASETS_PER_FILE = 30
MOST_ELEMENTS = 1 << 20


def random_index(shape: tuple[int, ...], rng: random.Random) -> tuple[Any, ...]:
    """Indexes and slices, also negative and out of range, with some dimensions left out."""

    def one(size: int) -> int | slice:
        if size and rng.random() < 0.25:
            return rng.randrange(-size, size)
        start = rng.choice((None, None, rng.randint(-size - 2, size)))
        stop = rng.choice((None, None, rng.randint(-size, size + 2)))
        return slice(start, stop, rng.choice((None, 1, 2, 5, -1, -3)))

    parts = [one(size) for size in shape]
    first, last = sorted(rng.randint(0, len(shape)) for _ in range(2))
    return (*parts[:first], *rng.choice(((), (..., *parts[last:]))))


def notation(part: Any) -> str:
    if isinstance(part, slice):
        return ":".join("" if n is None else str(n) for n in (part.start, part.stop, part.step))
    return "..." if part is ... else str(part)


def agree(want: NDArray[Any], got: NDArray[Any]) -> bool:
    if want.dtype.names:
        names = want.dtype.names
        return names == got.dtype.names and all(agree(want[n], got[n]) for n in names)
    if want.dtype.kind in "OS":
        return bool(want.tolist() == got.tolist())
    if want.dtype.type is np.longdouble:
        want = want.astype(got.dtype)
    has_nan = want.dtype.kind in "fc"
    return want.dtype.kind == got.dtype.kind and np.array_equal(want, got, equal_nan=has_nan)


def compare(program: str, dataset: h5py.Dataset, rng: random.Random) -> bool | None:
    """Whether the two agree, or None where one of them cannot read the dataset."""
    if dataset.shape is None or dataset.size > MOST_ELEMENTS:
        return None
    try:
        whole = dataset[...]
    except (KeyError, OSError, TypeError, ValueError):
        return None
    if whole.dtype.type is np.clongdouble:  # h5py takes any format of that size for the native one.
        return None
    index = random_index(dataset.shape, rng)
    slices, address = ",".join(map(notation, index)), h5py.h5o.get_info(dataset.id).addr
    command = [program, "read", "--npy", "-", "--follow", "--select", slices, dataset.file.filename]
    done = subprocess.run([*command, f"@{address}"], capture_output=True, check=False)
    if done.returncode:
        return None if done.returncode == UNSUPPORTED else False
    got = np.load(io.BytesIO(done.stdout), max_header_size=1 << 24)
    # An array type adds dimensions, which the selection leaves whole.
    index += (slice(None),) * (whole.ndim - dataset.ndim) if ... in index else (...,)
    want = whole[index]
    return want.shape == got.shape and agree(want, got)


def datasets(file: h5py.File, rng: random.Random) -> list[h5py.Dataset]:
    found: list[Any] = []
    file.visititems(lambda _, item: found.append(item) if isinstance(item, h5py.Dataset) else None)
    return rng.sample(found, min(len(found), MOST_DATASETS_PER_FILE))


def main() -> int:
    program, *folders = sys.argv[1:]
    outcomes = []
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
        if path.is_file() and path.name != HOSTILE and h5py.is_hdf5(path):
            rng = random.Random(path.name)
            with h5py.File(path, "r", locking=False) as file:
                for dataset in datasets(file, rng):
                    outcomes.append(compare(program, dataset, rng))
                    if outcomes[-1] is False:
                        print(f"{path}: {dataset.name!r} differs")
    passed, failed, skipped = map(outcomes.count, (True, False, None))
    print(f"npy: {passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
