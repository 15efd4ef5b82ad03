"""What `check` says. The fields are the keys of `h5wire check --json`."""

from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["valid", "unsupported", "refused", "corrupt"]
Severity = Literal["warning", "unsupported", "refusal", "error"]
DataCheck = Literal[
    "nothing_stored", "verified", "no_checksum", "not_decoded", "not_read", "damaged"
]


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong or odd. All but a `warning` decide the verdict."""

    code: str
    """A stable name, such as `bad-checksum`."""
    severity: Severity
    structure: str
    offset: int
    size: int
    path: str | None
    """The object that the structure belongs to."""
    message: str
    option: str | None = None
    """For a refusal, the argument of `check` that lifts it."""

    def __str__(self) -> str:
        return f"{self.severity} [{self.code}] at byte {self.offset}: {self.message}"


@dataclass(frozen=True, slots=True)
class DatasetCost:
    """The sizes of one dataset, and how far its data was checked."""

    path: str
    address: int
    declared_bytes: int
    stored_bytes: int
    decoded_bytes: int
    load_bytes: int
    data: DataCheck


@dataclass(frozen=True, slots=True)
class Target:
    """Something in another file, which the link or object at `path` names."""

    path: str
    file: str
    target: str | None


@dataclass(frozen=True, slots=True)
class Plugin:
    """A filter or a link class that needs code from elsewhere."""

    path: str
    id: int
    name: str


@dataclass(frozen=True, slots=True)
class Inventory:
    """What a file reaches for, and what it would cost to load."""

    partial: bool
    """Whether the file may hold more than is listed and counted."""
    objects: int
    declared_bytes: int
    stored_bytes: int
    load_bytes: int
    datasets: list[DatasetCost]
    external_links: list[Target]
    external_storage: list[Target]
    virtual_sources: list[Target]
    external_references: list[Target]
    plugin_filters: list[Plugin]
    user_links: list[Plugin]


@dataclass(frozen=True, slots=True)
class Tally:
    """A number of datasets, and the bytes that they store."""

    datasets: int
    bytes: int


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of the datasets' data was checked. Only `verified` data is known to be intact."""

    verified: Tally
    no_checksum: Tally
    not_decoded: Tally
    not_read: Tally
    damaged: Tally
    not_followed: Tally


@dataclass(frozen=True, slots=True)
class Region:
    """A structure's place in the file."""

    offset: int
    size: int
    structure: str
    object_address: int | None


@dataclass(frozen=True, slots=True)
class Checksum:
    """Where a metadata checksum is, and the bytes that it covers."""

    offset: int
    covered_offset: int
    covered_size: int


@dataclass(frozen=True, slots=True)
class ByteMap:
    """Which structure owns each range of the file."""

    regions: list[Region]
    checksums: list[Checksum]


@dataclass(frozen=True, slots=True)
class Report:
    """The outcome of a check. It is true if the file is valid."""

    valid: bool
    verdict: Verdict
    file_bytes: int
    findings: list[Finding]
    """The gravest first."""
    omitted_findings: int
    inventory: Inventory
    coverage: Coverage
    other_format: str | None = None
    """What a file that is not HDF5 is, if that is known: `empty`, `html`, `zip` and so on."""
    byte_map: ByteMap | None = None

    def __bool__(self) -> bool:
        return self.valid


# The class of what each key holds, or holds a list of.
_PARTS: dict[type, dict[str, type]] = {
    Report: {
        "findings": Finding,
        "inventory": Inventory,
        "coverage": Coverage,
        "byte_map": ByteMap,
    },
    Inventory: {
        "datasets": DatasetCost,
        "external_links": Target,
        "external_storage": Target,
        "virtual_sources": Target,
        "external_references": Target,
        "plugin_filters": Plugin,
        "user_links": Plugin,
    },
    Coverage: dict.fromkeys(Coverage.__annotations__, Tally),
    ByteMap: {"regions": Region, "checksums": Checksum},
}


def from_json(kind: type, value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(kind, item) for item in value]
    parts = _PARTS.get(kind, {})
    return kind(**value | {key: from_json(parts[key], value[key]) for key in parts if key in value})
