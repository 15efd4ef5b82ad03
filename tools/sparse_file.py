"""Writes a sparse file whose data and chunk indexes lie beyond 4 GiB, and its CRCs beside it.

Usage: python -m tools.sparse_file FILE
"""

import json
import sys
import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5p

GAP = 5 << 30
PACKED = {"shuffle": True, "compression": 1}
DATASETS: dict[str, dict[str, Any]] = {
    "contiguous": {},
    "fixed_array": {"chunks": (64, 50), "fletcher32": True},
    "extensible_array": {"chunks": (64, 50), "maxshape": (None, 700), **PACKED},
    "btree_v2": {"chunks": (64, 50), "maxshape": (None, None), **PACKED},
    "large chunk, odd name": {"chunks": (1000, 1000), "maxshape": (1000, 1000), **PACKED},
}


def main(path: Path) -> None:
    untouched = h5p.create(h5p.DATASET_CREATE)
    untouched.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    untouched.set_fill_time(h5d.FILL_TIME_NEVER)
    values = np.arange(300 * 700, dtype="<f4").reshape(300, 700)
    with h5py.File(path, "w", libver="latest") as file:
        file.create_dataset("gap", (GAP,), "u1", dcpl=untouched, fill_time="never")
        for name, options in DATASETS.items():
            file.create_dataset(name, data=values, **options)

    objects = []
    with h5py.File(path) as file:
        assert file["contiguous"].id.get_offset() > GAP
        for name in DATASETS:
            filters = file[name].id.get_create_plist()
            ids = [filters.get_filter(index)[0] for index in range(filters.get_nfilters())]
            objects.append({"path": name, "crc32": zlib.crc32(file[name][...]), "filters": ids})
    path.with_suffix(".json").write_text(json.dumps({"objects": objects}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
