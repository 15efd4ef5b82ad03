//! A reason, refined by the field that a `bad-parameter` is about.

use super::Reason;

macro_rules! parameters {
    ($($variant:ident $name:literal,)*) => {
        /// A field whose value lies outside its range: [`Reason::Parameter`], said more exactly.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Parameter {
            $(#[doc = concat!("The ", $name, ".")] $variant,)*
        }

        /// A [`Reason`] or a [`Parameter`], in one word.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Cause {
            /// Any reason.
            Reason(Reason),
            $(#[doc = concat!("A bad ", $name, ".")] $variant,)*
        }

        impl From<Parameter> for Cause {
            #[inline(always)]
            fn from(parameter: Parameter) -> Self {
                match parameter {
                    $(Parameter::$variant => Self::$variant,)*
                }
            }
        }

        impl Cause {
            pub(super) fn parameter_name(self) -> Option<&'static str> {
                match self {
                    Self::Reason(_) => None,
                    $(Self::$variant => Some($name),)*
                }
            }
        }
    };
}

parameters! {
    EndOfFile "end-of-file address",
    FreeSpaceAddress "free-space address",
    ChunkK "K of chunk B-trees",
    GroupInternalK "K of group B-trees",
    GroupLeafK "K of symbol table nodes",
    IndexCount "number of indexes",
    DriverInfoSize "size of the driver's information",
    PageSize "page size",
    AllocatedSlots "number of allocated slots",
    UsedSlots "number of used slots",
    FilterCount "number of filters",
    FilterValue "filter's client data",
    MaxCreationIndex "maximum creation index",
    TimeDigit "digit of the time",
    MemberRank "member's rank",
    RegionRank "region's rank",
    NodeSize "node size",
    RecordSize "record size",
    Depth "depth",
    SplitPercent "split percent",
    MergePercent "merge percent",
    EntrySize "entry size",
    PageBits "page bits",
    MaxBits "maximum bits",
    IndexElements "number of index block elements",
    MinElements "minimum elements of a data block",
    MinPointers "minimum pointers of a secondary block",
    HeapIdLength "heap ID length",
    TableWidth "table width",
    StartingBlockSize "starting block size",
    MaxDirectBlockSize "maximum direct block size",
    MaxHeapSize "maximum heap size",
    RootRows "number of rows in the root block",
    CollectionSize "collection size",
    SectionClasses "number of section classes",
    AddressSpaceSize "size of the address space",
}

impl From<Reason> for Cause {
    #[inline(always)]
    fn from(reason: Reason) -> Self {
        Self::Reason(reason)
    }
}

impl Cause {
    #[inline]
    pub(super) fn reason(self) -> Reason {
        if let Self::Reason(reason) = self { reason } else { Reason::Parameter }
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::string::ToString;

    use crate::Context;
    use crate::message::BTreeK;

    #[test]
    fn a_bad_parameter_names_its_field() {
        let error = BTreeK::parse(&[0, 7, 0, 0, 0, 5, 0], Context::default()).unwrap_err();
        assert_eq!((error.reason().code(), error.found()), ("bad-parameter", Some(0)));
        assert!(error.to_string().ends_with("(found 0 as the K of group B-trees)"));
    }
}
