//! What the reader shares with h5wire's other crates. Not part of the stable API.

pub use crate::file::has_swmr_writer;
pub use crate::filters::{InScratch, fletcher32, unshuffle};
pub use crate::overlay::{Extent, FilteredBlock, Overlay};
pub use crate::prefetch::{Decoded, Prefetch};
pub use crate::survey::{Sink, Survey, Survivors};

/// Methods of public types that only h5wire's own crates may call, with those of `h5wire`:
/// `use internal::methods::*`.
pub mod methods {
    use h5wire::Structure;
    pub use h5wire::internal::methods::*;

    use crate::{Attribute, DataChunk, Dataset, File, Object, Result, Source, Span};

    /// Moves a handle to another source of the same bytes. On `&()`, it borrows nothing.
    pub trait Rebind {
        /// The handle on a source of type `T`.
        type On<'b, T: ?Sized + 'b>;

        /// The same handle, on `source`.
        fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> Self::On<'b, T>;
    }

    macro_rules! rebind {
        ($($handle:ident),*) => {$(
            impl<S: ?Sized> Rebind for $handle<'_, S> {
                type On<'b, T: ?Sized + 'b> = $handle<'b, T>;

                fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> $handle<'b, T> {
                    $handle::rebind(self, source)
                }
            }
        )*};
    }
    rebind!(File, Object, Attribute, DataChunk);

    /// Reaches elements that lie another number of bytes apart than their datatype states.
    pub trait WithStride<S: Source + ?Sized> {
        /// What holds the elements.
        type Elements;

        /// The dataset of an object, or the data of an attribute.
        fn with_stride(&self, stride: u32) -> Result<Self::Elements, S>;
    }

    impl<'a, S: Source + ?Sized> WithStride<S> for Object<'a, S> {
        type Elements = Dataset<'a, S>;

        fn with_stride(&self, stride: u32) -> Result<Dataset<'a, S>, S> {
            self.dataset_with_stride(Some(stride))
        }
    }

    impl<'a, S: Source + ?Sized> WithStride<S> for Attribute<'a, S> {
        type Elements = Span<'a, S>;

        fn with_stride(&self, stride: u32) -> Result<Span<'a, S>, S> {
            self.data_with_stride(&self.datatype()?, stride)
        }
    }

    /// A writer of whole data chunks can leave out the rows of the last that lie past the extent.
    pub trait LastRows<S: Source + ?Sized>: Sized {
        /// The size of the other rows, unless the extent ends with a whole data chunk.
        fn last_rows_size(&self) -> Option<u64>;

        /// The same dataset, with data chunks that decode to that size.
        fn with_last_rows(&self) -> Result<Self, S>;
    }

    impl<S: Source + ?Sized> LastRows<S> for Dataset<'_, S> {
        fn last_rows_size(&self) -> Option<u64> {
            Dataset::last_rows_size(self)
        }

        fn with_last_rows(&self) -> Result<Self, S> {
            Dataset::with_last_rows(self)
        }
    }

    /// The order in which attributes were created.
    pub trait AttributeOrder<S: Source + ?Sized> {
        /// Shows `visit` the creation index of each of [`Object::attributes`], if the object tracks them.
        fn attribute_creation_indexes(&self, visit: impl FnMut(u64)) -> Result<(), S>;
    }

    impl<S: Source + ?Sized> AttributeOrder<S> for Object<'_, S> {
        fn attribute_creation_indexes(&self, visit: impl FnMut(u64)) -> Result<(), S> {
            Object::attribute_creation_indexes(self, visit)
        }
    }

    /// The private methods of a [`File`].
    pub trait FileMethods {
        /// The same file, with checksums verified.
        fn verifying(&self) -> Self;

        /// The same file, as far as its source goes now, whatever the superblock says.
        fn to_end_of_source(&self) -> Self;
    }

    impl<S: Source + ?Sized> FileMethods for File<'_, S> {
        fn verifying(&self) -> Self {
            File::verifying(self)
        }

        fn to_end_of_source(&self) -> Self {
            File::to_end_of_source(*self)
        }
    }

    /// The private methods of a [`FileSource`](crate::FileSource).
    #[cfg(feature = "std")]
    pub trait FileSourceMethods {
        /// The open file.
        fn file(&self) -> &std::fs::File;

        /// Reads what the file holds now, also past the size that it had.
        fn read_uncached(&self, offset: u64, buf: &mut [u8]) -> std::io::Result<()>;
    }

    /// The private methods of a [`Span`].
    pub trait SpanMethods<'a>: Sized {
        /// The bytes, if the source lends them.
        fn lent(self) -> Option<&'a [u8]>;

        /// The structure that errors in this range name.
        fn structure(self) -> Structure;

        /// Where the range starts in `outer`, if it lies inside that, in the same source.
        fn position_in(self, outer: Self) -> Option<u64>;

        /// Up to `len` bytes from the range's start on, unless its source fetches by ranges and
        /// so must be asked for no more than is needed.
        fn ahead(self, len: u64) -> Option<Self>;
    }

    impl<'a, S: Source + ?Sized> SpanMethods<'a> for Span<'a, S> {
        #[inline]
        fn lent(self) -> Option<&'a [u8]> {
            Span::lent(self)
        }

        #[inline]
        fn structure(self) -> Structure {
            Span::structure(self)
        }

        #[inline]
        fn position_in(self, outer: Self) -> Option<u64> {
            let at = self.offset().checked_sub(outer.offset())?;
            outer.get(at, self.len())?;
            core::ptr::addr_eq(self.source(), outer.source()).then_some(at)
        }

        fn ahead(self, len: u64) -> Option<Self> {
            self.source().prefetch().is_none().then(|| self.to_end_of_source().up_to(len))
        }
    }
}
