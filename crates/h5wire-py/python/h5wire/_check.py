"""The validator."""

import json
from collections.abc import Iterable
from typing import Literal

from . import _native
from ._report import Report, from_json
from ._source import Follow, Source, borrowed, folders, limit, settled, thread_count


def check(
    source: Source,
    policy: Literal["integrity", "untrusted"] = "integrity",
    *,
    deep: bool = False,
    byte_map: bool = False,
    follow: Follow = False,
    threads: int | None = None,
    allow_external: bool | None = None,
    allow_plugins: bool | None = None,
    allow_filters: str | int | Iterable[str | int] = (),
    max_load_bytes: float | None = None,
    max_expansion_ratio: float | None = None,
    expansion_floor: float | None = None,
    max_objects: float | None = None,
    max_data_chunk_bytes: float | None = None,
    max_work: float | None = None,
) -> Report:
    """Says whether a file is well formed, what it reaches for, and what it would cost to load.

    A bad file gives a report. Only a source that cannot be read raises an exception.

    `policy` is what to refuse in a file that is intact: nothing, or for `"untrusted"` other files,
    plugins and what is too costly to load. The `allow_` and `max_` arguments change it, and
    `math.inf` lifts a maximum. `deep` also decodes every data chunk. `follow` also checks the files
    that this one names, as `File` would find them. `threads` is the most that decode data chunks;
    one for each core by default.
    """
    name = str(policy).strip().lower()
    if name not in ("integrity", "untrusted"):
        raise ValueError(f'policy must be "integrity" or "untrusted", not {policy!r}')
    source = settled(source)
    filters = [allow_filters] if isinstance(allow_filters, str | int) else allow_filters
    limits = {
        "max_load_bytes": max_load_bytes,
        "max_expansion_ratio": max_expansion_ratio,
        "expansion_floor": expansion_floor,
        "max_objects": max_objects,
        "max_data_chunk_bytes": max_data_chunk_bytes,
        "max_work": max_work,
    }
    request = {
        "is_untrusted": name == "untrusted",
        "deep": bool(deep),
        "byte_map": bool(byte_map),
        "folders": folders(source, follow),
        "threads": thread_count(threads),
        "allow_filters": [str(each) for each in filters],
        "changes": {
            "allow_external": _switch("allow_external", allow_external),
            "allow_plugins": _switch("allow_plugins", allow_plugins),
            **{key: limit(key, value) for key, value in limits.items()},
        },
    }
    with borrowed(source) as given:
        report: Report = from_json(Report, json.loads(_native.check(given, request)))
    return report


def _switch(name: str, value: bool | None) -> bool | None:
    # The text "false" is true, and would open what was meant to be shut.
    if value not in (None, False, True):
        raise TypeError(f"{name} must be True, False or None, not {value!r}")
    return None if value is None else bool(value)
