//! Every rule that input can break.

use core::fmt;

use super::ErrorKind;

/// What the number in an error means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Plain,
    Found,
    Bits,
    Filter,
    Needed,
    Pair,
}

macro_rules! reasons {
    ($($kind:ident { $($variant:ident $code:literal $detail:ident $text:literal,)* })*) => {
        /// The rule that an [`Error`](crate::Error) reports. Its [`code`](Self::code) is also
        /// the validator's finding code. Releases add variants at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum Reason {
            $($(#[doc = concat!("`", $code, "`: ", $text, ".")] $variant,)*)*
        }

        impl Reason {
            /// Every reason of this release.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// A stable, readable name, such as `bad-checksum`.
            pub fn code(self) -> &'static str {
                match self {
                    $($(Self::$variant => $code,)*)*
                }
            }

            /// The class of this reason.
            pub fn kind(self) -> ErrorKind {
                match self {
                    $($(Self::$variant)|* => ErrorKind::$kind,)*
                }
            }

            pub(super) fn detail(self) -> Detail {
                match self {
                    $($(Self::$variant => Detail::$detail,)*)*
                }
            }
        }

        impl fmt::Display for Reason {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $($(Self::$variant => $text,)*)*
                })
            }
        }
    };
}

reasons! {
    Truncated {
        Truncated "truncated" Needed "a field runs past the end of the structure's bytes",
        OutOfBounds "out-of-bounds" Needed "the structure runs past the end of the file",
        FileTruncated "file-truncated" Needed "the file is shorter than its superblock says",
    }
    Checksum {
        Checksum "bad-checksum" Pair "the checksum does not match the bytes",
        Fletcher32 "bad-fletcher32" Pair "the Fletcher-32 checksum does not match the data",
    }
    Malformed {
        NotHdf5 "not-hdf5" Plain "expected the HDF5 signature at byte 0, 512, 1024 or a later power of two",
        Signature "bad-signature" Plain "expected the structure's signature, and found other bytes",
        Version "bad-version" Found "expected a version that the format defines here",
        Flags "bad-flags" Bits "expected only flags that the format defines and allows together",
        Class "bad-class" Found "expected a type or class code that the format defines here",
        FieldWidth "bad-field-width" Found "expected an integer width that the format allows",
        Parameter "bad-parameter" Found "expected a parameter within the range that the format allows",
        UndefinedAddress "undefined-address" Plain "expected an address, and found the undefined one",
        Overflow "overflow" Plain "a size, count or coordinate does not fit in 64 bits",
        Rank "bad-rank" Found "expected a rank from 1 to 32",
        Name "bad-name" Plain "expected a name that is not empty and has the stated length",
        Cycle "cycle" Plain "the structure leads back to itself, or shares a part with itself",
        EmptyBlockList "empty-block-list" Plain "expected at least one block",
        BlockOrder "block-ends-before-start" Plain "a block ends before it starts",
        Stride "bad-stride" Found "expected a stride no smaller than the block",
        Unlimited "bad-unlimited" Plain "expected one unlimited count, or one unlimited block with a count of 1",
        MappingSize "mapping-mismatch" Plain "expected the source and virtual selections to hold equally many elements",
        MappingName "bad-mapping-name" Found "expected a shared name to point to an earlier entry",
        MappingPattern "bad-mapping-pattern" Plain "expected `%%`, or `%b` exactly where a bounded source fills an unlimited selection",
        MappingPoints "mapping-with-points" Plain "a virtual dataset cannot map a point selection",
        Thresholds "bad-thresholds" Found "expected a compact maximum no smaller than the dense minimum",
        HeaderChunkSize "bad-header-chunk-size" Found "expected a header chunk that can hold its messages",
        MessageSize "bad-message-size" Found "expected a message that fits its header chunk and, in version 1, is padded to 8 bytes",
        MessageCount "bad-message-count" Found "expected a message count that covers the first header chunk",
        MisplacedMessage "misplaced-message" Found "a message of this type cannot be here",
        Gap "bad-gap" Found "a header chunk ends in a gap, which needs version 2 and no NIL message",
        MissingMessage "missing-message" Found "expected a message of this type in the header",
        DimensionAboveMaximum "dimension-above-maximum" Found "expected a dimension no larger than its maximum",
        TypeSize "bad-type-size" Found "expected a datatype size that fits its class and its parts",
        TypeBits "bad-type-bits" Plain "expected bit fields that lie apart, inside the datatype, and use most of it",
        TypeMember "bad-type-member" Plain "expected one or more members that differ in name and lie apart, inside the datatype",
        DataChunkShape "bad-data-chunk-shape" Found "expected a chunk shape that fits the dataspace, the datatype and the index",
        StorageSize "bad-storage-size" Found "expected as many stored bytes as the dataspace and the datatype need",
        FillSize "bad-fill-size" Found "expected a fill value of the datatype's size",
        NodeSize "bad-node-size" Found "expected no more entries than the node can hold",
        NodeLevel "bad-node-level" Found "expected a node one level below its parent",
        BackPointer "bad-back-pointer" Found "expected the block to name its owner, its place and its neighbours",
        HeapId "bad-heap-id" Found "expected the ID or offset of an object in the heap",
        HeapObject "bad-heap-object" Found "expected a heap object of the stated size, inside its block",
        DataChunkKey "bad-data-chunk-key" Found "expected a data chunk that starts on the chunk grid",
        DataChunkSize "bad-data-chunk-size" Plain "expected a data chunk that decodes to the size of the chunk shape",
        FilterData "bad-filter-data" Filter "a filter cannot decode the data chunk",
        Overlap "overlap" Found "the structure overlaps another, which starts at this byte",
        KeyOrder "bad-key-order" Plain "expected keys in ascending order, within their parent's range",
        NameHash "bad-name-hash" Pair "the hash in the index does not match what it points to",
        IndexCount "bad-index-count" Found "expected a count that equals the entries present",
        CreationOrder "bad-creation-order" Found "expected the creation-order index to agree with the name index",
        NotClosed "not-closed" Bits "the superblock says that a writer still has the file open",
        FreeList "bad-free-list" Found "expected free blocks that lie apart, inside their heap or file",
    }
    Unsupported {
        WideAddresses "wide-addresses" Found "addresses and lengths above 8 bytes are not supported",
        UnknownRequiredMessage "unknown-required-message" Found "a message of an unknown type is marked as required",
        FilteredHeap "filtered-heap" Plain "a fractal heap with filters is not supported",
        CacheImage "cache-image" Plain "a metadata cache image is not supported",
        Driver "multi-file-driver" Plain "a file that is split over several files is not supported",
        MissingFilter "missing-filter" Filter "the data needs a filter that is not available",
        VirtualData "virtual-data" Plain "reading a virtual dataset is not supported",
        ExternalData "external-data" Plain "the data is stored in other files, which are never opened",
        ExternalLink "external-link" Plain "the path leads through an external or user-defined link, which is never followed",
        NumberFormat "number-format" Plain "converting this kind of number is not supported",
        UnsortedBlocks "unsorted-blocks" Plain "the blocks are not sorted and disjoint; an owned selection can make them so",
    }
    LimitExceeded {
        DatatypeDepth "datatype-too-deep" Plain "datatypes nest deeper than the limit",
        SoftLinks "too-many-soft-links" Plain "the path leads through more soft links than the limit",
        HeaderTooTangled "header-too-tangled" Plain "the header's continuation chunks branch more than the limit",
        FilterParameters "too-many-filter-parameters" Plain "the filter has more parameters than the limit",
        HeapSearches "too-many-heap-searches" Plain "the values lie so far out of order in their heap that the search passes the limit",
        RepeatedValues "too-many-repeated-values" Plain "the values share their heap objects so often that their size passes the limit",
        TooLarge "too-large" Plain "there is not enough memory for this size",
    }
    BufferTooSmall {
        BufferTooSmall "buffer-too-small" Needed "the buffer is too small",
    }
    NotFound {
        NoSuchLink "no-such-link" Plain "the group has no link of that name",
        NoSuchAttribute "no-such-attribute" Plain "the object has no attribute of that name",
    }
    InvalidRequest {
        NotAGroup "not-a-group" Plain "the object is not a group",
        NotADataset "not-a-dataset" Plain "the object is not a dataset",
        NotChunked "not-chunked" Plain "the dataset is not stored in chunks",
        WrongType "wrong-type" Plain "the values are not of the kind asked for",
        NotOneValue "not-one-value" Found "expected exactly one value",
        ValueRange "value-out-of-range" Plain "a value does not fit the type asked for",
        RankMismatch "rank-mismatch" Found "expected a selection of the extent's rank",
        OutsideExtent "outside-extent" Found "the selection leaves the extent in this dimension",
        Unbounded "unbounded-selection" Plain "an unlimited selection must be clipped first",
    }
    Unsupported {
        LeftOut "left-out-feature" Found "this program was built without a feature that is needed here",
    }
    NotFound {
        NoSuchField "no-such-field" Plain "the compound datatype has no member of that name",
    }
}
