//! What the validator says about a file.

use alloc::string::String;
use alloc::vec::Vec;

use h5wire::Structure;

use crate::{ByteMap, Coverage, DataCheck};

/// The result of [`check`](crate::check). With the `serde` feature, it serializes to the JSON
/// that the program and the npm package give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// Whether the verdict is [`Verdict::Valid`].
    pub valid: bool,
    /// The gravest of the findings.
    pub verdict: Verdict,
    /// The size of the file.
    pub file_bytes: u64,
    /// What a file that is not HDF5 is, if that is known: `empty`, `html`, `zip`, `netcdf-3` and so on.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub other_format: Option<&'static str>,
    /// What was found, the gravest first.
    pub findings: Vec<Finding>,
    /// How many more findings there were than a report holds.
    pub omitted_findings: u64,
    /// What the file reaches for, and what it would cost to load.
    pub inventory: Inventory,
    /// How much of the datasets' data was checked.
    pub coverage: Coverage,
    /// Which structure owns each range of the file, if the options asked for it.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub byte_map: Option<ByteMap>,
}

/// The judgement of a file. Where several apply, the one listed last wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Verdict {
    /// All metadata was checked, and at most warnings were found. For the data, see [`Coverage`].
    Valid,
    /// Some metadata could not be checked.
    Unsupported,
    /// The policy or a limit rules the file out.
    Refused,
    /// The file breaks the format.
    Corrupt,
}

/// How grave a finding is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Severity {
    /// An oddity that leaves the file valid.
    Warning,
    /// It makes the verdict [`Verdict::Unsupported`].
    Unsupported,
    /// It makes the verdict [`Verdict::Refused`].
    Refusal,
    /// It makes the verdict [`Verdict::Corrupt`].
    Error,
}

/// One thing that is wrong or odd.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Finding {
    /// A stable name, such as `bad-checksum`.
    pub code: &'static str,
    /// How grave it is.
    pub severity: Severity,
    /// The structure at fault.
    #[cfg_attr(feature = "serde", serde(serialize_with = "structure_name"))]
    pub structure: Structure,
    /// The first byte at fault, counted from the file's first. It can lie past the file's end.
    pub offset: u64,
    /// The number of bytes at fault; 1 where only the start of the field is known.
    pub size: u64,
    /// The path of the object that the structure belongs to.
    pub path: Option<String>,
    /// What was expected and what was found.
    pub message: String,
    /// For a refusal, the field of the [`Policy`](crate::Policy) that lifts it, if one does.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub option: Option<&'static str>,
}

/// What a file reaches for, and what it would cost to load. Sums stop at `u64::MAX`.
///
/// Text from the file has replacement characters where it is not UTF-8, and is cut to
/// [`MAX_TEXT_BYTES`](crate::limits::MAX_TEXT_BYTES), with `…` for the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Inventory {
    /// Whether the file may hold more than is listed and counted: a fault or a limit ended a part
    /// of the check, or some datasets' values were [not followed](Coverage::not_followed).
    pub partial: bool,
    /// The number of groups, datasets and committed datatypes.
    pub objects: u64,
    /// The size of all datasets' elements, written or not.
    pub declared_bytes: u64,
    /// What the datasets' elements take in the file.
    pub stored_bytes: u64,
    /// An estimate of the memory that h5py takes to load it all: the elements in their form in
    /// memory, every variable-length value that was followed, and the most that libhdf5 needs on
    /// top to read one dataset.
    pub load_bytes: u64,
    /// Each dataset's sizes.
    pub datasets: Vec<DatasetCost>,
    /// Links to objects in other files.
    pub external_links: Vec<Target>,
    /// Other files that hold a dataset's elements.
    pub external_storage: Vec<Target>,
    /// The sources of virtual datasets. The file `.` is this one.
    pub virtual_sources: Vec<Target>,
    /// References to objects in other files.
    pub external_references: Vec<Target>,
    /// Filters that are not part of libhdf5.
    pub plugin_filters: Vec<Plugin>,
    /// Links of an application's own class.
    pub user_links: Vec<Plugin>,
}

/// The sizes of one dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DatasetCost {
    /// The dataset's path.
    pub path: String,
    /// The address of its header.
    pub address: u64,
    /// The size of all its elements, written or not.
    pub declared_bytes: u64,
    /// What they take in the file.
    pub stored_bytes: u64,
    /// What the stored bytes decode to. Whole data chunks count, also past the extent.
    pub decoded_bytes: u64,
    /// What it takes to load this dataset alone.
    pub load_bytes: u64,
    /// How far its stored data was checked.
    pub data: DataCheck,
}

/// Something in another file, which was not opened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Target {
    /// The path of the link or object that names it.
    pub path: String,
    /// The other file's name.
    pub file: String,
    /// The path in that file, where there is one.
    pub target: Option<String>,
    /// Those two as they are stored, if they are to be followed. As text they can be cut or changed.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) stored: [Vec<u8>; 2],
}

/// A filter or a link class that needs code from elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Plugin {
    /// The path of the dataset or link that uses it.
    pub path: String,
    /// Its registered number.
    pub id: u16,
    /// The name that the file gives it, which can be empty.
    pub name: String,
}

#[cfg(feature = "serde")]
pub(crate) fn structure_name<S: serde::Serializer>(
    structure: &Structure,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(structure.name())
}
