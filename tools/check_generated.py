"""Checks that libhdf5 reads the values that `h5wire generate --values` says it wrote.

Usage: python -m tools.check_generated [--library LIBHDF5.so] FOLDER

It calls the C library directly, so that it works with any release from 1.8 on, and with the
datatypes that h5py lacks. The default library is h5py's.
"""

import argparse
import ctypes
import itertools
import json
import math
import sys
from contextlib import ExitStack
from ctypes import byref, c_size_t, c_uint, c_uint64, c_ulong, c_void_p, string_at
from pathlib import Path
from typing import Any

from h5py import h5p, h5s, h5t

OLD_OBJECT, OLD_REGION, OBJECT, REGION, ATTRIBUTE = range(5)  # H5R_type_t
OLD_FORMS_BY_SIZE = {8: OLD_OBJECT, 12: OLD_REGION}
MAX_RANK = 32


class Library:
    """One release of libhdf5. The identifiers that it gives stay open until `opened` is closed."""

    def __init__(self, path: str) -> None:
        self.dll, self.opened = ctypes.CDLL(path), ExitStack()
        numbers = [c_uint() for _ in range(3)]
        self.dll.H5open()
        self.dll.H5get_libversion(*map(byref, numbers))
        self.version = tuple(number.value for number in numbers)
        self.hid: Any = ctypes.c_int64 if self.version >= (1, 10) else ctypes.c_int
        self.default = self.hid(0)

    def call(self, name: str, *arguments: object, result: Any = ctypes.c_int) -> int:
        function = self.dll[name]
        function.restype = result
        value: int = function(*arguments)
        if value < 0:
            raise RuntimeError(f"{name} failed")
        return value

    def open(self, name: str, *arguments: object) -> Any:
        identifier = self.hid(self.call(name, *arguments, result=self.hid))
        self.opened.callback(self.dll.H5Idec_ref, identifier)
        return identifier

    def size(self, datatype: Any) -> int:
        return self.call("H5Tget_size", datatype, result=c_size_t)


