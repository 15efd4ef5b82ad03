"""Chunk manifests."""

import json
import warnings
from typing import Any

from . import _native
from ._errors import DataWarning
from ._source import Follow, Source, borrowed, folders, limit, settled


def manifest(
    source: Source,
    url: str | None = None,
    *,
    inline_limit: float | None = None,
    wheel_codec: bool = False,
    follow: Follow = False,
) -> dict[str, Any]:
    """Kerchunk references, version 1, through which Zarr and xarray read the file.

    `url` is where readers will find the file. For a path it defaults to the absolute path, and for
    one of fsspec's file objects to its own URL.

    Data that has no byte range or no standard Zarr codec is put in the manifest, up to
    `inline_limit` bytes. With `wheel_codec`, such data chunks stay in the file, and readers need
    this package for them. A link that is left out, or text that may differ, gives a `DataWarning`.
    """
    source = settled(source)
    url = url or (source if isinstance(source, str) else getattr(source, "full_name", None))
    if not url:
        raise ValueError("the source has no path, so url= must say where readers will find it")
    settings = {
        "folders": folders(source, follow),
        "memory_limit": None,
        "threads": None,
        "on_absent_source": None,
        "on_loss": None,
    }
    most = limit("inline_limit", inline_limit)
    with borrowed(source) as given:
        text, messages = _native.manifest(given, settings, str(url), most, bool(wheel_codec))
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=2)
    references: dict[str, Any] = json.loads(text)
    return references
