//! The names of the format's structures.

use core::fmt;

macro_rules! structures {
    ($($variant:ident $name:literal,)*) => {
        /// A kind of structure in an HDF5 file. Releases add variants at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum Structure {
            $(#[doc = concat!("The ", $name, ".")] $variant,)*
        }

        impl Structure {
            /// The structure that `as u32` made `number` of.
            pub(super) fn from_number(number: u32) -> Self {
                match number {
                    $(_ if number == Self::$variant as u32 => Self::$variant,)*
                    _ => Self::Superblock,
                }
            }

            /// The name that errors and reports use. It is stable, so programs can match on it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

structures! {
    UserBlock "user block",
    Superblock "superblock",
    DriverInfo "driver information",
    ObjectHeader "object header",
    HeaderChunk "header continuation chunk",
    Selection "selection",
    BuiltSelection "selection built from arrays",
    Mapping "virtual dataset mapping",
    Reference "reference",
    VariableLength "variable-length value",
    Dataspace "dataspace message",
    LinkInfo "link info message",
    Datatype "datatype message",
    FillValue "fill value message",
    Link "link message",
    ExternalFiles "external files message",
    Layout "layout message",
    GroupInfo "group info message",
    FilterPipeline "filter pipeline message",
    Attribute "attribute message",
    Comment "comment message",
    ModificationTime "modification time message",
    Continuation "continuation message",
    SymbolTable "symbol table message",
    BTreeK "B-tree K values message",
    AttributeInfo "attribute info message",
    ReferenceCount "reference count message",
    FileSpaceInfo "file space info message",
    CacheImage "cache image",
    SharedMessage "shared message pointer",
    SharedTable "shared message table",
    SharedList "shared message list",
    BTree1Node "version 1 B-tree node",
    SymbolNode "symbol table node",
    BTree2Header "version 2 B-tree header",
    BTree2Node "version 2 B-tree node",
    LocalHeap "local heap",
    LocalHeapData "local heap data",
    GlobalHeap "global heap",
    FractalHeap "fractal heap header",
    HeapIndirectBlock "fractal heap indirect block",
    HeapDirectBlock "fractal heap direct block",
    HeapHugeObject "fractal heap huge object",
    FixedArray "fixed array header",
    FixedArrayBlock "fixed array block",
    ExtensibleArray "extensible array header",
    ExtensibleArrayBlock "extensible array block",
    FreeSpaceHeader "free-space manager header",
    FreeSpaceList "free-space section list",
    FreeSpace "free space",
    ContiguousData "contiguous data",
    DataChunk "data chunk",
}

impl fmt::Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
