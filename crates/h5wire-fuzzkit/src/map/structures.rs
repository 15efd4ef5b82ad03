//! The fields of the structures outside object headers: sections II and III and appendix C of the
//! specification.

mod arrays;
mod btree2;

use h5wire::Structure;
use h5wire::internal::checked;

use super::table::{ALL, Cutter, Role, Table};
use super::{Map, Part, WHOLE_FILE};

const SIGNATURE_SIZE: u64 = 4;
const CACHED_GROUP: u64 = 1;

pub(super) fn tables(map: &Map, owner: usize) -> Vec<Table> {
    let mut cutter = Cutter::new(map);
    let parts = if owner == WHOLE_FILE { &map.claims.parts } else { map.parts_of(owner) };
    // What the blocks that follow a header need to know of it.
    let (mut array, mut heap_offset_width) = (arrays::Array::default(), 0);
    for Part { range, structure, .. } in parts.iter().filter(|part| part.owner == owner) {
        let tree = cutter.within(range.clone(), |c| {
            match structure {
                Structure::Superblock => superblock(c),
                Structure::BTree1Node => btree1_node(c, || rank(map, owner)),
                Structure::SymbolNode => symbol_node(c),
                Structure::LocalHeap => local_heap(c),
                Structure::GlobalHeap => global_heap(c),
                Structure::BTree2Header => return btree2::header(c),
                Structure::FractalHeap => fractal_heap(c).map(|width| heap_offset_width = width),
                Structure::HeapDirectBlock => heap_block(c, heap_offset_width),
                Structure::HeapIndirectBlock => indirect_block(c, heap_offset_width),
                Structure::FixedArray => array.fixed_header(c),
                Structure::ExtensibleArray => array.extensible_header(c),
                Structure::FixedArrayBlock | Structure::ExtensibleArrayBlock => {
                    array.block(c, map.bytes.get(range.clone())?)
                }
                Structure::SharedTable => shared_table(c),
                Structure::SharedList => shared_list(c),
                Structure::FreeSpaceHeader => free_space_header(c),
                Structure::FreeSpaceList => start(c).and_then(|()| c.address("header").map(drop)),
                _ => None,
            };
            None
        });
        if let Some(tree) = tree {
            tree.nodes(map, &mut cutter);
        }
    }
    cutter.tables
}

fn rank(map: &Map, owner: usize) -> Option<usize> {
    Some(map.object(owner)?.dataset().ok()?.chunk_shape()?.len())
}

/// The signature and the version that most structures start with.
fn start(c: &mut Cutter<'_>) -> Option<()> {
    c.skip(SIGNATURE_SIZE)?;
    c.int("version", 1).map(drop)
}

/// Leaves the checksum at the structure's end out of the rows that follow.
fn spare_checksum(c: &mut Cutter<'_>) -> Option<()> {
    c.rest.end = (checked(c.rest.end) - h5wire::internal::CHECKSUM_SIZE).to()?;
    Some(())
}

fn superblock(c: &mut Cutter<'_>) -> Option<()> {
    c.skip(h5wire::Superblock::SIGNATURE.len() as u64)?;
    let version = c.int("version", 1)?;
    if version < 2 {
        c.ints(&["free-space version", "root entry version", "reserved", "shared version"], 1)?;
    }
    c.ints(&["size of addresses", "size of lengths"], 1)?;
    if version < 2 {
        c.skip(1)?;
        c.ints(&["group leaf K", "group internal K"], 2)?;
    }
    c.int("status flags", if version < 2 { 4 } else { 1 })?;
    if version == 1 {
        c.ints(&["data chunk K", "reserved"], 2)?;
    }
    c.int("base address", c.address_size())?;
    c.optional("extension address")?;
    c.int("end of file", c.address_size())?;
    if version >= 2 {
        return c.address("root address").map(drop);
    }
    c.address("driver information address")?;
    symbol_entry(c)
}

fn btree1_node(c: &mut Cutter<'_>, rank: impl FnOnce() -> Option<usize>) -> Option<()> {
    c.skip(SIGNATURE_SIZE)?;
    let (is_of_chunks, level) = (c.int("node type", 1)? == 1, c.int("level", 1)?);
    let count = c.field("entry count", 2, Role::Count)?;
    c.address("left sibling")?;
    c.address("right sibling")?;
    let rank = if is_of_chunks { Some(rank()?) } else { None };
    let key = |c: &mut Cutter<'_>| {
        let Some(rank) = rank else { return c.field("key", c.length_size(), Role::NameKey) };
        c.field("data chunk size", 4, Role::ChunkSize)?;
        c.field("filter mask", 4, Role::FilterMask)?;
        (0..rank).try_for_each(|_| c.int("coordinate", 8).map(drop))?;
        c.int("offset in the element", 8)
    };
    let role = if is_of_chunks && level == 0 { Role::ChunkAddress } else { Role::Address };
    c.rows(count, |c| key(c).and_then(|_| c.field("child address", c.address_size(), role)))?;
    key(c).map(drop)
}

