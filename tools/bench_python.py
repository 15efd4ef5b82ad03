"""One contender in one of the benchmark's Python jobs.

Usage: python -m tools.bench_python JOB LIBRARY [--one-thread] FILE

To the line `digest` it answers with a digest of what the job gives. To a number, it answers with
the nanoseconds that so many runs take. Each run opens the file.
"""

import functools
import importlib
import json
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parent.parent / "target/release/h5wire"


def whole(library: Any, path: str, **options: int) -> Any:
    if library.__name__ == "hidefix":
        dataset = library.Index(path).dataset("data")
        return dataset[tuple(slice(0, int(size)) for size in dataset.shape())]
    with library.File(path, **options) as file:
        return file["data"][...]


def walk(library: Any, path: str) -> list[Any]:
    with library.File(path) as file:
        return [(name, it.shape, it.dtype.str, list(it.attrs)) for name, it in file.items()]


def manifest(library: Any, path: str) -> Any:
    if library.__name__ == "h5wire":
        return library.manifest(path)
    return library.SingleHdf5ToZarr(path, inline_threshold=0).translate()


def manifest_json(library: Any, path: str) -> str | bytes:
    if library.__name__ == "h5wire":
        return subprocess.check_output([PROGRAM, "manifest", path])
    return json.dumps(manifest(library, path))


def byte_ranges(references: Any) -> bytes:
    ranges = [(key, it[1:]) for key, it in references["refs"].items() if isinstance(it, list)]
    return repr(sorted(ranges)).encode()


# Each job, and what makes bytes of its result.
JOBS: dict[str, tuple[Callable[..., Any], Callable[[Any], bytes]]] = {
    "whole": (whole, lambda array: array.tobytes()),
    "strings": (whole, b"".join),
    "walk": (walk, lambda facts: repr(facts).encode()),
    "manifest": (manifest, byte_ranges),
    "manifest_json": (manifest_json, lambda text: byte_ranges(json.loads(text))),
}


def main() -> None:
    name, module, *flags, path = sys.argv[1:]
    job, as_bytes = JOBS[name]
    library = importlib.import_module("kerchunk.hdf" if module == "kerchunk" else module)
    if module == "h5py":
        for plugins in ("hdf5plugin", "vbz_h5py_plugin"):
            importlib.import_module(plugins)
    if "--one-thread" in flags:
        job = functools.partial(job, threads=1)
    for line in sys.stdin:
        if line.strip() == "digest":
            print(zlib.crc32(as_bytes(job(library, path))), flush=True)
            continue
        start = time.perf_counter_ns()
        for _ in range(int(line)):
            job(library, path)
        print(time.perf_counter_ns() - start, flush=True)


if __name__ == "__main__":
    main()
