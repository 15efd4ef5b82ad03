"""Holds the validator's `load_bytes` against the peak memory that h5py takes to load a file.

    python tools/load_cost.py PROGRAM [--only TEXT]

Each case is a file that takes tens of megabytes. A child process reads all its datasets and
attributes and keeps the values; its peak is the growth of its resident set, so this needs Linux.
Exits 1 if `load_bytes` is under half of any peak.
"""

from __future__ import annotations

import argparse
import io
import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

MB = 1_000_000
TEXT = h5py.string_dtype()
NAMES = {f"m{index}": index for index in range(1200)}
Build = Callable[[h5py.File], object]


def small_float(size: int, exponent_bits: int, bias: int) -> h5t.TypeID:
    bits, tid = 8 * size, h5t.IEEE_F64LE.copy()
    tid.set_fields(bits - 1, bits - 1 - exponent_bits, exponent_bits, 0, bits - 1 - exponent_bits)
    tid.set_precision(bits)
    tid.set_size(size)
    tid.set_ebias(bias)
    return tid


def record(*members: h5t.TypeID) -> h5t.TypeID:
    """With room behind each member, since NumPy's can be wider."""
    tid = h5t.create(h5t.COMPOUND, sum(max(16, member.get_size()) for member in members))
    offset = 0
    for index, member in enumerate(members):
        tid.insert(b"m%d" % index, offset, member)
        offset += max(16, member.get_size())
    return tid


def unwritten(tid: h5t.TypeID, count: int, file: h5py.File) -> None:
    h5d.create(file.id, b"d", tid, h5s.create_simple((count,)))


def repeated(dtype: Any, value: Any, count: int, file: h5py.File) -> None:
    values = np.empty(count, dtype)
    values.fill(value(file) if callable(value) else value)
    file.create_dataset("d", (count,), dtype).id.write(h5s.ALL, h5s.ALL, values)


def with_options(file: h5py.File, **options: Any) -> None:
    file.create_dataset("d", **options)


