import io
import os
import pickle

import fsspec
import h5py
import h5wire
import numpy as np
import pytest


class Dribble(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 100))


@pytest.mark.parametrize(
    "source",
    [
        str,
        lambda path: path.read_bytes(),
        lambda path: memoryview(bytearray(path.read_bytes())),
        lambda path: Dribble(path.read_bytes()),
        lambda path: fsspec.open(path).open(),
    ],
)
def test_every_source_reads_checks_and_pickles(sample, cube, source):
    dataset = h5wire.File(source(sample))["run/cube"]
    assert np.array_equal(dataset, cube)
    assert np.array_equal(pickle.loads(pickle.dumps(dataset)), cube)
    assert h5wire.check(source(sample), deep=True).valid


def test_a_file_object_keeps_its_position_and_its_own_errors(sample):
    stream = io.BytesIO(sample.read_bytes())
    stream.seek(5)
    assert h5wire.check(stream).valid
    assert stream.tell() == 5

    def fail(size):
        raise TimeoutError("slow")

    stream.read = fail
    for call in (lambda: h5wire.check(stream), lambda: h5wire.File(stream)):
        with pytest.raises(TimeoutError, match="slow"):
            call()


def test_wrong_sources_are_named(sample, tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        h5wire.File(tmp_path / "absent")
    assert raised.value.filename == str(tmp_path / "absent")
    with pytest.raises(IsADirectoryError):
        h5wire.File(tmp_path)
    with sample.open() as text, pytest.raises(TypeError, match='"rb"'):
        h5wire.File(text)
    with pytest.raises(ValueError, match="fsspec"):
        h5wire.File("s3://bucket/file.h5")
    with pytest.raises(ValueError, match="only reads"):
        h5wire.File(sample, "w")
    with pytest.raises(OSError, match="web page"):
        h5wire.File(b"<!DOCTYPE html><html></html>")


def test_a_group_is_a_mapping(sample):
    file = h5wire.File(sample)
    assert list(file["run"]) == ["again", "cube", "flat"]
    assert all(key in file for key in ("/", "run/", "/run/again/cube", "dangling", "outside"))
    assert not any(key in file for key in ("", "no/cube", "scalar/x", 3))
    assert file.get("dangling", 1) == 1
    assert {name for name, value in file.items() if value is None} == {"dangling", "outside"}
    assert file.get("outside", getlink=True) == h5wire.ExternalLink("o.h5", "/g")
    assert file.get("dangling", getlink=True) == h5wire.SoftLink("/no")
    assert file.get("run", getclass=True) is h5wire.Group
    assert file.get("dangling", getclass=True, getlink=True) is h5wire.SoftLink
    assert list(reversed(file["run"])) == ["flat", "cube", "again"]
    assert file["run/again"] == file["run"] == file["run/cube"].parent != file
    assert file["run"].file == file
    assert file["run"].visit(lambda name: name if "l" in name else None) == "flat"
    assert file.visititems(lambda _, it: getattr(it, "chunks", None)) == (5, 4, 3)
    with pytest.raises(KeyError, match='did you mean "cube"'):
        file["run/cueb"]
    with pytest.raises(KeyError):
        file.attrs["absent"]


@pytest.mark.parametrize("count", [5, 300], ids=["compact", "dense"])
@pytest.mark.parametrize("track_order", [False, True])
def test_attributes_come_in_h5pys_order(tmp_path, count, track_order):
    path, names = tmp_path / "order.h5", [f"a{7 * n % count}" for n in range(count)]
    with h5py.File(path, "w", libver="latest", track_order=track_order) as file:
        for owner in (file, file.create_dataset("data", data=1, track_order=track_order)):
            owner.attrs.update(dict.fromkeys(names, 0))
            del owner.attrs[names[0]]
            owner.attrs["A"] = 1
    expected = [*names[1:], "A"] if track_order else sorted([*names[1:], "A"])
    with h5py.File(path) as theirs, h5wire.File(path) as ours:
        for name in ("/", "data"):
            assert list(ours[name].attrs) == list(theirs[name].attrs) == expected


def test_references_and_dimensions(sample, cube):
    file = h5wire.File(sample)
    whole, part = file.attrs["whole"], pickle.loads(pickle.dumps(file.attrs["part"]))
    assert file[whole].name == "/run/cube"
    assert np.array_equal(file[part][part], cube[1:9:3, 2:3, :2])
    with pytest.raises(ValueError, match="does not point"):
        file["run/flat"][part]
    with pytest.raises(ValueError, match="null"):
        file[h5wire.Reference()]
    time, row, _ = file["run/cube"].dims
    assert (time.name, time[0], time["seconds"], row.label) == ("time", *[file["time"]] * 2, "row")


def test_other_files_are_opened_only_when_asked(sample):
    with pytest.raises(h5wire.RefusedError, match="follow=True"):
        h5wire.File(sample)["outside"]
    for follow in (True, sample.parent, [sample.parent]):
        assert list(h5wire.File(sample, follow=follow)["outside/x"]) == [1, 2]


def test_a_pickle_finds_the_same_object_from_another_folder(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(sample.parent)
    file = h5wire.File(sample.name, follow=True)
    objects = [file, file["run"], file[file.attrs["whole"]], file["outside"]["/scalar"]]
    pickles = list(map(pickle.dumps, objects))
    monkeypatch.chdir(tmp_path)
    assert list(map(pickle.loads, pickles)) == objects
    assert pickle.loads(pickles[-1])[()] == 7
    assert pickle.loads(pickle.dumps(file["words"].asstr()))[0] == "é"


def test_closing_lets_go_of_the_descriptor(sample):
    def lowest_free():
        os.close(descriptor := os.open(os.devnull, os.O_RDONLY))
        return descriptor

    before = lowest_free()
    with h5wire.File(sample) as file:
        dataset = file["run/cube"]
        assert dataset[0, 0, 1] == 1
        assert lowest_free() != before
    assert lowest_free() == before
    assert not dataset
    assert "closed" in repr(dataset)
    with pytest.raises(ValueError, match="closed"):
        dataset[0]


def test_damage_is_an_os_error_with_its_code_and_offset(sample, cube):
    with h5py.File(sample) as file:
        chunk = file["run/cube"].id.get_chunk_info(0)
    image = bytearray(sample.read_bytes())
    image[chunk.byte_offset + chunk.size - 1] ^= 1
    with pytest.raises(OSError, match="/run/cube") as raised:
        h5wire.File(image)["run/cube"][()]
    error, [finding] = (
        pickle.loads(pickle.dumps(raised.value)),
        h5wire.check(image, deep=True).findings,
    )
    assert (type(error), error.code, error.offset) == (
        h5wire.CorruptError,
        finding.code,
        finding.offset,
    )
    with pytest.warns(h5wire.DataWarning, match="lost"):
        values = h5wire.File(image, salvage=True)["run/cube"][()]
    assert not values[:5, :4, :3].any()
    assert np.array_equal(values[5:], cube[5:])


def test_the_memory_limit_comes_before_the_allocation(endless):
    with pytest.raises(h5wire.RefusedError, match="memory limit"):
        h5wire.File(endless, memory_limit=1e9)["zeros"][:]
