import dataclasses
import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import h5wire
import pytest


def without_none(value):
    if isinstance(value, dict):
        return {key: without_none(it) for key, it in value.items() if it is not None}
    return list(map(without_none, value)) if isinstance(value, list) else value


def command(*words):
    program = Path(sys.executable).with_name("h5wire")
    return subprocess.run([program, *words], capture_output=True, text=True, check=False)


def test_the_report_has_all_that_the_command_prints(fixtures):
    path = fixtures / "linked/master.h5"
    done = command("check", "--json", "--policy", "untrusted", "--deep", "--byte-map", path)
    report = h5wire.check(path, " Untrusted", deep=True, byte_map=True)
    assert (done.returncode, report.verdict, bool(report)) == (3, "refused", False)
    printed = without_none(json.loads(done.stdout))
    assert without_none(dataclasses.asdict(report)) | {"file": str(path)} == printed
    assert pickle.loads(pickle.dumps(report)) == report


def test_the_command_has_the_programs_exit_codes(fixtures):
    assert command("--version").stdout == f"h5wire {h5wire.__version__}\n"
    assert command("nonsense").returncode == 2
    assert command("ls", fixtures / "README.md").returncode == 1


def test_a_refusal_names_the_argument_that_lifts_it(sample):
    [finding] = [it for it in h5wire.check(sample, "untrusted").findings if it.option]
    assert h5wire.check(sample, "untrusted", **{finding.option: True}).valid
    assert h5wire.check(sample, max_load_bytes=100).findings[0].option == "max_load_bytes"
    assert h5wire.check(sample, max_load_bytes=math.inf, max_objects=1e3).valid


def test_single_filters_can_be_allowed(fixtures):
    path = fixtures / "codecs/blosc2.h5"
    assert not h5wire.check(path, allow_plugins=False).valid
    assert h5wire.check(path, allow_plugins=False, allow_filters="Blosc2").valid
    assert h5wire.check(path, allow_plugins=False, allow_filters=["lzf", 32026]).valid


def test_threads_change_no_report(fixtures):
    path = fixtures / "filters_large_chunks.h5"
    assert h5wire.check(path, deep=True, threads=1) == h5wire.check(path, deep=True, threads=3)


def test_what_is_not_hdf5_gets_a_report():
    report = h5wire.check(b"")
    assert (report.verdict, report.other_format) == ("corrupt", "empty")


@pytest.mark.parametrize(
    "wrong",
    [
        {"policy": "strict"},
        {"threads": 0},
        {"max_objects": -1},
        {"max_objects": "many"},
        {"allow_external": "false"},
        {"allow_filters": ["nonsense"]},
    ],
)
def test_a_wrong_argument_is_named(sample, wrong):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(wrong))}|nonsense"):
        h5wire.check(sample, **wrong)
