//! Leaves parts of the reader out of a program, to take less flash.
//!
//! The choice belongs to a [`Source`]'s type, not to the build, so it cannot touch another reader in
//! the same program. The compiler drops the code that no source of the program can reach. A file
//! that needs what is left out is refused with [`Reason::LeftOut`](crate::Reason::LeftOut), and
//! [`Error::left_out`](h5wire::Error::left_out) names the feature.
//!
//! ```
//! use h5wire_reader::profile::{Profile, Trimmed};
//! use h5wire_reader::{Feature, File};
//!
//! struct NoOldGroups;
//!
//! impl Profile for NoOldGroups {
//!     const LEFT_OUT: &[Feature] = &[Feature::SymbolTables, Feature::OldLayouts];
//! }
//!
//! # let flash: &[u8] = include_bytes!("../../../fixtures/attributes_v1.h5");
//! let source = Trimmed::<_, NoOldGroups>::new(flash);
//! let error = File::open(&source)?.object("numbers").unwrap_err();
//! assert_eq!(error.format().unwrap().left_out(), Some(Feature::SymbolTables));
//! # Ok::<(), h5wire_reader::Error>(())
//! ```

use core::fmt;
use core::marker::PhantomData;

use crate::{AsyncSource, Feature, Source};

/// A choice of features. It names what is left out, so a later release that makes more optional
/// takes nothing away.
pub trait Profile {
    /// The features that the program does without.
    const LEFT_OUT: &[Feature];
}

/// Reads what h5py and netCDF-4 write by default, with shuffle, deflate and Fletcher-32. Filters
/// are [streamed](crate::Decoder::with_streaming), and selections are regular.
#[derive(Clone, Copy, Debug)]
pub struct Small;

impl Profile for Small {
    const LEFT_OUT: &[Feature] = &[
        Feature::SuperblockExtension,
        Feature::SharedMessageHeap,
        Feature::HugeHeapObjects,
        Feature::OldLayouts,
        Feature::SingleOrImplicitIndex,
        Feature::FixedArray,
        Feature::ExtensibleArray,
        Feature::ChunkBTree2,
        Feature::WholeChunks,
        Feature::ListedSelections,
    ];
}

/// Reads regular selections of datasets without filters, as h5py writes them by default, through
/// hard links.
#[derive(Clone, Copy, Debug)]
pub struct Smallest;

impl Profile for Smallest {
    const LEFT_OUT: &[Feature] = &[
        Feature::CompactLinks,
        Feature::DenseLinks,
        Feature::SoftLinks,
        Feature::DenseAttributes,
        Feature::HugeHeapObjects,
        Feature::Version2Headers,
        Feature::SuperblockExtension,
        Feature::CommittedDatatypes,
        Feature::SharedMessageHeap,
        Feature::OldLayouts,
        Feature::SingleOrImplicitIndex,
        Feature::FixedArray,
        Feature::ExtensibleArray,
        Feature::ChunkBTree2,
        Feature::WholeChunks,
        Feature::StreamedChunks,
        Feature::ListedSelections,
    ];
}

/// The source `S`, read without what the profile `P` leaves out.
pub struct Trimmed<S, P> {
    source: S,
    profile: PhantomData<fn() -> P>,
}

impl<S, P> Trimmed<S, P> {
    /// Wraps a source.
    pub const fn new(source: S) -> Self {
        Self { source, profile: PhantomData }
    }

    /// The source.
    pub fn source(&self) -> &S {
        &self.source
    }
}

impl<S: fmt::Debug, P> fmt::Debug for Trimmed<S, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trimmed").field(&self.source).finish()
    }
}

/// One bit for each of the features.
const fn bits(mut features: &[Feature]) -> u64 {
    let mut bits = 0;
    while let [feature, rest @ ..] = features {
        (bits, features) = (bits | 1 << *feature as u32, rest);
    }
    bits
}

impl<S: Source, P: Profile> Source for Trimmed<S, P> {
    type Error = S::Error;

    #[inline]
    fn size(&self) -> u64 {
        self.source.size()
    }

    #[inline]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), S::Error> {
        self.source.read_at(offset, buf)
    }

    #[inline]
    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.source.lend(offset, len)
    }

    #[inline(always)]
    fn overlay(&self) -> Option<&dyn crate::internal::Overlay<S::Error>> {
        self.source.overlay()
    }

    #[inline(always)]
    fn prefetch(&self) -> Option<&dyn crate::internal::Prefetch> {
        self.source.prefetch()
    }

    #[inline(always)]
    fn allows(&self, feature: Feature) -> bool {
        let left_out = const { bits(P::LEFT_OUT) };
        left_out >> feature as u32 & 1 == 0 && self.source.allows(feature)
    }
}

impl<D: AsyncSource, P: Profile> AsyncSource for Trimmed<D, P> {
    type Error = D::Error;

    fn size(&self) -> u64 {
        self.source.size()
    }

    #[inline(always)]
    fn allows(feature: Feature) -> bool {
        let left_out = const { bits(P::LEFT_OUT) };
        left_out >> feature as u32 & 1 == 0 && D::allows(feature)
    }

    fn read_at(
        &mut self,
        offset: u64,
        buf: &mut [u8],
    ) -> impl Future<Output = Result<(), D::Error>> {
        self.source.read_at(offset, buf)
    }
}
