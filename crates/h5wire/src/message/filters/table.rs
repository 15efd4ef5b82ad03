//! The one table of known filters.

use crate::internal::checked;

/// The registered number of a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilterId(pub u16);

/// How the size of a filter's stored bytes relates to that of its data.
#[derive(Clone, Copy)]
enum Sizes {
    /// It stores the data and exactly this many bytes more.
    Adds(u8),
    /// A stored byte decodes to at most this many.
    Ratio(u32),
    /// A few stored bytes can stand for data of any size.
    Unbounded,
}

/// Makes a `match` of each column, so that firmware links only the columns that it asks for.
macro_rules! filters {
    ($(#[$doc:meta] $constant:ident = $id:literal, $name:literal, $built_in:literal, $sizes:expr;)*) => {
        impl FilterId {
            $(#[$doc] pub const $constant: Self = Self($id);)*

            /// The name of a filter that is part of libhdf5, or of a common plug-in. Files name
            /// the others themselves.
            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($id => Some($name),)*
                    _ => None,
                }
            }

            /// Whether libhdf5 undoes the filter without loading a plug-in.
            pub fn is_built_in(self) -> bool {
                match self.0 {
                    $($id => $built_in,)*
                    _ => false,
                }
            }

            #[inline]
            fn sizes(self) -> Sizes {
                use Sizes::{Adds, Ratio, Unbounded};
                match self.0 {
                    $($id => $sizes,)*
                    _ => Unbounded,
                }
            }
        }
    };
}

/// A match of 258 bytes can take 2 bits.
const DEFLATE: u32 = 258 * 4;
/// A segment of 64 zero blocks, of 32 samples of 4 bytes, takes more than a byte.
const SZIP: u32 = 64 * 32 * 4;
/// A block of 900,000 bytes takes more than 16, and each 5 of them can be a run of 259.
const BZIP2: u32 = 900_000 / 5 * 259 / 16;
/// A match of 264 bytes takes 3.
const LZF: u32 = 264 / 3;
/// Each further byte of a match's length adds 255.
const LZ4_OR_LZO: u32 = 255;
/// A block of 128 KiB that repeats one byte takes 4.
const ZSTD: u32 = (128 << 10) / 4;
/// Behind Zstandard, a byte of keys can stand for four zeros of 4 bytes.
const VBZ: u32 = ZSTD * 16;

filters! {
    // Constant = id, name, built into libhdf5, sizes.
    /// zlib compression, which h5py calls gzip.
    DEFLATE = 1, "deflate", true, Ratio(DEFLATE);
    /// Bytes grouped by their place in the element.
    SHUFFLE = 2, "shuffle", true, Adds(0);
    /// A checksum behind the data.
    FLETCHER32 = 3, "fletcher32", true, Adds(4);
    /// SZIP compression.
    SZIP = 4, "szip", true, Ratio(SZIP);
    /// Unused bits removed.
    NBIT = 5, "nbit", true, Unbounded;
    /// Values scaled and stored in few bits.
    SCALE_OFFSET = 6, "scaleoffset", true, Unbounded;
    /// LZO compression, from PyTables.
    LZO = 305, "lzo", false, Ratio(LZ4_OR_LZO);
    /// bzip2 compression.
    BZIP2 = 307, "bzip2", false, Ratio(BZIP2);
    /// LZF compression, which comes with h5py.
    LZF = 32000, "lzf", false, Ratio(LZF);
    /// Blocks that are shuffled, and compressed in one of six ways.
    BLOSC = 32001, "blosc", false, Ratio(ZSTD);
    /// LZ4 compression.
    LZ4 = 32004, "lz4", false, Ratio(LZ4_OR_LZO);
    /// Bits grouped by their place in the element, and then perhaps LZ4 or Zstandard.
    BITSHUFFLE = 32008, "bitshuffle", false, Ratio(ZSTD);
    /// ZFP compression of numeric arrays.
    ZFP = 32013, "zfp", false, Unbounded;
    /// Zstandard compression.
    ZSTD = 32015, "zstd", false, Ratio(ZSTD);
    /// Nanopore's compression of signals.
    VBZ = 32020, "vbz", false, Ratio(VBZ);
    /// A quantizer, which changes floats as they are written.
    BITGROOM = 32022, "bitgroom", false, Ratio(1);
    /// A quantizer, which changes floats as they are written.
    GRANULAR_BITROUND = 32023, "granular-bitround", false, Ratio(1);
    /// The second version of Blosc.
    BLOSC2 = 32026, "blosc2", false, Unbounded;
    /// A quantizer, which changes floats as they are written.
    BITROUND = 32032, "bitround", false, Ratio(1);
}

impl FilterId {
    /// The most bytes that undoing the filter can make of `stored` bytes, where that has a bound.
    ///
    /// ```
    /// use h5wire::message::FilterId;
    ///
    /// assert_eq!(FilterId::DEFLATE.max_decoded_size(10), Some(10_320));
    /// assert_eq!(FilterId::SCALE_OFFSET.max_decoded_size(21), None);
    /// ```
    pub fn max_decoded_size(self, stored: u64) -> Option<u64> {
        match self.sizes() {
            Sizes::Adds(extra) => Some(stored.saturating_sub(extra.into())),
            Sizes::Ratio(ratio) => (checked(stored) * ratio).get(),
            Sizes::Unbounded => None,
        }
    }

    /// How many bytes the filter adds to any data, if that does not depend on the data.
    #[inline]
    pub fn added_size(self) -> Option<u64> {
        match self.sizes() {
            Sizes::Adds(extra) => Some(extra.into()),
            _ => None,
        }
    }
}
