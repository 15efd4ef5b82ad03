"""Has libhdf5 write one of the benchmark's inputs.

Usage: python -m tools.bench_inputs KIND BOUND SCALE FILE
"""

import argparse
import ctypes
import functools
import importlib
import itertools
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from h5py import h5a, h5d, h5f, h5p, h5s, h5t, h5z

from .fixtures.libhdf5 import call, hid

BOUNDS = {"earliest": h5f.LIBVER_EARLIEST, "latest": h5f.LIBVER_LATEST}


def header(file: h5py.File, attributes: int) -> None:
    """Nothing follows the header in the file, so it grows in place and stays one header chunk."""
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_attr_phase_change(*((64, 6) if attributes else (8, 6)))
    dataset = file.create_dataset(
        "data", (100, 64, 64), "<f4", chunks=(10, 16, 16), shuffle=True, compression=4,
        dcpl=creation,
    )  # fmt: skip
    for i in range(attributes):
        h5a.create(dataset.id, b"attribute %02d" % i, h5t.IEEE_F64LE, h5s.create(h5s.SCALAR))


def datasets(file: h5py.File, scale: int) -> None:
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    space, scalar = h5s.create_simple((4, 4)), h5s.create(h5s.SCALAR)
    values, value = np.ones((4, 4), "<f4"), np.ones((), "<f8")
    for i in range(20_000 * scale):
        dataset = h5d.create(file.id, b"dataset%06d" % i, h5t.IEEE_F32LE, space, dcpl=creation)
        dataset.write(h5s.ALL, h5s.ALL, values, mtype=h5t.IEEE_F32LE)
        for name in (b"gain", b"offset"):
            h5a.create(dataset, name, h5t.IEEE_F64LE, scalar).write(value, mtype=h5t.IEEE_F64LE)


def small_chunks(file: h5py.File, scale: int) -> None:
    dataset = file.create_dataset("data", (1000 * scale, 800), "<f4", chunks=(2, 2))
    for row in range(0, len(dataset), 20):
        dataset[row : row + 20] = np.arange(row * 800, (row + 20) * 800).reshape(20, 800)


def field(file: h5py.File, scale: int, **filters: object) -> None:
    """A smooth field with noise."""
    dataset = file.create_dataset("data", (4096 * scale, 4096), "<f4", chunks=(256, 256), **filters)
    noise = np.random.default_rng(1)
    for row in range(0, len(dataset), 256):
        y, x = np.ogrid[row : row + 256, :4096]
        smooth = 280 + 20 * np.sin(x / 300) * np.cos(y / 200)
        dataset[row : row + 256] = smooth + noise.normal(0, 0.05, smooth.shape)


def signal(file: h5py.File, dtype: object, **filters: object) -> None:
    """64 MiB of 12-bit samples: a slow wave with noise."""
    at = np.arange(32 << 20)
    values = 1000 + 500 * np.sin(at / 300) + np.random.default_rng(1).normal(0, 8, at.shape)
    dataset = file.create_dataset("data", at.shape, dtype, chunks=(128 << 10,), **filters)
    dataset[...] = values.astype("<i2")


def nbit_signal(file: h5py.File, _scale: int) -> None:
    datatype, creation = h5t.STD_I16LE.copy(), h5p.create(h5p.DATASET_CREATE)
    datatype.set_precision(12)
    creation.set_filter(h5z.FILTER_NBIT)
    signal(file, h5py.Datatype(datatype), dcpl=creation)


def vbz_signal(file: h5py.File, _scale: int) -> None:
    importlib.import_module("vbz_h5py_plugin")
    signal(file, "<i2", compression=32020, compression_opts=(0, 2, 1, 1))


def strings(file: h5py.File, scale: int) -> None:
    names = [f"sample {i}" for i in range(1_000_000 * scale)]
    file.create_dataset("data", data=names, dtype=h5py.string_dtype())


def regular(count: tuple[int, ...]) -> h5s.SpaceID:
    rank = len(count)
    space = h5s.create_simple(tuple(4 * n for n in count))
    space.select_hyperslab((1,) * rank, count, (4,) * rank, (2,) * rank)
    return space


