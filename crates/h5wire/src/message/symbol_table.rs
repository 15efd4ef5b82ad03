//! The symbol table message, and the entries of a symbol table.

use crate::internal::Bounded;
use crate::wire::{self, Parsed};
use crate::{Context, Reason, Result, Structure};

/// An entry's cache type, a reserved word and the scratch pad.
const CACHE_FIELDS: u8 = 4 + 4 + 16;

/// A symbol table message: where an old-style group keeps its links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolTable {
    /// The address of the version 1 B-tree.
    pub btree: u64,
    /// The address of the local heap that holds the names.
    pub heap: u64,
}

impl SymbolTable {
    /// Parses a message's body.
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::SymbolTable, |input| {
            let (input, btree) = wire::defined_address(input, context)?;
            let (rest, heap) = wire::defined_address(input, context)?;
            Ok((rest, Self { btree, heap }))
        })
    }
}

/// An entry of a symbol table node, or the root's entry in the superblock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SymbolEntry {
    /// Where the link's name is in the local heap.
    pub name_offset: u64,
    /// The address of the object header.
    pub address: Option<u64>,
    /// What the scratch pad holds.
    pub cache: SymbolCache,
}

/// The scratch pad of a [`SymbolEntry`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolCache {
    /// Nothing.
    #[default]
    Empty,
    /// A copy of the group's symbol table message, which readers need not trust.
    Group([u8; 16]),
    /// The entry is a soft link, whose path is at this offset in the local heap.
    SoftLink(u32),
}

impl SymbolEntry {
    /// No entry is longer.
    pub const MAX_SIZE: usize = 40;

    /// Bytes in an entry.
    #[inline]
    pub fn size(context: Context) -> u8 {
        (Bounded(context.address_size()) + context.length_size() + CACHE_FIELDS).0
    }

    /// Parses an entry of a symbol table node.
    #[inline]
    pub fn parse(bytes: &[u8], context: Context) -> Result<Self> {
        wire::parse(bytes, context, Structure::SymbolNode, |input| symbol_entry(input, context))
    }
}

#[inline]
pub(crate) fn symbol_entry(input: &[u8], context: Context) -> Parsed<'_, SymbolEntry> {
    let (input, name_offset) = wire::length(input, context)?;
    let (at_cache_kind, address) = wire::address(input, context)?;
    let (input, cache_kind) = wire::le_u32(at_cache_kind)?;
    let (input, _reserved) = wire::le_u32(input)?;
    let (rest, scratch @ [a, b, c, d, ..]) = wire::array::<16>(input)?;
    let cache = match cache_kind {
        0 => SymbolCache::Empty,
        1 => SymbolCache::Group(scratch),
        2 => SymbolCache::SoftLink(u32::from_le_bytes([a, b, c, d])),
        _ => return Err(wire::fault(at_cache_kind, Reason::Class, cache_kind)),
    };
    Ok((rest, SymbolEntry { name_offset, address, cache }))
}
