"""The numcodecs codec `h5wire`, which manifests made with `wheel_codec=True` use.

numcodecs finds it by its entry point. No other module of the package imports numcodecs.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_bytes, ndarray_copy

from . import _native


class Pipeline(Codec):  # type: ignore[misc]
    """Undoes HDF5's filters on a data chunk of `size` decoded bytes.

    Each of `filters` has an `id` and `parameters`, in the order that the writer applied them.
    """

    codec_id = "h5wire"

    def __init__(self, size: int, filters: Iterable[Mapping[str, Any]]) -> None:
        self.size = size
        self.filters = [
            {"id": each["id"], "parameters": list(each.get("parameters", ()))} for each in filters
        ]

    def decode(self, buf: Any, out: Any = None) -> Any:
        filters = [(each["id"], each["parameters"]) for each in self.filters]
        return ndarray_copy(_native.decode_chunk(filters, self.size, ensure_bytes(buf)), out)

    def encode(self, buf: Any) -> Any:
        raise NotImplementedError("the h5wire codec only decodes")