class Reader:
    """Reads one file into the form of the generator's JSON."""

    def __init__(self, lib: Library, path: Path) -> None:
        self.lib, self.file = lib, lib.open("H5Fopen", bytes(path), 0, lib.default)

    def array(self, path: str, attribute: str | None) -> tuple[list[int] | None, list[object]]:
        lib, default = self.lib, self.lib.default
        handle, kind = lib.open("H5Oopen", self.file, path.encode(), default), "D"
        if attribute is not None:
            handle, kind = lib.open("H5Aopen", handle, attribute.encode(), default), "A"
        space, datatype = (lib.open(f"H5{kind}get_{part}", handle) for part in ("space", "type"))
        if lib.call("H5Sget_simple_extent_type", space) == h5s.NULL:
            return None, []
        dims = (c_uint64 * MAX_RANK)()
        shape = dims[: lib.call("H5Sget_simple_extent_dims", space, dims, None)]
        count, size = math.prod(shape), lib.size(datatype)
        buffer = ctypes.create_string_buffer(count * size + 1)
        spaces = (default,) * 3 if kind == "D" else ()
        lib.call(f"H5{kind}read", handle, datatype, *spaces, buffer)
        if self.points_elsewhere(datatype):
            return shape, self.items(datatype, ctypes.addressof(buffer), count)
        raw = buffer.raw
        return shape, [raw[n * size : (n + 1) * size].hex() for n in range(count)]

    def members(self, compound: Any) -> list[tuple[Any, int]]:
        """In the order of their offsets, since libhdf5 sorts them as it likes."""
        lib = self.lib
        members = [
            (
                lib.open("H5Tget_member_type", compound, n),
                lib.call("H5Tget_member_offset", compound, n, result=c_size_t),
            )
            for n in range(lib.call("H5Tget_nmembers", compound))
        ]
        return sorted(members, key=lambda member: member[1])

    def points_elsewhere(self, datatype: Any) -> bool:
        kind = self.lib.call("H5Tget_class", datatype)
        if kind == h5t.COMPOUND:
            return any(self.points_elsewhere(member) for member, _ in self.members(datatype))
        if kind == h5t.ARRAY:
            return self.points_elsewhere(self.lib.open("H5Tget_super", datatype))
        return (
            kind in (h5t.VLEN, h5t.REFERENCE) or self.lib.call("H5Tis_variable_str", datatype) > 0
        )

    def items(self, datatype: Any, at: int, count: int) -> list[object]:
        size = self.lib.size(datatype)
        return [self.value(datatype, at + n * size) for n in range(count)]

    def value(self, datatype: Any, at: int) -> object:
        """The element at the memory address `at`."""
        lib = self.lib
        kind = lib.call("H5Tget_class", datatype)
        if kind == h5t.COMPOUND:
            return [self.value(member, at + offset) for member, offset in self.members(datatype)]
        if kind == h5t.ARRAY:
            base = lib.open("H5Tget_super", datatype)
            return self.items(base, at, lib.size(datatype) // lib.size(base))
        if kind == h5t.VLEN:
            count, items = (c_size_t * 2).from_address(at)
            return self.items(lib.open("H5Tget_super", datatype), items, count)
        if kind == h5t.REFERENCE:
            return (
                self.reference(datatype, c_void_p(at))
                if any(string_at(at, lib.size(datatype)))
                else None
            )
        if lib.call("H5Tis_variable_str", datatype):
            return {"text": (ctypes.c_char_p.from_address(at).value or b"").decode()}
        return string_at(at, lib.size(datatype)).hex()

    def reference(self, datatype: Any, at: c_void_p) -> object:
        lib, default = self.lib, self.lib.default
        if (form := OLD_FORMS_BY_SIZE.get(lib.size(datatype))) is not None:
            if lib.version < (1, 10):
                target = lib.open("H5Rdereference", self.file, form, at)
            else:
                target = lib.open("H5Rdereference2", self.file, default, form, at)
            if form == OLD_OBJECT:
                return self.address(target)
            return self.address(target) | self.region(
                lib.open("H5Rget_region", self.file, form, at)
            )
        # A revised reference keeps its file open. The buffer that holds it is soon gone.
        lib.opened.callback(lib.dll.H5Rdestroy, string_at(at, lib.size(datatype)))
        form, found = (
            lib.call("H5Rget_type", at),
            self.address(lib.open("H5Ropen_object", at, default, default)),
        )
        if form == REGION:
            return found | self.region(lib.open("H5Ropen_region", at, default, default))
        if form == ATTRIBUTE:
            name = ctypes.create_string_buffer(256)
            lib.call(
                "H5Aget_name",
                lib.open("H5Ropen_attr", at, default, default),
                c_size_t(len(name)),
                name,
            )
            return found | {"attribute": name.value.decode()}
        return found

    def address(self, target: Any) -> dict[str, object]:
        status = (c_ulong * 32)()  # H5G_stat_t: two words for the file, and then the address
        self.lib.call("H5Gget_objinfo", target, b".", 1, status)
        return {"address": status[2]}

    def region(self, space: Any) -> dict[str, object]:
        lib = self.lib
        rank = lib.call("H5Sget_simple_extent_ndims", space)
        is_points = lib.call("H5Sget_select_type", space) == h5s.SEL_POINTS
        number, listing = (
            ("elem_npoints", "elem_pointlist")
            if is_points
            else ("hyper_nblocks", "hyper_blocklist")
        )
        count, width = lib.call(f"H5Sget_select_{number}", space), rank if is_points else 2 * rank
        corners = (c_uint64 * (count * width))()
        lib.call(f"H5Sget_select_{listing}", space, c_uint64(0), c_uint64(count), corners)
        entries = (corners[n * width : (n + 1) * width] for n in range(count))
        boxes = [
            [one[:rank], [b - a + 1 for a, b in zip(one, one[-rank:], strict=False)]]
            for one in entries
        ]
        return as_points({"boxes": boxes})


def as_points(value: dict[str, Any]) -> dict[str, Any]:
    """One region can be cut into boxes in many ways, so regions are compared as sets."""
    if "boxes" in value:
        sides = ([range(at, at + n) for at, n in zip(*box, strict=True)] for box in value["boxes"])
        value["boxes"] = {point for box in sides for point in itertools.product(*box)}
    return value


def faults(lib: Library, path: Path, arrays: list[dict[str, Any]]) -> list[str]:
    found = []
    with lib.opened:
        reader = Reader(lib, path)
        for array in arrays:
            name, written = (array["path"], array["attribute"]), (array["shape"], array["elements"])
            try:
                read = reader.array(*name)
                if read != written:
                    found.append(f"{path}: {name}: wrote {written}, and read {read}")
            except RuntimeError as error:
                found.append(f"{path}: {name}: {error}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare generated values with libhdf5's.")
    parser.add_argument("--library", default=h5p.__file__)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    lib, count, found = Library(args.library), 0, []
    for path in sorted(args.folder.glob("*.h5")):
        arrays = json.loads(path.with_suffix(".json").read_text(), object_hook=as_points)["arrays"]
        found += faults(lib, path, arrays)
        count += len(arrays)
    version = ".".join(map(str, lib.version))
    print(
        *found,
        f"libhdf5 {version}: {len(found)} faults in {count} datasets and attributes",
        sep="\n",
    )
    sys.exit(1 if found or not count else 0)


if __name__ == "__main__":
    main()
