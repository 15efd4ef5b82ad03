"""Writes the files on which the round trips of a remote check are counted.

Usage: python -m tools.remote_files FOLDER
"""

import sys
from pathlib import Path

import h5py
import numpy as np

ROW = 125_000


def chunks(file: h5py.File) -> None:
    """Four datasets that grow in turn to 1,000 chunks each, so their indexes lie all over."""
    datasets = [
        file.create_dataset(name, (0, ROW), "u1", maxshape=(None, ROW), chunks=(1, ROW))
        for name in "abcd"
    ]
    row = bytes(ROW)
    for index in range(1000):
        for dataset in datasets:
            dataset.resize(index + 1, axis=0)
            dataset.id.write_direct_chunk((index, 0), row)


def datasets(file: h5py.File) -> None:
    values = np.arange(50.0)
    for index in range(20_000):
        file[f"dataset_{index}"] = values


def nested(file: h5py.File) -> None:
    """Each group is found only through the one before, so one pass finds one more."""
    group: h5py.Group = file
    for _ in range(2000):
        group = group.create_group("g")
        group["data"] = np.zeros(10_000, "u1")


def filtered(file: h5py.File) -> None:
    """More data than a check is given memory for."""
    values = np.random.default_rng(1).integers(256, size=20 << 20, dtype="u1")
    file.create_dataset("a", data=values, chunks=(1 << 15,), maxshape=(None,), fletcher32=True)


def main(folder: Path) -> None:
    for write in (chunks, datasets, nested, filtered):
        for version in ("earliest", "latest"):
            with h5py.File(folder / f"{write.__name__}_{version}.h5", "w", libver=version) as file:
                write(file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
