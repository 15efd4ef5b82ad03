import io
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import h5wire
import numpy as np
import pytest


@pytest.mark.parametrize(
    "call",
    [
        lambda source: h5wire.check(source, deep=True),
        lambda source: h5wire.File(source)["zeros"][:: 1 << 10],
    ],
)
def test_another_thread_runs_and_interrupts_a_long_call(endless, call):
    """The timer's thread needs the GIL. The whole call would take over 10 s of CPU time."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer, start = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]), time.process_time()
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            call(endless)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert time.process_time() - start < 3


def test_threads_share_a_file_object(sample, cube):
    stream = io.BytesIO(sample.read_bytes())
    datasets = [h5wire.File(stream)[name] for name in ("run/cube", "run/flat")]
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda at: datasets[at % 2][at % 12], range(48)))
    assert np.array_equal(rows, np.tile(cube, (4, 1, 1)))


@pytest.mark.parametrize("filters", [None, {}, {"shuffle": True}, {"fletcher32": True}])
def test_a_large_read_on_several_threads_gives_what_h5py_gives(tmp_path, filters):
    """Elements of 3 bytes, of which some are unwritten, do not end where the threads' parts do."""
    values = np.frombuffer(np.random.default_rng(1).bytes(3 * 1500 * 1400), "V3").reshape(1500, -1)
    layout = {} if filters is None else {"chunks": (150, 130), **filters}
    with h5py.File(tmp_path / "large.h5", "w") as file:
        data = file.create_dataset("data", (1900, 1400), "V3", fillvalue=values[0, 0], **layout)
        data[:1500] = values
        expected = data[...]
    ours = h5wire.File(tmp_path / "large.h5", threads=3)["data"]
    for key in (..., np.s_[7:, 3:-5], np.s_[::-1, ::2]):
        assert ours[key].tobytes() == expected[key].tobytes()
