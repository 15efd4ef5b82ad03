"""The guide's three recipes, on a cluster of local processes."""

import os

import dask.array
import dask.bag
import h5wire
import netCDF4
import numpy as np
import pytest
import xarray
from dask.distributed import Client, LocalCluster

DAYS = np.arange(3 * 4 * 6, dtype="f4").reshape(12, 6)


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # With no dashboard, the scheduler still serves a few routes.
    routes = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, scheduler_kwargs=routes, **settings) as it,
        Client(it) as client,
    ):
        assert os.getpid() not in client.run(os.getpid).values()
        yield client


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    paths = [str(tmp_path_factory.mktemp("archive") / f"{part}.nc") for part in range(3)]
    for path, days in zip(paths, np.split(np.arange(12), 3), strict=True):
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("time", None)
            file.createDimension("x", 6)
            file.createVariable("time", "i4", ["time"])[:] = days
            file.createVariable("t", "f4", ["time", "x"], zlib=True, chunksizes=(2, 3))[:] = DAYS[
                days
            ]
    return paths


def test_a_bag_checks_an_archive(client, archive, sample, tmp_path):
    (tmp_path / "cut.h5").write_bytes(sample.read_bytes()[:999])
    paths = dask.bag.from_sequence([*archive, str(sample), str(tmp_path / "cut.h5")])
    reports = paths.map(h5wire.check, policy="untrusted", deep=True, threads=1)
    verdicts = reports.map(lambda report: report.verdict).frequencies().compute()
    assert dict(verdicts) == {"valid": 3, "refused": 1, "corrupt": 1}


def test_an_array_reads_a_dataset_on_the_workers(client, sample, cube):
    dataset = h5wire.File(sample, threads=1)["run/cube"]
    array = dask.array.from_array(dataset, chunks=(5, 8, 7))
    assert np.array_equal(array.sum(axis=1).compute(), cube.sum(axis=1))
    assert np.array_equal(
        dask.array.from_array(dataset)[[7, 1], ::-2].compute(), cube[[7, 1], ::-2]
    )


def test_xarray_joins_the_manifests_of_many_files(client, archive):
    def opened(manifest):
        options = {"consolidated": False, "storage_options": {"fo": manifest}}
        return xarray.open_dataset("reference://", engine="zarr", chunks={}, backend_kwargs=options)

    manifests = dask.bag.from_sequence(archive).map(h5wire.manifest).compute()
    joined = xarray.concat([opened(manifest) for manifest in manifests], "time")
    assert joined.t.chunks == ((2,) * 6, (3, 3))
    assert np.array_equal(joined.time, np.arange(12))
    assert np.array_equal(joined.t.mean("time").compute(), DAYS.mean(axis=0))
