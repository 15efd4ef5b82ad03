//! The superblock.

use alloc::vec::Vec;

use h5wire::internal::methods::*;
use h5wire::internal::{SymbolCache, checked};
use h5wire::message::{BTreeK, SymbolTable};

use crate::writer::{Writer, known_version, needs_version};
use crate::{FormatContext, FormatError, FormatResult};

const SCRATCH_PAD_SIZE: usize = 16;

/// A superblock of version 0 to 3, which can be changed and encoded.
///
/// ```
/// use h5wire_alloc::{Superblock, h5wire};
///
/// # let mut file = include_bytes!("../../../fixtures/example.h5").to_vec();
/// // Makes 100 more bytes part of the file.
/// let found = h5wire::Superblock::find(&file, Default::default())?;
/// let mut superblock = Superblock::from(found);
/// superblock.data_size += 100;
/// let bytes = superblock.encode()?;
/// file[found.offset() as usize..][..bytes.len()].copy_from_slice(&bytes);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Superblock {
    /// 0 to 3.
    pub version: u8,
    /// The widths of the file's addresses and lengths.
    pub widths: FormatContext,
    /// The consistency flags, which a writer sets while it has the file open.
    pub status_flags: u32,
    /// The B-tree sizes. Version 0 needs the default for data chunks. Versions 2 and 3 need all
    /// three defaults, and keep other values in the extension.
    pub btree_k: BTreeK,
    /// The base address as it is stored: the size of the user block when the file was written.
    pub stored_base: u64,
    /// How many bytes the file has from the superblock on.
    pub data_size: u64,
    /// The address of the object header with file-wide settings, in versions 2 and 3.
    pub extension_address: Option<u64>,
    /// The address of the driver information block, in versions 0 and 1.
    pub driver_info_address: Option<u64>,
    /// The address of the root group's object header.
    pub root_address: u64,
    /// A copy of the root's symbol table message, in versions 0 and 1. Later versions have no use
    /// for the copy, and leave it out.
    pub root_symbol_table: Option<SymbolTable>,
}

impl Superblock {
    /// The superblock of a file of `data_size` bytes with no user block.
    pub fn new(
        version: u8,
        widths: FormatContext,
        root_address: u64,
        data_size: u64,
    ) -> FormatResult<Self> {
        let superblock = Self {
            version,
            widths,
            status_flags: 0,
            btree_k: BTreeK::default(),
            stored_base: 0,
            data_size,
            extension_address: None,
            driver_info_address: None,
            root_address,
            root_symbol_table: None,
        };
        superblock.encode().map(|_| superblock)
    }

    /// Encodes the superblock.
    ///
    /// # Errors
    ///
    /// If the version, or a field of the file's widths, cannot hold one of the values.
    pub fn encode(&self) -> FormatResult<Vec<u8>> {
        let mut out = Writer::new(&self.widths)?;
        out.put(&h5wire::Superblock::SIGNATURE);
        out.put(&[known_version(self.version, 0, 3)?]);
        if self.version < 2 { self.write_old(&mut out) } else { self.write_new(&mut out) }?;
        h5wire::Superblock::parse(&out.bytes, out.context).map_err(FormatError::refused)?;
        Ok(out.bytes)
    }

    fn write_old(&self, out: &mut Writer) -> FormatResult<()> {
        let BTreeK { chunk, group_internal, group_leaf } = self.btree_k;
        if self.extension_address.is_some() {
            needs_version(2, self.version, "a superblock extension")?;
        }
        if chunk != BTreeK::default().chunk {
            needs_version(1, self.version, "a B-tree size for data chunks")?;
        }
        // The versions of three other structures, all 0, and a reserved byte.
        out.zeros(4);
        out.put(&[self.widths.sizeof_addr, self.widths.sizeof_size, 0]);
        out.put([group_leaf, group_internal].map(u16::to_le_bytes).as_flattened());
        out.put(&self.status_flags.to_le_bytes());
        if self.version == 1 {
            out.put([chunk, 0].map(u16::to_le_bytes).as_flattened());
        }
        self.write_addresses(out)?;
        out.address(self.driver_info_address)?;

        // The root's symbol table entry has no name.
        out.length(0)?;
        out.address(self.root_address)?;
        out.uint(u8::from(self.root_symbol_table.is_some()), 8, "the cache type")?;
        let mut scratch_pad = out.sibling();
        if let Some(SymbolTable { btree, heap }) = self.root_symbol_table {
            scratch_pad.address(btree)?;
            scratch_pad.address(heap)?;
        }
        scratch_pad.bytes.resize(SCRATCH_PAD_SIZE, 0);
        out.put(&scratch_pad.bytes);
        Ok(())
    }

    fn write_new(&self, out: &mut Writer) -> FormatResult<()> {
        if self.btree_k != BTreeK::default() || self.driver_info_address.is_some() {
            let what = "B-tree sizes or driver information in superblock version 2 or 3";
            return Err(FormatError::unsupported(what));
        }
        out.put(&[self.widths.sizeof_addr, self.widths.sizeof_size]);
        out.uint(self.status_flags, 1, "the status")?;
        self.write_addresses(out)?;
        out.address(self.root_address)?;
        out.checksum();
        Ok(())
    }

    fn write_addresses(&self, out: &mut Writer) -> FormatResult<()> {
        let end = (checked(self.stored_base) + self.data_size).get();
        out.address(self.stored_base)?;
        out.address(self.extension_address)?;
        out.address(end.ok_or_else(|| FormatError::invalid(h5wire::Reason::Overflow))?)
    }
}

impl From<h5wire::Superblock> for Superblock {
    fn from(view: h5wire::Superblock) -> Self {
        let root_symbol_table = match view.root_entry().cache {
            SymbolCache::Group(scratch_pad) => {
                SymbolTable::parse(&scratch_pad, view.context()).ok()
            }
            _ => None,
        };
        Self {
            version: view.version(),
            widths: view.context().into(),
            status_flags: view.status_flags(),
            btree_k: view.btree_k().unwrap_or_default(),
            stored_base: view.stored_base(),
            data_size: view.data_size(),
            extension_address: view.extension_address(),
            driver_info_address: view.driver_info_address(),
            root_address: view.root_address(),
            root_symbol_table,
        }
    }
}
