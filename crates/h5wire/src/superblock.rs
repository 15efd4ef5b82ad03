//! The superblock.

use nom::Parser;
use nom::combinator::cond;

use crate::internal::{Allows, Parameter};
use crate::message::BTreeK;
use crate::message::extension::nonzero;
use crate::message::symbol_table::{SymbolEntry, symbol_entry};
use crate::wire::{self, Parsed, byte, ensure, le_u16, le_u32};
use crate::{Context, Error, Feature, Reason, Result, Structure};

const FIRST_USER_BLOCK_SIZE: u64 = 512;
const KNOWN_STATUS_FLAGS: u32 = 0x07;

/// A superblock of version 0 to 3: section II.A of the specification.
///
/// ```
/// # let file = include_bytes!("../../../fixtures/example.h5");
/// let superblock = h5wire::Superblock::find(file, Default::default())?;
/// let root = superblock.context().offset_of(superblock.root_address());
/// assert!(root < Some(file.len() as u64));
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Superblock {
    context: Context,
    version: u8,
    size: usize,
    status_flags: u32,
    btree_k: Option<BTreeK>,
    stored_base: u64,
    data_size: u64,
    extension: Option<u64>,
    driver_info: Option<u64>,
    root: SymbolEntry,
}

impl Superblock {
    /// The bytes that a superblock starts with.
    pub const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

    /// No superblock that this crate reads is longer.
    pub const MAX_SIZE: usize = 100;

    /// The offsets where a superblock can start, in the order to try them: 0, 512, 1024, ...
    pub fn candidate_offsets() -> impl Iterator<Item = u64> + Clone {
        core::iter::successors(Some(0u64), |at| Some(at.checked_mul(2)?.max(FIRST_USER_BLOCK_SIZE)))
    }

    /// Finds and parses the superblock of a whole file, behind a user block if there is one.
    pub fn find(file: &[u8], context: Context) -> Result<Self> {
        let (offset, bytes) = Self::candidate_offsets()
            .map_while(|offset| Some((offset, file.get(usize::try_from(offset).ok()?..)?)))
            .find(|(_, bytes)| bytes.starts_with(&Self::SIGNATURE))
            .ok_or(Error::new(Structure::Superblock, Reason::NotHdf5, 0))?;
        Self::parse(bytes, context.at(offset))
    }

    /// Parses the superblock that `bytes` start with. The offset of `context`, one of the
    /// [`candidate_offsets`](Self::candidate_offsets), becomes the base of all addresses.
    pub fn parse(bytes: &[u8], context: Context) -> Result<Self> {
        Self::parse_allowed(bytes, context, wire::everything)
    }

    /// As [`parse`](Self::parse), in a program that may have left out the newer versions.
    pub(crate) fn parse_allowed(
        bytes: &[u8],
        context: Context,
        allows: impl Allows,
    ) -> Result<Self> {
        let base = context.offset();
        if base != 0 && !base.is_power_of_two() {
            return Err(Error::new(Structure::Superblock, Reason::NotHdf5, base));
        }
        wire::parse(bytes, context, Structure::Superblock, |start| {
            let (input, ()) = wire::signature(start, Self::SIGNATURE)?;
            let (input, version) = wire::version(input, 0, 3)?;
            if version < 2 {
                return old_superblock(input, start, version, context.with_base(base));
            }
            wire::needs(Feature::Version2Headers, allows, start)?;
            new_superblock(input, start, version, context.with_base(base))
        })
    }

    /// The context for parsing this file's other structures.
    pub fn context(&self) -> Context {
        self.context.at(0)
    }

    /// The version, 0 to 3.
    pub fn version(&self) -> u8 {
        self.version
    }

    /// Where the superblock lies, which is the size of the user block.
    pub fn offset(&self) -> u64 {
        self.context.offset()
    }

    /// The number of bytes that the superblock takes.
    pub fn encoded_size(&self) -> usize {
        self.size
    }

    /// The consistency flags, which a writer sets while it has the file open.
    pub fn status_flags(&self) -> u32 {
        self.status_flags
    }

    /// The B-tree sizes of versions 0 and 1. Later versions keep them in the extension.
    pub fn btree_k(&self) -> Option<BTreeK> {
        self.btree_k
    }

    /// The base address as stored. Readers go by [`offset`](Self::offset) instead, which differs
    /// when bytes were put in front of a finished file.
    pub fn stored_base(&self) -> u64 {
        self.stored_base
    }

    /// How many bytes the file has from the superblock on. Every address lies below this.
    pub fn data_size(&self) -> u64 {
        self.data_size
    }

