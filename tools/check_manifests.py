"""Has Zarr and xarray read the manifests of files that take each way through the writer.

python tools/check_manifests.py PROGRAM

Plain HDF5 is compared with h5py's reading, and netCDF-4 with netCDF-C's.
"""

import bz2
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import fsspec
import h5py
import hdf5plugin
import netCDF4
import numpy as np
import xarray
import zarr
from h5py import h5s, h5t

VALUES = np.arange(30 * 8, dtype="<i4").reshape(30, 8)
# With whether Zarr can decode the stored chunks.
FILTERS: dict[str, tuple[Any, bool]] = {
    "plain": ({}, True),
    "gzip": ({"compression": 1, "shuffle": True, "fletcher32": True}, True),
    "zstd": (hdf5plugin.Zstd(), True),
    "blosc": (hdf5plugin.Blosc(), True),
    "bzip2": (hdf5plugin.BZip2(), True),
    "lzf": ({"compression": "lzf"}, False),
    "scaleoffset": ({"scaleoffset": 0}, False),
}
PADDED = np.dtype({"names": ["a", "b"], "formats": ["u1", ">f8"], "offsets": [0, 8]})

NAMED = np.dtype([("name", "S4"), ("count", "<i4")])
# Zarr's own value for an absent chunk is zeros only for some of these.
HALF_WRITTEN = {
    "padded": PADDED,
    "named": NAMED,
    "packed": np.dtype([("a", "u1"), ("b", "<c8")]),
    "time": h5py.opaque_dtype(np.dtype("<m8[s]")),
    "string": np.dtype("S3"),
    "opaque": np.dtype("V3"),
}


def write_terminated(group: h5py.Group) -> None:
    """Strings as C writes them, with what a used buffer had behind the NUL and without."""
    string, record = h5t.C_S1.copy(), h5t.create(h5t.COMPOUND, NAMED.itemsize)
    string.set_size(4)
    record.insert(b"name", 0, string)
    record.insert(b"count", 4, h5t.STD_I32LE)
    for name, datatype, values in (
        ("clean", string, np.array([b"abc", b"a"], "S4")),
        ("used", string, np.array([b"abc", b"a\0zz"])),
        ("member", record, np.array([(b"\0xyz", 256), (b"ab", 2)], NAMED)),
    ):
        dataset = group.create_dataset(name, values.shape, h5py.Datatype(datatype))
        dataset.id.write(h5s.ALL, h5s.ALL, values, datatype)


def write_plain(path: Path) -> None:
    with h5py.File(path, "w") as file:
        for name, (options, _) in FILTERS.items():
            file.create_dataset(f"whole/{name}", data=VALUES, chunks=(8, 8), **options)
            sparse = file.create_dataset(
                f"sparse/{name}", VALUES.shape, "<i4", chunks=(8, 8), fillvalue=-7, **options
            )
            sparse[8:16] = VALUES[8:16]
            skipped = file.create_dataset(f"skipped/{name}", data=VALUES, chunks=(8, 8), **options)
            mask = (1 << skipped.id.get_create_plist().get_nfilters()) - 1
            skipped.id.write_direct_chunk((8, 0), (-VALUES[:8]).tobytes(), mask)
        # A chunk behind the extent does not make up for one that is absent.
        stray = file.create_dataset(
            "sparse/stray",
            (16, 8),
            "<i4",
            chunks=(8, 8),
            maxshape=(None, 8),
            fillvalue=-7,
            **hdf5plugin.BZip2(),
        )
        stray[:8] = VALUES[:8]
        stray.id.write_direct_chunk((16, 0), bz2.compress(VALUES[:8].tobytes()))
        for dtype in ("u1", ">i2", "<f2", ">f8", "<c8", "?", "S3"):
            file[f"types/{dtype}"] = VALUES.astype(dtype)
        file["types/padded"] = np.array([(1, 2.5), (3, -4.0)], PADDED)
        for name, half in HALF_WRITTEN.items():
            ones = np.ones(2 * half.itemsize, "u1").view(half)
            file.create_dataset(f"half/{name}", (5,), half, chunks=(2,))[:2] = ones
            file.create_dataset(f"unwritten/{name}", (5,), half)
        write_terminated(file.create_group("terminated"))
        file["types/strings"] = np.array(["", "é", "abc"], h5py.string_dtype())
        file["types/scalar"] = 2.5
        file.create_dataset("types/unwritten", (5,), "<f4", fillvalue=1.5)
        file.create_dataset("types/empty", (0, 3), "<f4")
        file.create_dataset("types/arrays", (3,), "(2,)<i2")[:] = VALUES[:3, :2]
        layout = h5py.VirtualLayout((4, 8), "<i4")
        layout[1:3] = h5py.VirtualSource(file["whole/gzip"])[5:7]
        file.create_virtual_dataset("types/virtual", layout, fillvalue=9)


def write_netcdf(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        for name, length, dtype, options in (
            ("long", 11, "f4", {"zlib": True}),
            ("short", 5, "i2", {"zlib": True, "fletcher32": True}),
            ("filled", 2, "f8", {"fill_value": -1.0}),
            ("unfilled", 6, "i4", {"fill_value": False}),
            ("x", 1, "u1", {}),
        ):
            variable = file.createVariable(name, dtype, ("time", "x"), chunksizes=(4, 3), **options)
            variable[:length] = VALUES[:length, :3]
        file.createVariable("words", str, ("time",))[:2] = np.array(["a", "é"], object)


def manifest(program: str, path: Path) -> tuple[dict[str, Any], Any]:
    references = json.loads(subprocess.check_output([program, "manifest", path]))
    system = fsspec.filesystem("reference", fo=references, asynchronous=True)
    return references["refs"], zarr.storage.FsspecStore(system, read_only=True, path="")


def check_plain(program: str, path: Path) -> int:
    references, store = manifest(program, path)
    root: Any = zarr.open_group(store, mode="r", zarr_format=2)
    with h5py.File(path) as file:
        names = [f"{group}/{name}" for group in file for name in file[group]]
        for name in names:
            dataset, got = file[name], root[name][()]
            want = dataset.asstr()[()] if dataset.dtype == object else dataset[()]
            for field in dataset.dtype.names or [...]:
                np.testing.assert_array_equal(np.asarray(got)[field], want[field], name)
    for name, (_, is_standard) in FILTERS.items():
        assert isinstance(references[f"whole/{name}/0.0"], list) == is_standard, name
    assert isinstance(references["terminated/clean/0"], list)
    return len(names)


def check_netcdf(program: str, path: Path) -> int:
    _, store = manifest(program, path)
    got = xarray.open_zarr(store, consolidated=False, zarr_format=2, chunks=None)
    with xarray.open_dataset(path, engine="netcdf4") as want:
        for name, variable in want.variables.items():
            assert got.variables[name].dims == variable.dims, name
            np.testing.assert_array_equal(got.variables[name].values, variable.values, str(name))
        return len(want.variables)


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain, netcdf = Path(folder, "plain.h5"), Path(folder, "netcdf.nc")
        write_plain(plain)
        write_netcdf(netcdf)
        print(f"manifests: {check_plain(program, plain) + check_netcdf(program, netcdf)} arrays")


if __name__ == "__main__":
    main(sys.argv[1])