def scattered(shape: tuple[int, ...], count: int = 10_000, seed: int = 1) -> list[tuple[int, ...]]:
    places = random.Random(seed).sample(range(math.prod(shape)), count)
    return list(zip(*(axis.tolist() for axis in np.unravel_index(places, shape)), strict=True))


def blocks(scale: int = 1, seed: int = 1, shift: int = 0) -> h5s.SpaceID:
    space = h5s.create_simple((160 * scale, 100, 100))
    operations = itertools.chain([h5s.SELECT_SET], itertools.repeat(h5s.SELECT_OR))
    cells = sorted(scattered((40 * scale, 25, 25), 10_000 * scale, seed))
    for (x, y, z), operation in zip(cells, operations, strict=False):
        space.select_hyperslab((4 * x, 4 * y, 4 * z + shift), (2, 2, 2), op=operation)
    return space


def points() -> h5s.SpaceID:
    space = h5s.create_simple((160, 100, 100))
    space.select_elements(scattered(space.shape))
    return space


def encode(space: h5s.SpaceID, low_bound: int) -> bytes:
    access, size = h5p.create(h5p.FILE_ACCESS), ctypes.c_size_t()
    access.set_libver_bounds(low_bound, h5f.LIBVER_LATEST)
    call("H5Sencode2", hid(space), None, ctypes.byref(size), hid(access))
    image = ctypes.create_string_buffer(size.value)
    call("H5Sencode2", hid(space), image, ctypes.byref(size), hid(access))
    return image.raw


FILTERS: dict[str, dict[str, Any]] = {
    "plain": {},
    "packed": {"shuffle": True, "compression": 4},
    "fletcher32": {"fletcher32": True},
    "lzf": {"shuffle": True, "compression": "lzf"},
    "szip": {"compression": "szip"},
    "zstd": {"shuffle": True, **hdf5plugin.Zstd()},
    "bitshuffle": {**hdf5plugin.Bitshuffle()},
    "lz4": {"shuffle": True, **hdf5plugin.LZ4()},
    "blosc": {**hdf5plugin.Blosc()},
    "blosc2": {**hdf5plugin.Blosc2()},
    "bzip2": {"shuffle": True, **hdf5plugin.BZip2()},
    "zfp": {**hdf5plugin.Zfp(accuracy=0.01)},
    "scale_offset": {"scaleoffset": 2},
}
FILES: dict[str, Callable[[h5py.File, int], None]] = {
    "header": lambda file, _: header(file, 0),
    "long_header": lambda file, _: header(file, 34),
    "datasets": datasets,
    "small_chunks": small_chunks,
    "strings": strings,
    "nbit_signal": nbit_signal,
    "vbz_signal": vbz_signal,
    **{f"{name}_field": functools.partial(field, **filters) for name, filters in FILTERS.items()},
}
SELECTIONS: dict[str, Callable[[], h5s.SpaceID]] = {
    "regular": lambda: regular((20, 10, 10)),
    "grid": lambda: regular((100, 100)),
    "blocks": blocks,
    "points": points,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Write one of the benchmark's inputs.")
    parser.add_argument("kind", choices=[*FILES, *SELECTIONS, "block_pair"])
    parser.add_argument("bound", choices=BOUNDS)
    parser.add_argument("scale", type=int)
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    unfinished = args.file.with_suffix(".part")
    if args.kind in SELECTIONS:
        unfinished.write_bytes(encode(SELECTIONS[args.kind](), BOUNDS[args.bound]))
    elif args.kind == "block_pair":
        # Where both lists have a block in a cell, the two share half of their elements.
        pair = blocks(args.scale), blocks(args.scale, seed=2, shift=1)
        unfinished.write_bytes(b"".join(encode(space, BOUNDS[args.bound]) for space in pair))
    else:
        with h5py.File(unfinished, "w", libver=(args.bound, "latest")) as file:
            FILES[args.kind](file, args.scale)
    unfinished.replace(args.file)


if __name__ == "__main__":
    main()
