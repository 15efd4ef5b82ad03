"""Reads and validates HDF5 and netCDF-4 files without libhdf5, and makes Zarr manifests of them."""

from . import _native
from ._check import check
from ._dataset import Dataset, DatasetView
from ._dimension import Dimension
from ._errors import (
    CorruptError,
    DataWarning,
    Error,
    NotFoundError,
    RefusedError,
    RequestError,
    UnsupportedError,
)
from ._group import ExternalLink, File, Group, HardLink, SoftLink
from ._manifest import manifest
from ._object import Attributes, Datatype
from ._report import (
    ByteMap,
    Checksum,
    Coverage,
    DatasetCost,
    Finding,
    Inventory,
    Plugin,
    Region,
    Report,
    Tally,
    Target,
)
from ._values import Empty, Reference, RegionReference

__version__ = _native.VERSION

__all__ = [
    "Attributes",
    "ByteMap",
    "Checksum",
    "CorruptError",
    "Coverage",
    "DataWarning",
    "Dataset",
    "DatasetCost",
    "DatasetView",
    "Datatype",
    "Dimension",
    "Empty",
    "Error",
    "ExternalLink",
    "File",
    "Finding",
    "Group",
    "HardLink",
    "Inventory",
    "NotFoundError",
    "Plugin",
    "Reference",
    "RefusedError",
    "Region",
    "RegionReference",
    "Report",
    "RequestError",
    "SoftLink",
    "Tally",
    "Target",
    "UnsupportedError",
    "check",
    "manifest",
]
