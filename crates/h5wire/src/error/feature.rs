//! The parts of the reader that a program can leave out.

use core::fmt;

macro_rules! features {
    ($($variant:ident $name:literal $text:literal,)*) => {
        /// A part of `h5wire-reader` that a program can leave out, to take less flash. What needs
        /// it is then refused with [`Reason::LeftOut`](crate::Reason::LeftOut).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = concat!("`", $name, "`: ", $text, ".")] $variant,)*
        }

        impl Feature {
            /// Every feature of this release, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// A stable, readable name, such as `dense-links`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

features! {
    SymbolTables "symbol-tables" "old-style groups, which h5py writes by default",
    CompactLinks "compact-links" "new-style groups whose links are in their header",
    DenseLinks "dense-links" "new-style groups of more than about eight links",
    SoftLinks "soft-links" "following soft links in a path",
    DenseAttributes "dense-attributes" "more than about eight attributes in a version 2 header",
    HugeHeapObjects "huge-heap-objects" "dense links, attributes and shared messages of more than about 4 KiB",
    Version2Headers "version-2-headers" "the superblocks and object headers of HDF5 1.8 and later",
    SuperblockExtension "superblock-extension" "file-wide settings beyond the superblock, and those of a file driver",
    CommittedDatatypes "committed-datatypes" "datasets and attributes whose type is an object of its own",
    SharedMessageHeap "shared-message-heap" "messages that are stored once for the whole file",
    OldLayouts "old-layouts" "datasets that were written before HDF5 1.6.3",
    ChunkBTree1 "chunk-btree-1" "the chunk index that h5py and netCDF-4 write by default",
    SingleOrImplicitIndex "single-or-implicit-index" "data chunks that lie in a row, with no index",
    FixedArray "fixed-array" "the newer chunk index for a fixed shape",
    ExtensibleArray "extensible-array" "the newer chunk index for one unlimited dimension",
    ChunkBTree2 "chunk-btree-2" "the newer chunk index for several unlimited dimensions",
    WholeChunks "whole-chunks" "undoing any filters in scratch that holds a whole data chunk",
    StreamedChunks "streamed-chunks" "undoing shuffle, deflate and Fletcher-32 in fixed memory",
    ListedSelections "listed-selections" "reading a list of points or of blocks",
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
