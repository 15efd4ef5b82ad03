import io
import subprocess
import sys

import h5py
import h5wire
import numpy as np
import pytest
import zarr


def urls(manifest):
    return {value[0] for value in manifest["refs"].values() if isinstance(value, list)}


def through_zarr(manifest):
    options = {"fo": manifest, "remote_protocol": "file"}
    return zarr.open_group("reference://", mode="r", zarr_format=2, storage_options=options)


@pytest.fixture
def lzf(tmp_path, cube):
    with h5py.File(tmp_path / "lzf.h5", "w") as file:
        file.create_dataset(
            "cube", data=cube // 50, chunks=(5, 9, 7), compression="lzf", shuffle=True
        )
    return tmp_path / "lzf.h5"


def test_ranges_name_the_path_or_the_url(fixtures):
    path = fixtures / "example.h5"
    assert urls(h5wire.manifest(path)) == {str(path)}
    assert urls(h5wire.manifest(path.read_bytes(), url="s3://b/e.h5")) == {"s3://b/e.h5"}
    with pytest.raises(ValueError, match="url="):
        h5wire.manifest(io.BytesIO(path.read_bytes()))


def test_a_link_that_is_left_out_is_a_warning(tmp_path):
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["dangling"] = h5py.SoftLink("/absent")
    with pytest.warns(h5wire.DataWarning, match="dangling"):
        h5wire.manifest(tmp_path / "link.h5")


def test_text_that_may_differ_is_a_warning(tmp_path):
    with h5py.File(tmp_path / "text.h5", "w") as file:
        file.create_dataset("latin", data=[b"caf\xe9"], dtype=h5py.string_dtype("ascii"))
        file["valid"] = ["\ufffd", r"C:\ufffd"]
        terminated = h5py.h5t.C_S1.copy()
        terminated.set_size(40)
        file.create_dataset("long", (100,), h5py.Datatype(terminated))[:] = b"a"
    with pytest.warns(h5wire.DataWarning) as warnings:
        h5wire.manifest(tmp_path / "text.h5", inline_limit=1000)
    latin, long = (str(it.message) for it in warnings)
    assert latin.startswith("/latin: its text has replacement characters")
    assert long.startswith("/long: Zarr will show any bytes behind the NULs")


def test_what_zarr_cannot_decode_is_inlined_up_to_the_limit(lzf, cube):
    assert np.array_equal(through_zarr(h5wire.manifest(lzf))["cube"][:], cube // 50)
    with pytest.raises(h5wire.RefusedError, match="cube"):
        h5wire.manifest(lzf, inline_limit=10)


def test_the_codec_leaves_any_chunks_in_the_file(lzf, cube):
    manifest = h5wire.manifest(lzf, inline_limit=0, wheel_codec=True)
    assert urls(manifest) == {str(lzf)}
    assert np.array_equal(through_zarr(manifest)["cube"][:], cube // 50)


def test_numcodecs_finds_the_codec_with_no_import():
    script = """
import numcodecs, zlib
config = {"id": "h5wire", "size": 3, "filters": [{"id": 1, "parameters": [6]}]}
codec = numcodecs.get_codec(config)
assert codec.get_config() == config and bytes(codec.decode(zlib.compress(b"abc"))) == b"abc"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
