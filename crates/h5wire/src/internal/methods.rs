//! Methods of public types that only h5wire's own crates may call: `use internal::methods::*`.
//!
//! Each forwards to the private method of the same name, which has the documentation.

use core::ops::Range;

use super::{Allows, Cause, FiniteAxes, Framing, Geometry, SymbolEntry};
use crate::header::HeaderPrefix;
use crate::message::{AttributeRef, DriverInfoRef, LayoutRef, LinkRef};
use crate::selection::SelectionRef;
use crate::{Context, Coords, Error, Lookup3, Result, Structure, Superblock};

macro_rules! share {
    ($($name:ident $(<$a:lifetime>)? for $type:ty {
        $(fn $method:ident($($parameter:tt)*) -> $result:ty = ($($argument:tt)*);)*
    })*) => {$(
        pub trait $name $(<$a>)?: Sized {
            $(fn $method($($parameter)*) -> $result;)*
        }

        impl $(<$a>)? $name $(<$a>)? for $type {
            $(#[inline]
            fn $method($($parameter)*) -> $result {
                <$type>::$method($($argument)*)
            })*
        }
    )*};
}

share! {
    ErrorMethods for Error {
        fn new(structure: Structure, cause: impl Into<Cause>, offset: u64) -> Self =
            (structure, cause, offset);
        fn with(self, detail: impl Into<u64>) -> Self = (self, detail);
        fn at(self, offset: u64) -> Self = (self, offset);
        fn pair(stored: u32, computed: u32) -> u64 = (stored, computed);
    }
    AttributeMethods for AttributeRef<'_> {
        fn pointer_versions(self) -> [u8; 2] = (self);
    }
    CoordsMethods for Coords<'_> {
        fn append_to(self, collection: &mut impl Extend<u64>) -> () = (self, collection);
    }
    DriverInfoMethods for DriverInfoRef<'_> {
        fn parse_name(head: &[u8], context: Context) -> Result<[u8; 8]> = (head, context);
    }
    LayoutMethods<'a> for LayoutRef<'a> {
        fn parse_head(head: &'a [u8], size: usize, context: Context, allows: impl Allows)
            -> Result<(Self, Range<usize>)> = (head, size, context, allows);
        fn dim_width(self) -> u8 = (self);
    }
    LinkMethods for LinkRef<'_> {
        fn flags(self) -> u8 = (self);
    }
    Lookup3Methods for Lookup3 {
        fn seeded(len: u64, seed: u32) -> Self = (len, seed);
    }
    PrefixMethods for HeaderPrefix {
        fn parse_allowed(bytes: &[u8], context: Context, allows: impl Allows) -> Result<Self> =
            (bytes, context, allows);
        fn framing(self) -> Framing = (self);
    }
    SelectionMethods<'a> for SelectionRef<'a> {
        fn geometry(&self, dims: Coords<'a>) -> Result<Geometry<'a>> = (self, dims);
        fn axes_within(&self, dims: Coords<'a>) -> Result<Option<FiniteAxes<'a>>> = (self, dims);
    }
    SuperblockMethods for Superblock {
        fn parse_allowed(bytes: &[u8], context: Context, allows: impl Allows) -> Result<Self> =
            (bytes, context, allows);
        fn root_entry(&self) -> SymbolEntry = (self);
    }
}
