"""A virtual dataset is valid if, and only if, libhdf5 reads it."""

import itertools

import h5py
import h5wire
import numpy as np
import pytest
from h5py import h5d, h5p, h5s, h5t


def write(path, build, target, source, datatype=h5t.STD_I64LE):
    with h5py.File(path, "w") as file:
        build(file)
        creation = h5p.create(h5p.DATASET_CREATE)
        creation.set_virtual(target, b".", b"source", source)
        h5d.create(file.id, b"virtual", datatype, target, creation)
    return path


def assert_verdict_is_that_of_libhdf5(path, want=None):
    with h5py.File(path) as file:
        try:
            got = file["virtual"][()]
            is_read = want is None or np.array_equal(got.ravel(), want.ravel())
        except OSError:
            is_read = False
    assert h5wire.check(path).valid == is_read


def chunked(values, chunks=(2, 2)):
    growing = {"chunks": chunks, "maxshape": (None,) * len(chunks)}
    return lambda file: file.create_dataset("source", data=values, **growing)


@pytest.mark.parametrize(
    ("rows", "columns", "is_flat"), [(4, 4, False), (4, 4, True), (0, 4, False), (4, 0, False)]
)
def test_a_mapping_past_the_extent(tmp_path, rows, columns, is_flat):
    padded = np.zeros((12, 12), "i8")
    padded[:rows, :columns] = np.arange(1, 1 + rows * columns).reshape(rows, columns)
    sides = [(0, 2), (0, 4), (2, 4)], [(0, 4), (0, 6), (2, 4), (4, 2)]
    for (top, height), (left, width) in itertools.product(*sides):
        source = h5s.create_simple(padded.shape)
        source.select_hyperslab((top, left), (height, width))
        target = h5s.create_simple((height * width,) if is_flat else (height, width))
        path = write(tmp_path / "a.h5", chunked(padded[:rows, :columns]), target, source)
        assert_verdict_is_that_of_libhdf5(path, padded[top : top + height, left : left + width])


@pytest.mark.parametrize(
    ("shape", "chunks", "count", "stride", "target"),
    [
        ((5,), (2,), (6,), (2,), (6,)),
        ((2, 2, 2), (1, 1, 2), (2, 1, 4), (1, 1, 1), (2, 1, 4)),
        ((5, 4), (4, 4), (8, 1), (1, 1), (8,)),
    ],
)
def test_other_shapes_past_the_extent(tmp_path, shape, chunks, count, stride, target):
    values = np.arange(1, 1 + np.prod(shape)).reshape(shape)
    padded = np.pad(values, (0, 12))
    source = h5s.create_simple(padded.shape)
    source.select_hyperslab((0,) * len(shape), count, stride)
    path = write(tmp_path / "a.h5", chunked(values, chunks), h5s.create_simple(target), source)
    index = tuple(slice(0, n * step, step) for n, step in zip(count, stride, strict=True))
    assert_verdict_is_that_of_libhdf5(path, padded[index])


def test_an_empty_source_on_which_libhdf5_divides_by_zero(tmp_path):
    source = h5s.create_simple((2, 4))
    source.select_hyperslab((0, 0), (2, 4))
    path = write(tmp_path / "a.h5", chunked(np.ones((0, 4))), h5s.create_simple((8,)), source)
    assert h5wire.check(path).verdict == "corrupt"


@pytest.mark.parametrize(
    "path", ["/absent", "/absent/x", "group/absent", "group/near", "group/far"]
)
def test_a_source_behind_soft_links(tmp_path, path):
    def build(file):
        for name, to in ("source", path), ("group/near", "absent"), ("group/far", "group/absent"):
            file[name] = h5py.SoftLink(to)

    space = h5s.create_simple((2,))
    assert_verdict_is_that_of_libhdf5(write(tmp_path / "a.h5", build, space, space))


@pytest.mark.parametrize(
    ("source", "datatype"),
    [
        (h5py.enum_dtype({"a": 0}, "i4"), h5t.COMPLEX_IEEE_F32LE),
        (h5py.string_dtype(), h5t.vlen_create(h5t.py_create("S4"))),
        (h5py.string_dtype(), h5t.vlen_create(h5t.STD_U8LE)),
    ],
)
def test_a_source_of_another_type(tmp_path, source, datatype):
    def build(file):
        file.create_dataset("source", (2,), source)[0] = "a" if source == "O" else 0

    space = h5s.create_simple((2,))
    assert_verdict_is_that_of_libhdf5(write(tmp_path / "a.h5", build, space, space, datatype))