fn symbol_node(c: &mut Cutter<'_>) -> Option<()> {
    start(c)?;
    c.skip(1)?;
    let count = c.field("entry count", 2, Role::Count)?;
    // Each entry is a table, since its cache type says what the scratch pad holds.
    (0..count).try_for_each(|_| c.rows(1, symbol_entry))
}

fn symbol_entry(c: &mut Cutter<'_>) -> Option<()> {
    c.field("name offset", c.length_size(), Role::NameKey)?;
    c.address("header address")?;
    let cache_type = c.int("cache type", 4)?;
    c.skip(4)?;
    let end = checked(c.rest.start) + 16;
    if cache_type == CACHED_GROUP {
        c.address("cached B-tree address")?;
        c.address("cached heap address")?;
    } else {
        c.int("soft link offset", 4)?;
    }
    c.skip((end - c.rest.start).get()?).map(drop)
}

fn local_heap(c: &mut Cutter<'_>) -> Option<()> {
    start(c)?;
    c.skip(3)?;
    c.ints(&["data size", "first free block"], c.length_size())?;
    c.address("data address").map(drop)
}

fn global_heap(c: &mut Cutter<'_>) -> Option<()> {
    // Narrow lengths are padded to 8 bytes.
    let size = |c: &mut Cutter<'_>, name| {
        let size = c.length(name)?;
        c.skip(8u64.checked_sub(c.length_size())?).map(|_| size)
    };
    start(c)?;
    c.skip(3)?;
    size(c, "collection size")?;
    loop {
        let index = c.int("object index", 2)?;
        c.int("reference count", 2)?;
        c.skip(4)?;
        let size = size(c, "object size").filter(|_| index != 0)?;
        c.skip(checked(size).align8().get()?)?;
    }
}

/// Gives the width of an offset in the heap.
fn fractal_heap(c: &mut Cutter<'_>) -> Option<u64> {
    start(c)?;
    c.ints(&["ID size", "size of the filters"], 2)?;
    c.int("flags", 1)?;
    c.int("largest managed object", 4)?;
    c.length("next huge ID")?;
    c.address("huge object index")?;
    c.length("free bytes")?;
    c.optional("free-space manager")?;
    let managed = ["managed space", "allocated space", "allocation offset", "managed objects"];
    c.ints(&managed, c.length_size())?;
    c.ints(&["huge bytes", "huge objects", "tiny bytes", "tiny objects"], c.length_size())?;
    c.int("table width", 2)?;
    c.ints(&["starting block size", "largest direct block"], c.length_size())?;
    let bits = c.int("bits in an offset", 2)?;
    c.int("starting rows", 2)?;
    c.address("root block")?;
    c.int("rows", 2)?;
    Some(bits.div_ceil(8))
}

fn heap_block(c: &mut Cutter<'_>, offset_width: u64) -> Option<()> {
    start(c)?;
    c.address("header address")?;
    c.int("block offset", offset_width).map(drop)
}

fn indirect_block(c: &mut Cutter<'_>, offset_width: u64) -> Option<()> {
    heap_block(c, offset_width)?;
    spare_checksum(c)?;
    c.rows(ALL, |c| c.address("child block"))
}

fn shared_table(c: &mut Cutter<'_>) -> Option<()> {
    c.skip(SIGNATURE_SIZE)?;
    spare_checksum(c)?;
    c.rows(ALL, |c| {
        c.ints(&["version", "index type"], 1)?;
        c.int("message types", 2)?;
        c.int("smallest message", 4)?;
        c.ints(&["list cutoff", "B-tree cutoff", "message count"], 2)?;
        c.address("index address")?;
        c.address("heap address")
    })
}

fn shared_list(c: &mut Cutter<'_>) -> Option<()> {
    c.skip(SIGNATURE_SIZE)?;
    c.rows(ALL, shared_record)
}

fn shared_record(c: &mut Cutter<'_>) -> Option<()> {
    c.int("location", 1)?;
    c.ints(&["hash", "reference count"], 4)?;
    c.int("heap ID", 8).map(drop)
}

fn free_space_header(c: &mut Cutter<'_>) -> Option<()> {
    start(c)?;
    c.int("client", 1)?;
    c.ints(&["free bytes", "sections", "serialized sections", "ghost sections"], c.length_size())?;
    c.ints(&["section classes", "shrink percent", "expand percent", "bits in an address"], 2)?;
    c.length("largest section")?;
    c.address("section list")?;
    c.ints(&["used list size", "allocated list size"], c.length_size())
}