def datatypes() -> Iterator[tuple[str, Build]]:
    text, reference = h5t.py_create(TEXT, logical=True), h5t.STD_REF_OBJ
    sequence, wide = h5t.vlen_create(h5t.STD_U8LE), small_float(1, 4, 16000)
    for name, tid, count in [
        ("bytes", h5t.STD_U8LE, 30 * MB),
        ("big-endian doubles", h5t.IEEE_F64BE, 4 * MB),
        ("1-byte floats as half", small_float(1, 4, 7), 8 * MB),
        ("1-byte floats as single", small_float(1, 6, 31), 6 * MB),
        ("1-byte floats as double", small_float(1, 4, 1000), 4 * MB),
        ("1-byte floats as long double", wide, 2 * MB),
        ("arrays of those", h5t.array_create(wide, (10,)), MB // 5),
        ("one large array", h5t.array_create(h5t.STD_U8LE, (30 * MB,)), 1),
        ("one large array to convert", h5t.array_create(small_float(1, 4, 7), (6 * MB,)), 1),
        ("one large string", h5t.py_create(f"S{30 * MB}"), 1),
        ("null strings", text, 4 * MB),
        ("null sequences", sequence, MB // 5),
        ("null references", reference, MB),
        ("null region references", h5t.STD_REF_DSETREG, MB),
        ("records of sequences", record(sequence, text, reference, sequence), MB // 10),
        ("arrays of sequences", h5t.array_create(sequence, (100,)), 2000),
    ]:
        yield name, partial(unwritten, tid, count)
    for name, dtype, value, count in [
        ("short strings", TEXT, "ab", 300_000),
        ("long strings", TEXT, "a" * 10_000, 3000),
        ("one long string", TEXT, "a" * 20 * MB, 1),
        ("short sequences", h5py.vlen_dtype("u1"), np.ones(2, "u1"), 100_000),
        ("one long sequence", h5py.vlen_dtype("u1"), np.ones(20 * MB, "u1"), 1),
        ("references", h5py.ref_dtype, lambda file: file.ref, 300_000),
    ]:
        yield name, partial(repeated, dtype, value, count)
    yield "filled strings", partial(with_options, shape=30_000, dtype=TEXT, fillvalue="a" * 1000)


def many(count: int, make: Callable[[h5py.File, str], object], file: h5py.File) -> None:
    for index in range(count):
        make(file, f"n{index}")


def sharing(dtype: Any, file: h5py.File) -> None:
    file["type"] = dtype
    many(100, lambda file, name: file.create_dataset(name, (1,), file["type"]), file)


def with_attribute(values: Any, file: h5py.File) -> None:
    file.attrs["a"] = values


def layouts() -> Iterator[tuple[str, Build]]:
    huge = {"chunks": (30 * MB,), "maxshape": (None,), "compression": 1}
    cases: dict[str, dict[str, Any]] = {
        "unwritten chunks": {"shape": 10_000, "chunks": (1,)},
        "written chunks": {"data": np.ones(10_000), "chunks": (1,)},
        "chunks of rank 13": {"shape": (2,) * 13, "chunks": (1,) * 13},
        "chunks of rank 32": {"shape": (2,) * 12 + (1,) * 20, "chunks": (1,) * 32},
        "one full chunk": {"data": np.ones(15 * MB, "u2"), "chunks": (15 * MB,), "shuffle": True,
                           "compression": 1},
        "one nearly empty chunk": {"data": np.ones(1, "u1"), **huge},
        "one nearly empty shuffled chunk": {"data": np.ones(1, "u2"), "shuffle": True, **huge},
    }  # fmt: skip
    for name, options in cases.items():
        yield (
            name,
            partial(with_options, **{"dtype": None if "data" in options else "u1"}, **options),
        )
    yield "groups", partial(many, 5000, lambda file, name: file.create_group(name))
    yield "datasets", partial(many, 5000, lambda file, name: file.create_dataset(name, data=[1]))
    yield "attributes", partial(many, 5000, lambda file, name: file.attrs.create(name, [1]))
    yield "a shared enumeration", partial(sharing, h5py.enum_dtype(NAMES, "i2"))
    yield "a shared compound", partial(sharing, np.dtype([(name, "u1") for name in NAMES]))
    yield "long paths", lambda file: file.create_group("/".join(["x" * 4000] * 100))
    for name, first in ("narrow", "a"), ("wide", "\U0001f600"):
        text = np.full(1000, first + "a" * 10_000, TEXT)
        yield f"{name} text in an attribute", partial(with_attribute, text)
    yield "one large attribute", lambda file: file.attrs.create("a", np.ones(20 * MB, "u1"))
    strings = np.full(200_000, "ab", TEXT)
    yield "strings in an attribute", lambda file: file.attrs.create("a", strings)


def virtual(
    shape: tuple[int, ...], slabs: list[tuple[Any, ...]], file: h5py.File, **source: Any
) -> None:
    """Maps each slab, a start, count and stride, from the same place in a source of that shape."""
    file.create_dataset("source", shape, **{"dtype": "u1", **source})
    plist = h5p.create(h5p.DATASET_CREATE)
    for slab in slabs:
        space = h5s.create_simple(shape)
        space.select_hyperslab(*slab)
        plist.set_virtual(space, b".", b"source", space)
    h5d.create(file.id, b"d", h5t.STD_U8LE, h5s.create_simple(shape), dcpl=plist)


def reshaped(shape: tuple[int, ...], index: Any, name: str, count: int, file: h5py.File) -> None:
    """Maps a chunked row of elements to this part of an array, `count` times."""
    size = np.empty(shape, "u1")[index].size
    source = file.create_dataset(name, data=np.ones(size, "u1"), chunks=(size,))
    layout = h5py.VirtualLayout(shape, "u1")
    for _ in range(count):
        layout[index] = h5py.VirtualSource(source)
    file.create_virtual_dataset("d", layout)


def mappings() -> Iterator[tuple[str, Build]]:
    yield "one mapping", partial(virtual, (20 * MB,), [((0,), (20 * MB,))])
    yield "many blocks", partial(virtual, (600_000,), [((0,), (300_000,), (2,))])
    yield "many rows", partial(virtual, (400_000, 4), [((0, 0), (200_000, 2), (2, 2))])
    yield "a grid of blocks", partial(virtual, (4000, 4000), [((0, 0), (2000, 2000), (2, 2))])
    slab = ((0,) * 12, (20_000,) + (1,) * 11, (2,) * 12)
    yield "blocks of rank 12", partial(virtual, (40_000,) + (1,) * 11, [slab])
    interleaved = [((start,), (50_000,), (4,)) for start in range(4)]
    yield "interleaved mappings", partial(virtual, (200_000,), interleaved)
    yield "many mappings", partial(virtual, (2000,), [((at,), (1,)) for at in range(2000)])
    yield "a row into a column", partial(reshaped, (300_000, 2), np.s_[:, 0], "s", 2)
    yield "a row into many", partial(reshaped, (300_000, 4), np.s_[:, 1:], "s", 1)
    yield "a row into few planes", partial(reshaped, (10, MB, 2), np.s_[:], "s", 1)
    yield "a row into a row", partial(reshaped, (2, 10 * MB), np.s_[1], "s", 1)
    yield "long names of sources", partial(reshaped, (1,), np.s_[:], "s" * 60_000, 500)
    yield "a chunked source", partial(virtual, (10_000,), [((0,), (10_000,))], chunks=(1,))


def kilobytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def peak_of_loading(path: Path) -> int:
    values: list[object] = []

    def load(_name: str, item: h5py.HLObject) -> None:
        values.extend(item.attrs.values())
        if isinstance(item, h5py.Dataset):
            values.append(item[()])

    # What the libraries take to start is no cost of the file.
    with h5py.File(io.BytesIO(), "w") as file:
        load("", file.create_dataset("d", data=[1], compression=1))
    before = kilobytes("VmRSS")
    with h5py.File(path) as file:
        load("/", file)
        file.visititems(load)
    return (kilobytes("VmHWM") - before) * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description="Hold load_bytes against h5py's peak memory.")
    parser.add_argument("program")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name holds this")
    args = parser.parse_args()

    failed = 0
    # The children come from a process that has built no file, and so has no freed memory to reuse.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["h5py"])
    with tempfile.TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as pool:
        path = Path(folder, "case.h5")
        for name, build in [*datatypes(), *layouts(), *mappings()]:
            if args.only not in name:
                continue
            with h5py.File(path, "w", libver="latest") as file:
                build(file)
            peak = pool.apply(peak_of_loading, (path,))
            command = [args.program, "check", "--json", "--deep", path]
            report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            load = report["inventory"]["load_bytes"]
            failed += 2 * load < peak
            figures = (
                f"h5py {peak / MB:6.1f} MB, load_bytes {load / MB:6.1f} MB: {load / peak:5.2f}"
            )
            print(f"{name:32} {figures}", flush=True)
    print(f"load cost: {failed} under half")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
