"""Prints random pairs of hyperslabs, and what libhdf5's operations make of each, as JSON lines.

Usage: python -m tools.algebra_vectors SEED COUNT
"""

import argparse
import ctypes
import json
import random
from collections.abc import Iterator

from h5py import h5f, h5s

from .fixtures.libhdf5 import LIBRARY, hid, identifier
from .selection_fixtures import Axis, Shape, hyperslab, serialize

OPERATIONS = {
    "intersection": h5s.SELECT_AND,
    "difference": h5s.SELECT_NOTB,
    "symmetric_difference": h5s.SELECT_XOR,
}
LONGEST_SIDE = {1: 60, 2: 14, 3: 7}


def image(space: h5s.SpaceID) -> str:
    if space.get_select_npoints() == 0:
        space.select_none()
    return serialize(space, h5f.LIBVER_V112)


def combine(a: h5s.SpaceID, operation: int, b: h5s.SpaceID) -> h5s.SpaceID:
    return h5s.SpaceID(identifier("H5Scombine_select", hid(a), operation, hid(b)))


def random_axis(rng: random.Random, size: int) -> Axis:
    start = rng.randrange(min(size, 4))
    block = rng.randint(1, min(size - start, 4))
    stride = block + rng.randrange(4)
    return start, stride, rng.randint(1, (size - start - block) // stride + 1), block


def random_hyperslab(rng: random.Random, shape: Shape) -> h5s.SpaceID:
    slabs = [[random_axis(rng, size) for size in shape] for _ in range(rng.choice((1, 1, 2, 3)))]
    # XOR, since OR into a regular selection can lose blocks.
    space = hyperslab(shape, *slabs, op=h5s.SELECT_XOR)
    return space if space.get_select_npoints() else random_hyperslab(rng, shape)


def spaced_out(rng: random.Random, count: int) -> h5s.SpaceID:
    """A hyperslab of `count` elements, of any rank."""
    lengths = []
    for _ in range(rng.randrange(3)):
        lengths.append(rng.choice([n for n in range(1, count + 1) if count % n == 0]))
        count //= lengths[-1]
    axes = [(rng.randrange(2), rng.randint(1, 2), length, 1) for length in (*lengths, count)]
    return hyperslab(tuple(start + stride * n for start, stride, n, _ in axes), axes)


def vector(rng: random.Random) -> dict[str, object]:
    rank = rng.randint(1, 3)
    shape = tuple(rng.randint(2, LONGEST_SIDE[rank]) for _ in range(rank))
    a, b = random_hyperslab(rng, shape), random_hyperslab(rng, shape)
    onto = spaced_out(rng, a.get_select_npoints())
    first = [rng.randrange(size) for size in shape]
    last = [rng.randrange(at, size) for at, size in zip(first, shape, strict=True)]
    corners = [(ctypes.c_uint64 * rank)(*corner) for corner in (first, last)]
    results = {name: combine(a, op, b) for name, op in OPERATIONS.items()}
    # OR of operands that overlap can lose blocks.
    rest = results["difference"]
    results["union"] = combine(rest, h5s.SELECT_OR, b) if rest.get_select_npoints() else b
    results["projection"] = h5s.SpaceID(
        identifier("H5Sselect_project_intersection", hid(a), hid(onto), hid(b))
    )
    return {
        "dims": shape,
        "operands": [image(a), image(b), image(onto)],
        "onto_dims": onto.shape,
        "results": {name: image(space) for name, space in results.items()},
        "start": first,
        "count": [end - at + 1 for at, end in zip(first, last, strict=True)],
        "touches": LIBRARY["H5Sselect_intersect_block"](hid(a), *corners) > 0,
    }


def lines(seed: int, count: int) -> Iterator[str]:
    rng = random.Random(seed)
    return (json.dumps(vector(rng), separators=(",", ":")) + "\n" for _ in range(count))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print libhdf5's results on random selections.")
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    args = parser.parse_args()
    print("".join(lines(args.seed, args.count)), end="")
