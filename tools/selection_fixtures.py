"""Write fixtures/selections.jsonl: selections, and what libhdf5 says about each."""

import argparse
import ctypes
import io
import json
import math
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from h5py import h5f, h5p, h5s

Axis = tuple[int, int, int, int]  # start, stride, count, block
Shape = tuple[int, ...]

BOUNDS = {"v18": h5f.LIBVER_V18, "v110": h5f.LIBVER_V110, "v112": h5f.LIBVER_V112}
ENVELOPE_PREFIX = 7
LARGEST_ARRAY = 1000
CLIP_SIZES = range(11)


def serialize(space: h5s.SpaceID, low_bound: int) -> str:
    """h5py's `encode` takes no bounds, so call the C function."""
    access = h5p.create(h5p.FILE_ACCESS)
    access.set_libver_bounds(low_bound, h5f.LIBVER_LATEST)
    encode = ctypes.CDLL(h5s.__file__).H5Sencode2
    space_id, access_id = ctypes.c_int64(space.id), ctypes.c_int64(access.id)
    size = ctypes.c_size_t()
    encode(space_id, None, ctypes.byref(size), access_id)
    out = ctypes.create_string_buffer(size.value)
    if encode(space_id, out, ctypes.byref(size), access_id) < 0:
        raise RuntimeError("libhdf5 cannot encode the selection")
    extent = int.from_bytes(out.raw[3:ENVELOPE_PREFIX], "little")
    return out.raw[ENVELOPE_PREFIX + extent :].hex()


def read_order(space: h5s.SpaceID) -> list[int]:
    """The values that libhdf5 reads from an array that holds each element's index."""
    values = np.zeros(space.get_select_npoints(), np.int64)
    if values.size:
        with h5py.File(io.BytesIO(), "w") as file:
            file["indexes"] = np.arange(math.prod(space.shape)).reshape(space.shape)
            file["indexes"].id.read(h5s.create_simple(values.shape), space, values)
    return [int(value) for value in values]


def hyperslab(shape: Shape, *slabs: list[Axis], op: int = h5s.SELECT_OR) -> h5s.SpaceID:
    space = h5s.create_simple(shape)
    for number, axes in enumerate(slabs):
        start, stride, count, block = zip(*axes, strict=True)
        space.select_hyperslab(start, count, stride, block, op if number else h5s.SELECT_SET)
    return space


def box(*sides: tuple[int, int]) -> list[Axis]:
    return [(start, 1, 1, stop - start) for start, stop in sides]


def vector(kind: str, space: h5s.SpaceID, bounded: bool = True) -> dict[str, object]:
    small = math.prod(space.shape) <= LARGEST_ARRAY
    return {
        "dims": space.shape,
        "kind": kind,
        "images": {name: serialize(space, bound) for name, bound in BOUNDS.items()},
        "npoints": space.get_select_npoints() if bounded else None,
        "bounds": space.get_select_bounds() if bounded else None,
        "unlim_dim": None,
        "elements": read_order(space) if bounded and small else None,
    }


def unlimited(axes: list[Axis], dim: int) -> dict[str, object]:
    def clip(size: int) -> dict[str, object]:
        shape = tuple(size if d == dim else 8 for d in range(len(axes)))
        space = hyperslab(shape, axes, box(*((0, n) for n in shape)), op=h5s.SELECT_AND)
        points = [[int(c) for c in np.unravel_index(i, shape)] for i in read_order(space)]
        return {"size": size, "elements": points}

    described = vector("regular", hyperslab((8,) * len(axes), axes), bounded=False)
    return described | {"unlim_dim": dim, "clips": [clip(size) for size in CLIP_SIZES]}


def points(shape: Shape, *coordinates: Shape) -> dict[str, object]:
    space = h5s.create_simple(shape)
    space.select_elements(np.array(coordinates, np.uint64))
    return vector("points", space)


def vectors() -> Iterator[dict[str, object]]:
    nothing = h5s.create_simple((2, 5))
    nothing.select_none()
    yield vector("none", nothing)
    yield vector("all", h5s.create_simple((2, 5)))
    yield points((4, 5), (3, 4), (1, 1), (1, 2), (3, 4))
    yield vector("regular", hyperslab((6, 9), [(1, 3, 2, 2), (0, 4, 2, 3)]))
    yield vector("regular", hyperslab((4, 3, 5), [(0, 2, 2, 1), (0, 1, 3, 1), (0, 3, 2, 2)]))
    yield vector("regular", hyperslab((1,) * 31 + (7,), [(0, 1, 1, 1)] * 31 + [(2, 3, 2, 1)]))
    yield vector("blocks", hyperslab((6, 7), box((0, 5), (0, 2)), box((2, 4), (1, 7))))
    yield vector("blocks", hyperslab((4, 3, 3), box((0, 2), (0, 3), (0, 3)), box(*[(1, 3)] * 3)))
    yield unlimited([(1, 4, h5s.UNLIMITED, 3), (2, 3, 2, 1)], 0)
    yield unlimited([(0, 5, 2, 1), (3, 1, 1, h5s.UNLIMITED)], 1)
    for far in (2**16 - 1, 2**16, 2**32 - 1, 2**32):
        shape = (far + 9,)
        yield points(shape, (far,), (4,))
        yield vector("regular", hyperslab(shape, box((1, far + 1))))
        yield vector("regular", hyperslab(shape, [(far - 6, 2, 4, 1)]))
        yield vector("blocks", hyperslab(shape, box((2, 5)), box((far, far + 1))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write libhdf5's images of some selections.")
    parser.add_argument("folder", type=Path, nargs="?", default=Path("fixtures"))
    lines = (json.dumps(v, separators=(",", ":")) + "\n" for v in vectors())
    (parser.parse_args().folder / "selections.jsonl").write_text("".join(lines))
