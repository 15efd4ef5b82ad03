"""Writes files as h5py and netCDF-4 do by default, and beside each the CRCs of some slices.

Usage: python -m tools.device_files FOLDER
"""

import json
import sys
import zlib
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
from numpy.typing import NDArray

from .check_npy import notation

# The impulse responses of a SOFA file: 710 directions, two ears and 512 samples.
SHAPE, CHUNKS = (710, 2, 512), (355, 1, 256)
EVERYTHING = slice(None)
Slices = dict[str, list[tuple[int | slice, ...]]]


def responses() -> NDArray[np.float64]:
    noise = np.random.default_rng(1).standard_normal(SHAPE)
    return noise * np.exp(-np.arange(SHAPE[-1]) / 40)


def with_netcdf(path: Path) -> Slices:
    with netCDF4.Dataset(path, "w") as file:
        for name, size in zip("MRN", SHAPE, strict=True):
            file.createDimension(name, size)
        file.createDimension("time", None)
        for name, is_summed in (("Data.IR", False), ("summed", True)):
            variable = file.createVariable(
                name, "f8", ("M", "R", "N"), zlib=True, chunksizes=CHUNKS, fletcher32=is_summed
            )
            variable[:] = responses()
        # More than eight links make the root group dense.
        for number in range(12):
            file.createVariable(f"series{number}", "i2", ("time", "R"))[:40] = np.arange(2) + number
        file.createGroup("room").createVariable("corner", "f4", ("R",))[:] = [1.5, 2.5]
    return {
        "Data.IR": [(400, 1), (slice(350, 360, 3), EVERYTHING, slice(-300, None, 7))],
        "summed": [(-1, 0)],
        "series7": [()],
        "room/corner": [()],
    }


def with_h5py(path: Path) -> Slices:
    with h5py.File(path, "w") as file:
        packed = {"shuffle": True, "compression": "gzip", "fletcher32": True}
        file.create_dataset("run/packed", data=responses(), chunks=CHUNKS, **packed)
        file.create_dataset("run/chunked", data=responses()[:50].astype("f4"), chunks=True)
        file["run/plain"], file["scalar"] = responses()[:9], 7
    return {
        "run/packed": [(3, EVERYTHING, slice(200, 300))],
        "run/chunked": [(), (slice(1, None, 9), 1)],
        "run/plain": [(), (-2, 0, slice(5, 50))],
        "scalar": [()],
    }


def describe(dataset: h5py.Dataset, index: tuple[int | slice, ...]) -> dict[str, Any]:
    creation = dataset.id.get_create_plist()
    return {
        "path": dataset.name,
        "select": ",".join(map(notation, index)) or None,
        "crc32": zlib.crc32(dataset[index].tobytes()),
        "filters": [creation.get_filter(at)[0] for at in range(creation.get_nfilters())],
    }


def main(folder: Path) -> None:
    for name, write in (("netcdf.nc", with_netcdf), ("h5py.h5", with_h5py)):
        path = folder / name
        slices = write(path)
        with h5py.File(path) as file:
            objects = [describe(file[name], index) for name in slices for index in slices[name]]
        path.with_suffix(".json").write_text(json.dumps({"objects": objects}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
