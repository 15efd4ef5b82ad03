"""Proves that libhdf5 reads object headers that h5wire-alloc rewrote in place.

    cargo build -p h5wire-alloc --example add_attribute
    python tools/rewrite_headers.py target/debug/examples/add_attribute

Each header gains a text attribute of every length in turn, so that its first chunk goes from
padded, through a gap and an exact fit, to spilling into a continuation chunk. libhdf5 must see
the same object with that attribute, and must be able to go on changing it.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from h5py import h5a, h5d, h5f, h5o, h5p, h5s, h5t

NAME = "data"
VALUES = np.arange(48, dtype="<i4").reshape(6, 8)
ATTRIBUTES = ("zulu", "alpha", "mike")
OUTCOMES = {1: {"exact", "padded", "spill"}, 2: {"exact", "gap", "padded", "spill"}}


@dataclass(frozen=True)
class Case:
    """What libhdf5 is asked for when it writes the header."""

    version: int
    width: int = 8
    times: bool = False
    order: int = 0
    thresholds: tuple[int, int] | None = None


CASES = (
    Case(1),
    Case(1, width=4, times=True),
    Case(2),
    Case(2, times=True, thresholds=(20, 3), order=h5p.CRT_ORDER_TRACKED | h5p.CRT_ORDER_INDEXED),
    Case(2, width=4, order=h5p.CRT_ORDER_TRACKED),
)


def write(path: Path, case: Case, attributes: tuple[str, ...]) -> None:
    """A file with one dataset, which has two hard links."""
    creation, access = h5p.create(h5p.FILE_CREATE), h5p.create(h5p.FILE_ACCESS)
    creation.set_sizes(case.width, case.width)
    low = h5f.LIBVER_EARLIEST if case.version == 1 else h5f.LIBVER_V18
    access.set_libver_bounds(low, h5f.LIBVER_LATEST)
    options = h5p.create(h5p.DATASET_CREATE)
    options.set_chunk((3, 4))
    options.set_obj_track_times(case.times)
    options.set_attr_creation_order(case.order)
    if case.thresholds:
        options.set_attr_phase_change(*case.thresholds)
    with h5py.File(h5f.create(bytes(path), fcpl=creation, fapl=access)) as file:
        space = h5s.create_simple(VALUES.shape)
        dataset = h5py.Dataset(h5d.create(file.id, NAME.encode(), h5t.STD_I32LE, space, options))
        dataset[...] = VALUES
        for value, name in enumerate(attributes):
            dataset.attrs[name] = np.int16(value)
        file["again"] = dataset


def observe(dataset: h5py.Dataset) -> dict[str, object]:
    """Everything that a rewrite must leave as it was."""
    info, options = h5o.get_info(dataset.id), dataset.id.get_create_plist()
    return {
        "data": dataset[...].tolist(),
        "version": info.hdr.version,
        "links": info.rc,
        "times": (info.atime, info.mtime, info.ctime, info.btime),
        "thresholds": options.get_attr_phase_change(),
        "order": options.get_attr_creation_order(),
    }


def attributes_of(dataset: h5py.Dataset) -> list[tuple[str, object]]:
    """The attributes, in creation order if that is tracked and else by name."""
    names = list(dataset.attrs)
    if dataset.id.get_create_plist().get_attr_creation_order():
        indexes = [h5a.get_info(dataset.id, name.encode()).corder for name in names]
        if indexes != list(range(len(names))):
            sys.exit(f"the creation indexes of {names} are {indexes}")
    return [(name, dataset.attrs[name]) for name in names]


def outcome(dataset: h5py.Dataset) -> str:
    """How the messages fill the header, by libhdf5's own count."""
    header = h5o.get_info(dataset.id).hdr
    if header.nchunks > 1:
        return "spill"
    if header.mesg.present & 1:
        return "padded"
    return "gap" if header.space.free else "exact"


def sweep(program: str, folder: Path, case: Case, attributes: tuple[str, ...]) -> Counter[str]:
    """Rewrites one header with texts of growing length, and counts the outcomes."""
    original, copy = folder / "original.h5", folder / "copy.h5"
    write(original, case, attributes)
    with h5py.File(original) as file:
        before, old = observe(file[NAME]), attributes_of(file[NAME])

    def expect(dataset: h5py.Dataset, added: list[tuple[str, object]]) -> None:
        want = old + added if case.order else sorted(old + added)
        if (found := attributes_of(dataset)) != want:
            sys.exit(f"{case}: expected the attributes {want}, found {found}")

    seen: Counter[str] = Counter()
    for length in itertools.count(1, 1 if case.version == 2 else 3):
        text = "t" * length
        subprocess.run([program, original, copy, NAME, "new", text], check=True)
        with h5py.File(copy, "r+") as file:
            if (after := observe(file[NAME])) != before:
                sys.exit(f"{case}, text of {length}: expected {before}, found {after}")
            expect(file[NAME], [("new", text.encode())])
            seen[outcome(file[NAME])] += 1
            file[NAME].attrs["later"] = length
        with h5py.File(copy) as file:
            expect(file[NAME], [("new", text.encode()), ("later", length)])
        copy.unlink()
        if seen["spill"] == 10:
            break
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description="Have libhdf5 read rewritten object headers.")
    parser.add_argument("program", help="the add_attribute example of h5wire-alloc")
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            # With all three attributes, libhdf5's own header already has a continuation chunk.
            sweeps = (sweep(program, Path(folder), case, ATTRIBUTES[:count]) for count in range(4))
            seen = sum(sweeps, Counter[str]())
            print(f"{case}: {dict(seen)}")
            if set(seen) != OUTCOMES[case.version]:
                sys.exit(f"expected the outcomes {sorted(OUTCOMES[case.version])}")


if __name__ == "__main__":
    main()
