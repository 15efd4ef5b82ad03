//! What a caller can choose about generated files.

use std::collections::BTreeSet;

use h5wire_alloc::LibverBound;

/// What generated files may hold. The default is small files with every feature.
///
/// ```
/// use h5wire_fuzzkit::{Feature, GenerateOptions, generate_with, h5wire_alloc::LibverBound};
///
/// let mut options = GenerateOptions::default();
/// options.features.remove(&Feature::VariableLength);
/// (options.size, options.oldest) = (Some(100_000), LibverBound::V18);
/// assert!(generate_with(7, 0, &options)?.bytes.len() > 100_000);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GenerateOptions {
    /// With none, a file has groups of hard links and contiguous datasets of fixed-size types.
    pub features: BTreeSet<Feature>,
    /// Objects are added until a file has about this many bytes, up to
    /// [`MAX_SIZE`](Self::MAX_SIZE). With `None` it has a few objects, in less than 64 KiB.
    pub size: Option<u64>,
    /// The oldest libhdf5 that must read the files, from 1.8 on. Newer features and versions of
    /// structures are left out.
    pub oldest: LibverBound,
}

impl GenerateOptions {
    /// A file is built in memory, with its values.
    pub const MAX_SIZE: u64 = 64 << 20;
}

impl Default for GenerateOptions {
    fn default() -> Self {
        Self {
            features: Feature::ALL.iter().copied().collect(),
            size: None,
            oldest: LibverBound::V200,
        }
    }
}

macro_rules! features {
    ($($feature:ident $name:literal $oldest:ident $about:literal;)*) => {
        /// Something that a generated file may hold.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = $about] $feature,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$feature),*];

            /// Its name on a command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$feature => $name,)* }
            }

            /// What it stands for, in a line.
            pub fn description(self) -> &'static str {
                match self { $(Self::$feature => $about,)* }
            }

            /// The oldest libhdf5 that reads it.
            pub fn oldest(self) -> LibverBound {
                match self { $(Self::$feature => LibverBound::$oldest,)* }
            }
        }
    };
}

features! {
    NarrowFields "narrow-fields" V18 "Addresses and lengths of 2 and 4 bytes";
    UserBlock "user-block" V18 "A user block in front of the superblock";
    Continuations "continuations" V18 "Headers in several chunks";
    SharedMessageHeap "shared-message-heap" V18 "A shared-message table, as lists and B-trees, with tiny heap objects";
    SymbolTables "symbol-tables" V18 "Old-style groups";
    DenseLinks "dense-links" V18 "Links in a fractal heap";
    SoftLinks "soft-links" V18 "Soft links, which lead nowhere";
    OtherFiles "other-files" V18 "External links and virtual mappings that name an absent file";
    Attributes "attributes" V18 "Attributes in headers";
    DenseAttributes "dense-attributes" V18 "Attributes in a fractal heap";
    HugeHeapObjects "huge-heap-objects" V18 "Huge objects and nested blocks, where there is a fractal heap";
    CommittedDatatypes "committed-datatypes" V18 "Datatypes that are objects, and datasets that use them";
    VariableLength "variable-length" V18 "Strings and sequences in the global heap";
    References "references" V18 "References to objects, regions and attributes";
    Compact "compact" V18 "Data in the header";
    ChunkBTree1 "chunk-btree-1" V18 "Data chunks in a version 1 B-tree";
    SingleChunk "single-chunk" V110 "Datasets of one data chunk";
    Implicit "implicit" V110 "Data chunks with no index";
    FixedArray "fixed-array" V110 "Data chunks in a fixed array";
    ExtensibleArray "extensible-array" V110 "Data chunks in an extensible array";
    ChunkBTree2 "chunk-btree-2" V110 "Data chunks in a version 2 B-tree";
    Filters "filters" V18 "Shuffle, deflate and Fletcher-32, where there are data chunks";
    Virtual "virtual" V110 "Virtual datasets, whose sources are in the file";
    Oddities "oddities" V18 "Unknown messages, user-defined links, the time class, and forms that libhdf5 no longer writes";
}
