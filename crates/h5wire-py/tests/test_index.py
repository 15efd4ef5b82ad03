import h5py
import h5wire
import numpy as np
import pytest
from numpy import s_

MASK = np.arange(12) % 5 == 1
AS_NUMPY = [
    *((), ..., 3, -1, s_[::-1], s_[2:99:3, -4:, ::-2], s_[5:2], s_[..., np.int8(2)], s_[1, 2, 3]),
    *(s_[None, 1, ..., None], s_[1, 2, 3, None], [], [11, 0, -2, 0], s_[:, [[9, 1], [2, 2]], ::3]),
    *(MASK, s_[MASK, 4], s_[:, None, range(3)], s_[[1, 0], [2, 9], -1], np.array(4)),
    *(np.ix_([3, 1], [0, 9, 2], [6]), np.arange(840).reshape(12, 10, 7) % 11 == 0),
    *(np.zeros((12, 10, 7), bool), np.array([-1, 3], "i1"), s_[: 10**30]),
]


@pytest.mark.parametrize("name", ["run/cube", "run/flat"])
@pytest.mark.parametrize("index", AS_NUMPY, ids=range(len(AS_NUMPY)))
def test_an_index_reads_what_numpy_picks(sample, cube, name, index):
    got, want = h5wire.File(sample)[name][index], cube[index]
    assert (type(got), got.shape, got.dtype) == (type(want), want.shape, want.dtype)
    assert np.array_equal(got, want)


def test_a_list_stays_in_its_place_as_in_h5py(sample):
    index = s_[0, :, [1, 2]]
    with h5py.File(sample) as file:
        assert np.array_equal(h5wire.File(sample)["run/cube"][index], file["run/cube"][index])


@pytest.mark.parametrize(
    ("index", "error"),
    [
        *((it, IndexError) for it in (12, -13, [12], s_[0, 0, 0, 0], s_[..., ...], MASK[1:])),
        *((it, TypeError) for it in (1.0, [0.5], s_[0.5:], s_[[0], [1]])),
        *((it, ValueError) for it in (s_[::0], "member", s_[0, 0, 0, 0], s_[..., ...])),
    ],
)
def test_a_wrong_index_raises_what_python_users_expect(sample, index, error):
    with pytest.raises(error):
        h5wire.File(sample)["run/cube"][index]


def test_scalars_and_empty_datasets(sample):
    file = h5wire.File(sample)
    assert (type(file["scalar"][()]), type(file["scalar"][...])) == (np.float64, np.ndarray)
    assert file["empty"][()] == h5wire.Empty(np.dtype("f4"))
    with pytest.raises(TypeError):
        len(file["scalar"])


def test_views_members_and_iteration(sample, cube):
    file = h5wire.File(sample)
    records, words, chunked = file["records"], file["words"], file["run/cube"]
    assert (words[0], words.asstr()[[2, 0]].tolist()) == ("é".encode(), ["two", "é"])
    assert h5py.check_string_dtype(words.dtype).encoding == "utf-8"
    assert records["name"].tolist() == [b"a", b"bc"]
    assert records[1, "x"] == records.fields("x")[1] == 1.5
    assert records.fields(["x", "name"])[:].tolist() == [(0.5, b"a"), (1.5, b"bc")]
    assert chunked.astype("f2")[0].dtype == "f2"
    assert np.array_equal(list(chunked), cube)
    out = np.zeros_like(cube)
    for part in chunked.iter_chunks():
        chunked.read_direct(out, part, part)
    assert np.array_equal(out, cube)


XY = np.array([(1, (300, 2.5))], [("x", "i4"), ("y", [("a", "i4"), ("b", "f8")])])
NUMBERS = [-(2**40), -129, -2, 0, 127, 300, 2**31, 2**62]
CONVERSIONS = [
    (XY, [("y", [("b", "f4"), ("a", "u1")]), ("x", "i2")]),
    (XY, [("absent", "i4"), ("x", "f4")]),
    *((np.array(NUMBERS, source), to) for source in ("i8", ">f8") for to in ("u1", ">i2", "u8")),
    (np.array([2**64 - 1, 5], "u8"), "i8"),
    (np.array([1e30, -np.inf, -1.9], "f4"), "i8"),
    (np.array(300), "i1"),
]


@pytest.mark.parametrize(("values", "dtype"), CONVERSIONS, ids=range(len(CONVERSIONS)))
def test_conversions_are_those_of_h5py(tmp_path, values, dtype):
    def reads(dataset):
        out = np.ones(values.shape, dtype)
        dataset.read_direct(out)
        return [it.tolist() for it in (out, dataset.astype(dtype)[()], np.asarray(dataset, dtype))]

    with h5py.File(tmp_path / "values.h5", "w") as file:
        want = reads(file.create_dataset("values", data=values))
    assert reads(h5wire.File(tmp_path / "values.h5")["values"]) == want


def test_parts_and_odd_shapes_are_those_of_h5py(tmp_path):
    def reads(file):
        grid, out = file["grid"], np.zeros((3, 5), "u1")
        grid.read_direct(out, s_[1, 2], s_[0, 0])
        grid.read_direct(out, s_[2:4, 1:], s_[[1, 2], 1:])
        sequence = np.empty((), file["sequence"].dtype)
        file["sequence"].read_direct(sequence)
        pairs = file["pairs"].astype(("f8", (2,)))[:]
        chunks = [list(grid.iter_chunks(sel)) for sel in (None, s_[1:3, 2:5])]
        return out.tolist(), sequence[()].tolist(), pairs.shape, chunks

    with h5py.File(tmp_path / "parts.h5", "w") as file:
        file.create_dataset("grid", data=np.arange(0, 400, 20).reshape(4, 5), chunks=(2, 3))
        file.create_dataset("sequence", (), h5py.vlen_dtype("i4"))[()] = np.arange(3)
        file.create_dataset("pairs", (1,), ("f4", (2,)))
        want = reads(file)
    assert reads(h5wire.File(tmp_path / "parts.h5")) == want


def test_a_read_of_many_steps_is_whole(tmp_path):
    values = np.arange(5_000_000, dtype="u8").reshape(5000, 1000)
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file.create_dataset("values", data=values, chunks=(300, 400))
    got = h5wire.File(tmp_path / "large.h5")["values"][::-1]
    assert np.array_equal(got, values[::-1])
    assert got.flags.writeable
    assert got.flags.aligned