    /// The address of the object header that holds file-wide settings.
    pub fn extension_address(&self) -> Option<u64> {
        self.extension
    }

    /// The address of the driver information block, in versions 0 and 1.
    pub fn driver_info_address(&self) -> Option<u64> {
        self.driver_info
    }

    /// The address of the root group's object header.
    pub fn root_address(&self) -> u64 {
        self.root.address.unwrap_or_default()
    }

    /// The root's symbol table entry. Later versions store only its address.
    pub(crate) fn root_entry(&self) -> SymbolEntry {
        self.root
    }
}

fn sizes(input: &[u8], context: Context) -> Parsed<'_, Context> {
    let (rest, [address_size, length_size]) = wire::array(input)?;
    let context = context.with_sizes(address_size, length_size);
    Ok((rest, context.map_err(|e| wire::fault(input, e.reason(), e.found().unwrap_or(0)))?))
}

/// The stored base, the extension's address and the data size, which all versions share.
fn addresses(input: &[u8], context: Context) -> Parsed<'_, (u64, Option<u64>, u64)> {
    let (input, base) = wire::defined_address(input, context)?;
    let (at_end, extension) = wire::address(input, context)?;
    let (input, end) = wire::defined_address(at_end, context)?;
    // Unlike every other address, the end counts from the file's first byte.
    let size =
        end.checked_sub(base).ok_or_else(|| wire::fault(at_end, Parameter::EndOfFile, end))?;
    Ok((input, (base, extension, size)))
}

fn old_superblock<'a>(
    input: &'a [u8],
    start: &'a [u8],
    version: u8,
    context: Context,
) -> Parsed<'a, Superblock> {
    // The free-space storage, the root's entry and shared messages each have a version, always 0.
    let part_version = |input| wire::version(input, 0, 0);
    let (input, _) = (part_version, part_version, byte, part_version).parse(input)?;
    let (input, context) = sizes(input, context)?;
    let (at_flags, (_, group_leaf, group_internal)) =
        (byte, nonzero(Parameter::GroupLeafK), nonzero(Parameter::GroupInternalK)).parse(input)?;
    let (input, status_flags) = le_u32(at_flags)?;
    ensure(status_flags & !KNOWN_STATUS_FLAGS == 0, at_flags, Reason::Flags, status_flags)?;
    let (at_addresses, chunk_k) =
        cond(version == 1, (nonzero(Parameter::ChunkK), le_u16)).parse(input)?;
    let (input, (stored_base, extension, data_size)) = addresses(at_addresses, context)?;
    // Where later versions have the extension, these have a field that was never used.
    ensure(extension.is_none(), at_addresses, Parameter::FreeSpaceAddress, extension.unwrap_or(0))?;
    let (at_root, driver_info) = wire::address(input, context)?;
    let (rest, root) = symbol_entry(at_root, context)?;
    ensure(root.address.is_some(), at_root, Reason::UndefinedAddress, 0u8)?;
    // Version 0 has no K for chunk B-trees, and implies the default.
    let chunk = chunk_k.map_or(BTreeK::default().chunk, |(k, _reserved)| k);
    let btree_k = Some(BTreeK { chunk, group_internal, group_leaf });
    let size = wire::consumed(start, rest).len();
    #[rustfmt::skip]
    let superblock = Superblock {
        context, version, size, status_flags, btree_k, stored_base, data_size, extension,
        driver_info, root,
    };
    Ok((rest, superblock))
}

fn new_superblock<'a>(
    input: &'a [u8],
    start: &'a [u8],
    version: u8,
    context: Context,
) -> Parsed<'a, Superblock> {
    let (at_flags, context) = sizes(input, context)?;
    let (input, status_flags) = byte.map(u32::from).parse(at_flags)?;
    let (input, (stored_base, extension, data_size)) = addresses(input, context)?;
    let (input, root) = wire::defined_address(input, context)?;
    let (rest, ()) = wire::checksum(input, start, context)?;
    // Judged behind the checksum, so that damage is called that.
    ensure(status_flags & !KNOWN_STATUS_FLAGS == 0, at_flags, Reason::Flags, status_flags)?;
    let root = SymbolEntry { address: Some(root), ..SymbolEntry::default() };
    let size = wire::consumed(start, rest).len();
    #[rustfmt::skip]
    let superblock = Superblock {
        context, version, size, status_flags, btree_k: None, stored_base, data_size, extension,
        driver_info: None, root,
    };
    Ok((rest, superblock))
}
