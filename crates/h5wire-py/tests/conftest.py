"""Tests of the installed wheel. `cargo xtask wheel --test` runs them."""

import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

RECORD = np.dtype([("id", "u2"), ("name", h5py.string_dtype()), ("x", ">f8")])


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[3] / "fixtures"


@pytest.fixture(scope="session")
def cube():
    return np.arange(12 * 10 * 7, dtype="i4").reshape(12, 10, 7)


@pytest.fixture(scope="session")
def sample(tmp_path_factory, cube):
    path = tmp_path_factory.mktemp("sample") / "sample.h5"
    with h5py.File(path, "w", libver="latest") as file:
        chunked = file.create_dataset("run/cube", data=cube, chunks=(5, 4, 3), compression="gzip")
        file["run/flat"], file["scalar"], file["empty"] = cube, 2.5, h5py.Empty("f4")
        file["words"] = np.array(["é", "", "two"], h5py.string_dtype())
        file["records"] = np.array([(1, "a", 0.5), (2, "bc", 1.5)], RECORD)
        file["time"] = np.arange(12.0)
        file["time"].make_scale("seconds")
        chunked.dims[0].attach_scale(file["time"])
        chunked.dims[1].label = "row"
        file["dangling"], file["outside"] = h5py.SoftLink("/no"), h5py.ExternalLink("o.h5", "/g")
        file["run/again"] = file["run"]
        file.attrs.update(title="é", whole=chunked.ref, part=chunked.regionref[1:9:3, 2, :2])
    with h5py.File(path.with_name("o.h5"), "w") as file:
        file["g/x"], file["scalar"] = [1, 2], 7
    return path


@pytest.fixture(scope="session")
def endless(tmp_path_factory):
    """A file whose 64 GiB of chunks take many seconds to decode."""
    path, chunk = tmp_path_factory.mktemp("endless") / "endless.h5", 1 << 24
    stored = zlib.compress(bytes(chunk))
    with h5py.File(path, "w") as file:
        zeros = file.create_dataset("zeros", (chunk << 12,), "u1", chunks=(chunk,), compression=9)
        for start in range(0, len(zeros), chunk):
            zeros.id.write_direct_chunk((start,), stored)
    return path
