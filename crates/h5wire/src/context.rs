//! What a parser must know beyond its bytes.

use core::fmt;

use crate::internal::Bounded;
use crate::{Error, Reason, Result, Structure};

/// The field widths of a file, the parse options, and where the bytes being parsed lie.
///
/// A superblock gives the context of its file. The default has 8-byte addresses and lengths,
/// verifies checksums, and counts offsets from the start of the bytes.
///
/// ```
/// use h5wire::{Context, message::Continuation};
///
/// let context = Context::default().with_sizes(4, 2)?.at(1000);
/// let next = Continuation::parse(&[96, 0, 0, 0, 40, 0], context)?;
/// assert_eq!((next.address, next.length), (96, 40));
/// assert_eq!(Continuation::parse(&[96, 0, 0, 0], context).unwrap_err().offset(), 1004);
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(target_os = "none", repr(Rust, packed(4)))]
pub struct Context {
    offset: u64,
    /// The bytes of [`Settings`]. As fields, they would be stored singly and then loaded as one
    /// word, which stalls the processor at each copy.
    settings: u32,
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    /// The base is 0 or a power of two, so one byte holds it: 64 stands for 0.
    base_log2: u8,
    address_size: u8,
    length_size: u8,
    verify_checksums: bool,
}

impl Default for Context {
    #[inline]
    fn default() -> Self {
        let settings =
            Settings { base_log2: 64, address_size: 8, length_size: 8, verify_checksums: true };
        Self::new(0, settings)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.offset()).field(&self.settings()).finish()
    }
}

impl Context {
    #[inline(always)]
    fn new(offset: u64, settings: Settings) -> Self {
        let Settings { base_log2, address_size, length_size, verify_checksums } = settings;
        let bytes = [base_log2, address_size, length_size, verify_checksums.into()];
        Self { offset, settings: u32::from_le_bytes(bytes) }
    }

    #[inline(always)]
    fn settings(self) -> Settings {
        let [base_log2, address_size, length_size, verify] = self.settings.to_le_bytes();
        Settings { base_log2, address_size, length_size, verify_checksums: verify != 0 }
    }

    /// This context for a file with these sizes of addresses and lengths: 2, 4 or 8 bytes each.
    pub fn with_sizes(self, address_size: u8, length_size: u8) -> Result<Self> {
        for size in [address_size, length_size] {
            let reason = match size {
                2 | 4 | 8 => continue,
                16 | 32 => Reason::WideAddresses,
                _ => Reason::FieldWidth,
            };
            return Err(Error::new(Structure::Superblock, reason, self.offset).with(size));
        }
        Ok(Self::new(self.offset, Settings { address_size, length_size, ..self.settings() }))
    }

    /// This context with checksum verification switched on or off.
    #[inline]
    #[must_use]
    pub fn with_checksums(self, verify: bool) -> Self {
        Self::new(self.offset, Settings { verify_checksums: verify, ..self.settings() })
    }

    /// This context for bytes that start at `offset` in their file. Errors and views then give
    /// file offsets.
    #[inline]
    #[must_use]
    pub fn at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// The offset given to [`at`](Self::at).
    #[inline]
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// Bytes in an address: the format's "size of offsets".
    #[inline]
    pub fn address_size(self) -> u8 {
        self.settings().address_size
    }

    /// Bytes in a length: the format's "size of lengths".
    #[inline]
    pub fn length_size(self) -> u8 {
        self.settings().length_size
    }

    /// Whether parsers verify checksums.
    #[inline]
    pub fn verifies_checksums(self) -> bool {
        self.settings().verify_checksums
    }

    /// The file offset of `address`, which counts from the superblock. `None` if it overflows.
    #[inline]
    pub fn offset_of(self, address: u64) -> Option<u64> {
        address.checked_add(1u64.unbounded_shl(self.settings().base_log2.into()))
    }

    /// This context for a file whose superblock is at `base`, which is 0 or a power of two.
    pub(crate) fn with_base(self, base: u64) -> Self {
        let [base_log2, ..] = base.trailing_zeros().to_le_bytes();
        Self::new(self.offset, Settings { base_log2, ..self.settings() })
    }

    /// This context for `part`, a piece of the bytes `whole` that it describes.
    #[inline]
    pub(crate) fn within(self, whole: &[u8], part: &[u8]) -> Self {
        self.skip((Bounded(part.as_ptr().addr()) - whole.as_ptr().addr()).0)
    }

    /// Offsets only label bytes that exist, so the sum wraps only if the caller's label is absurd.
    #[inline]
    pub(crate) fn skip(self, distance: usize) -> Self {
        self.at(self.offset.wrapping_add(distance as u64))
    }
}
