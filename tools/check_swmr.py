"""Reads a file with `h5wire` again and again while a SWMR writer appends to it.

python tools/check_swmr.py PROGRAM

Each read must give a prefix of what the writer writes, no shorter than what was flushed before it.
"""

import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import h5py
import numpy as np

READS_PER_DATASET = 40
COLUMNS = 16
ROWS_PER_FLUSH = 3
# Two unlimited dimensions take a version 2 B-tree, and one an extensible array.
DATASETS: dict[str, dict[str, Any]] = {
    "plain": {"maxshape": (None, COLUMNS)},
    "filtered": {"maxshape": (None, COLUMNS), "compression": 1, "shuffle": True},
    "tree": {"maxshape": (None, None), "compression": 1},
}


def append(file: h5py.File, flushed: dict[str, int], stop: threading.Event) -> None:
    while not stop.wait(0.001):
        for name in DATASETS:
            dataset, rows = file[name], flushed[name]
            values = np.arange(rows * COLUMNS, (rows + ROWS_PER_FLUSH) * COLUMNS) + 1
            dataset.resize(rows + ROWS_PER_FLUSH, axis=0)
            dataset[rows:] = values.reshape(-1, COLUMNS)
            dataset.flush()
            flushed[name] = rows + ROWS_PER_FLUSH


def fault(program: str, path: Path, name: str, least_rows: int) -> str | None:
    done = subprocess.run([program, "read", "--raw", path, name], capture_output=True, check=False)
    if done.returncode:
        return done.stderr.decode().strip()
    got = np.frombuffer(done.stdout, "<i8")
    if got.size < least_rows * COLUMNS or not np.array_equal(got, np.arange(got.size) + 1):
        return f"{name}: other values than were written"
    return None


def main() -> int:
    flushed, stop = dict.fromkeys(DATASETS, 0), threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "growing.h5")
        with h5py.File(path, "w", libver="latest") as file:
            held = [
                file.create_dataset(name, (0, COLUMNS), "<i8", chunks=(4, 8), **options)
                for name, options in DATASETS.items()
            ]
            file.swmr_mode = True
            writer = threading.Thread(target=append, args=(file, flushed, stop))
            writer.start()
            names = [dataset.name[1:] for dataset in held] * READS_PER_DATASET
            faults = [it for name in names if (it := fault(sys.argv[1], path, name, flushed[name]))]
            stop.set()
            writer.join()
    print(*faults, f"swmr: {len(names) - len(faults)} passed, {len(faults)} failed", sep="\n")
    return 1 if faults or not all(flushed.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
