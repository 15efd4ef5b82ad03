"""Damages typed, filtered and virtual data, and holds a deep check against libhdf5's reads.

    python tools/damage_data.py PROGRAM [--seed N] [--cases N] [--keep FOLDER]

Each case changes one byte of a small file, and puts the metadata's checksums right. It fails if the
program crashes or hangs, or calls the file valid and its data checked, while libhdf5 cannot read
some dataset or attribute.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from h5py import h5a, h5d, h5o, h5s

SECONDS = 10
TEXT = h5py.string_dtype()
RAMP = (np.arange(120) // 3).reshape(12, 10)
FILTERS: dict[str, dict[str, Any]] = {
    "deflate": {"compression": 1, "shuffle": True},
    "fletcher32": {"fletcher32": True},
    "shuffle": {"shuffle": True},
    "szip": {"compression": "szip", "compression_opts": ("nn", 8)},
    "scale-offset": {"scaleoffset": 0},
    "lzf": {"compression": "lzf"},
    "lz4": dict(hdf5plugin.LZ4()),
    "zstd": dict(hdf5plugin.Zstd()),
    "bzip2": dict(hdf5plugin.BZip2()),
    "blosc": dict(hdf5plugin.Blosc()),
    "bitshuffle": dict(hdf5plugin.Bitshuffle()),
}


def typed(file: h5py.File) -> None:
    colour = h5py.enum_dtype({"red": 0, "green": 1}, basetype=">i2")
    fields = [("name", TEXT), ("colour", colour), ("grid", "f4", (2, 2)), ("tag", "S3")]
    record = np.dtype([*fields, ("samples", h5py.vlen_dtype("i2")), ("owner", h5py.ref_dtype)])
    rows = np.array(
        [("é" * n, 1, n, b"ab", np.arange(n, dtype="i2"), file.ref) for n in (1, 2)], record
    )
    file["records"] = file.attrs["records"] = rows
    words = file.create_dataset("words", (5,), TEXT, chunks=(2,), fillvalue="none")
    words[:] = ["one", "two", "three", "", "five"]
    file.create_dataset("regions", data=[words.regionref[1:4]], dtype=h5py.regionref_dtype)


def filtered(options: dict[str, Any], file: h5py.File) -> None:
    file.create_dataset("d", data=RAMP, dtype="i4", chunks=(8, 10), **options)


def virtual(file: h5py.File) -> None:
    plain = file.create_dataset("plain", data=RAMP[:2], dtype="i2")
    growing = file.create_dataset("g/growing", data=RAMP[:4], chunks=(2, 5), maxshape=(None, 10))
    layout = h5py.VirtualLayout((6, 10), "f4")
    layout[:2] = h5py.VirtualSource(plain)
    layout[2::2, :5] = h5py.VirtualSource(growing)[1:3, ::2]
    outer = h5py.VirtualLayout((10,), "f8")
    outer[:] = h5py.VirtualSource(file.create_virtual_dataset("d", layout, fillvalue=-1))[2]
    file.create_virtual_dataset("outer", outer)


def read_everything(path: Path) -> None:
    """In each one's own datatype, since NumPy lacks many that libhdf5 reads."""

    def room(holder: h5d.DatasetID | h5a.AttrID) -> np.ndarray:
        return np.zeros(holder.shape or (), f"V{holder.get_type().get_size()}")

    with h5py.File(path, "r", locking=False) as file:
        names = [b"."]
        h5o.visit(file.id, names.append)
        for item in (h5o.open(file.id, name) for name in names):
            for index in range(h5a.get_num_attrs(item)):
                attribute = h5a.open(item, index=index)
                if attribute.shape is not None:
                    attribute.read(room(attribute), mtype=attribute.get_type())
            if isinstance(item, h5d.DatasetID) and item.shape is not None:
                item.get_create_plist()
                item.read(h5s.ALL, h5s.ALL, room(item), mtype=item.get_type())


def objection(path: Path) -> str | None:
    """Why libhdf5 cannot read the file. It runs in a child, as it may not survive."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        with os.fdopen(reading) as pipe:
            words = pipe.read()
        return (words or "a crash or a hang") if os.waitpid(child, 0)[1] else None
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        signal.alarm(SECONDS)
        read_everything(path)
        os._exit(0)
    except (KeyError, MemoryError, OSError, RuntimeError, TypeError, ValueError) as error:
        os.write(writing, ascii(error).encode())
    finally:
        os._exit(1)


def run(*command: str | Path) -> bytes:
    done = subprocess.run(command, capture_output=True, timeout=SECONDS, check=False)
    if done.returncode not in (0, 1, 3, 4):
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr!r}")
    return done.stdout


def is_vouched_for(program: str, path: Path) -> bool:
    report = json.loads(run(program, "check", "--json", "--deep", path))
    is_small = report["inventory"]["load_bytes"] < 256 << 20
    return bool(report["valid"] and is_small and not report["coverage"]["not_decoded"]["datasets"])


def main() -> int:
    parser = argparse.ArgumentParser(description="Hold a deep check against damaged data.")
    parser.add_argument("program")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=3000)
    parser.add_argument("--keep", type=Path, help="a folder for the failing files")
    args = parser.parse_args()

    kinds: list[dict[str, Callable[[h5py.File], None]]] = [
        {"typed": typed},
        {"virtual": virtual},
        {name: partial(filtered, options) for name, options in FILTERS.items()},
    ]
    vouched = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        damaged, path, originals = Path(folder, "damaged.h5"), Path(folder, "case.h5"), {}
        for name, build in (item for kind in kinds for item in kind.items()):
            for bound in ("earliest", "latest"):
                with h5py.File(path, "w", libver=(bound, "latest")) as file:
                    build(file)
                if (words := objection(path)) or not is_vouched_for(args.program, path):
                    sys.exit(f"the undamaged {name}-{bound} does not pass; libhdf5: {words}")
                originals[name, bound] = path.read_bytes()
        for case in range(args.cases):
            rng = random.Random(f"{args.seed}/{case}")
            name, bound = rng.choice(list(rng.choice(kinds))), rng.choice(("earliest", "latest"))
            image = bytearray(originals[name, bound])
            while not image[at := rng.randrange(len(image))]:
                pass  # Most of a small file is unused zeros.
            at = min(at + rng.randrange(3), len(image) - 1)
            image[at] ^= rng.choice((1 << rng.randrange(8), rng.randint(1, 255)))
            damaged.write_bytes(image)
            path.write_bytes(image)
            run(args.program, "repair", "--force", damaged, path)
            if not is_vouched_for(args.program, path):
                continue
            vouched += 1
            if words := objection(path):
                failed += 1
                label = f"{name}-{bound}-{at}-{image[at]:02x}"
                print(f"{label}: valid; libhdf5: {words}", flush=True)
                if args.keep:
                    args.keep.mkdir(parents=True, exist_ok=True)
                    shutil.copy(path, args.keep / f"{label}.h5")
    print(f"damaged data: {vouched} of {args.cases} stayed valid, and {failed} of those failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
