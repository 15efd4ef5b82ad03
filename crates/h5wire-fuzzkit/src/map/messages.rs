//! The fields of an object's messages, wherever those are stored: section IV.A.2 of the
//! specification. Every address is listed, and the other fields of the messages that shape data.

use h5wire::Structure;
use h5wire::internal::checked;
use h5wire::internal::codes::{attribute, layout, pointer};
use h5wire::message::{DatatypeClass, MessageFlags, MessageKind};
use h5wire_reader::LinkTarget;

use super::table::{ALL, Cutter, Role, Table};
use super::{Map, range_of};

pub(super) fn tables(map: &Map, owner: usize) -> Vec<Table> {
    let mut cutter = Cutter::new(map);
    let Some(object) = map.object(owner).filter(|_| !map.parts_of(owner).is_empty()) else {
        return Vec::new();
    };
    for message in object.messages().flatten() {
        let Some(body) = range_of(message.body()) else { continue };
        cutter.within(body, |c| match message.kind() {
            _ if message.flags().contains(MessageFlags::SHARED) => shared(c),
            MessageKind::DATASPACE => dataspace(c),
            MessageKind::DATATYPE => datatype(c),
            MessageKind::LAYOUT => layout(c),
            MessageKind::LINK_INFO => storage_info(c, 8),
            MessageKind::ATTRIBUTE_INFO => storage_info(c, 2),
            MessageKind::EXTERNAL_FILES => external_files(c),
            MessageKind::FILE_SPACE_INFO => file_space_info(c),
            MessageKind::CONTINUATION => c.address("chunk address").and(c.length("chunk size")),
            MessageKind::SYMBOL_TABLE => c.address("B-tree address").and(c.address("heap address")),
            MessageKind::SHARED_TABLE => c.int("version", 1).and(c.address("table address")),
            _ => None,
        });
    }
    for link in object.links().into_iter().flatten().flatten() {
        // A symbol table entry has the address apart from the name.
        if let (LinkTarget::Hard(_), Some(name)) = (link.target(), range_of(link.name()))
            && map.claims.part_in(&name).is_some_and(|it| it.structure != Structure::LocalHeapData)
        {
            cutter.within(name.end..map.bytes.len(), |c| c.address("header address"));
        }
    }
    for stored in object.attributes().into_iter().flatten().flatten() {
        range_of(stored.body()).and_then(|body| cutter.within(body, attribute));
    }
    cutter.tables
}

fn shared(c: &mut Cutter<'_>) -> Option<u64> {
    let (version, location) = (c.int("version", 1)?, c.int("location", 1)?);
    if version == 1 {
        c.skip((checked(c.length_size()) + 6).get()?)?;
    }
    match version >= 3 && location == u64::from(pointer::IN_HEAP) {
        true => c.int("heap ID", 8),
        false => c.address("header address"),
    }
}

fn dataspace(c: &mut Cutter<'_>) -> Option<u64> {
    let (version, rank, flags) = (c.int("version", 1)?, c.int("rank", 1)?, c.int("flags", 1)?);
    c.int("type", 1)?;
    c.skip(if version == 1 { 4 } else { 0 })?;
    c.rows(rank, |c| c.field("dimension", c.length_size(), Role::Count))?;
    c.rows(if flags & 1 == 0 { 0 } else { rank }, |c| c.length("largest dimension")).map(|()| rank)
}

fn datatype(c: &mut Cutter<'_>) -> Option<u64> {
    let class = DatatypeClass(u8::try_from(c.int("class and version", 1)? & 0x0f).ok()?);
    c.ints(&["class bits 0 to 7", "class bits 8 to 15", "class bits 16 to 23"], 1)?;
    let size = c.int("element size", 4);
    if [DatatypeClass::INTEGER, DatatypeClass::FLOAT, DatatypeClass::BITFIELD].contains(&class) {
        c.ints(&["bit offset", "precision"], 2)?;
    }
    if class == DatatypeClass::FLOAT {
        c.ints(&["exponent position", "exponent size", "mantissa position", "mantissa size"], 1)?;
        c.int("exponent bias", 4)?;
    }
    size
}

fn layout(c: &mut Cutter<'_>) -> Option<u64> {
    const COMPACT: u64 = 0;
    const CONTIGUOUS: u64 = 1;
    const CHUNKED: u64 = 2;
    let dims = |c: &mut Cutter<'_>, rank, width| c.rows(rank, |c| c.int("dimension", width));
    let version = c.int("version", 1)?;
    if version < 3 {
        let (rank, class) = (c.int("rank", 1)?, c.int("class", 1)?);
        c.skip(5)?;
        if class != COMPACT {
            c.optional("data address")?;
        }
        return dims(c, rank, 4).and(None);
    }
    match c.int("class", 1)? {
        COMPACT => c.int("data size", 2),
        CONTIGUOUS => c.optional("data address").and(c.length("data size")),
        CHUNKED if version == 3 => {
            let rank = c.int("rank", 1)?;
            c.optional("index address")?;
            dims(c, rank, 4).and(None)
        }
        CHUNKED => {
            let (flags, rank) = (c.int("flags", 1)?, c.int("rank", 1)?);
            let width = c.int("size of a dimension", 1)?;
            dims(c, rank, width)?;
            chunk_index(c, flags & u64::from(layout::FILTERED_SINGLE_CHUNK) != 0)
        }
        _ => c.address("global heap address").and(c.int("object index", 4)),
    }
}

fn chunk_index(c: &mut Cutter<'_>, is_filtered_single: bool) -> Option<u64> {
    const SINGLE: u64 = 1;
    const FIXED_ARRAY: u64 = 3;
    const EXTENSIBLE_ARRAY: u64 = 4;
    const BTREE2: u64 = 5;
    match c.int("index type", 1)? {
        SINGLE => {
            if is_filtered_single {
                c.field("data chunk size", c.length_size(), Role::ChunkSize)?;
                c.field("filter mask", 4, Role::FilterMask)?;
            }
            return c.field("data chunk address", c.address_size(), Role::ChunkAddress);
        }
        FIXED_ARRAY => c.ints(&["page bits"], 1)?,
        EXTENSIBLE_ARRAY => {
            c.ints(&["bits in an index", "entries in the index block"], 1)?;
            c.ints(&["fewest pointers", "fewest entries", "page bits"], 1)?;
        }
        BTREE2 => c.int("node size", 4).and(c.ints(&["split percent", "merge percent"], 1))?,
        _ => {}
    }
    c.optional("index address")
}

fn storage_info(c: &mut Cutter<'_>, index_width: u64) -> Option<u64> {
    c.int("version", 1)?;
    let flags = c.int("flags", 1)?;
    if flags & 1 != 0 {
        c.int("highest creation index", index_width)?;
    }
    c.address("heap address")?;
    c.address("name index").filter(|_| flags & 2 != 0)?;
    c.address("creation order index")
}

fn external_files(c: &mut Cutter<'_>) -> Option<u64> {
    c.int("version", 1)?;
    c.skip(3)?;
    c.int("allocated slots", 2)?;
    let count = c.int("used slots", 2)?;
    c.address("heap address")?;
    c.rows(count, |c| c.ints(&["name offset", "file offset", "size"], c.length_size())).and(None)
}

fn file_space_info(c: &mut Cutter<'_>) -> Option<u64> {
    let version = c.int("version", 1)?;
    c.int("strategy", 1)?;
    if version > 0 {
        c.int("persistence", 1)?;
    }
    c.length("threshold")?;
    if version > 0 {
        c.length("page size")?;
        c.int("page-end threshold", 2)?;
        c.int("end of allocation", c.address_size())?;
    }
    c.rows(ALL, |c| c.field("manager address", c.address_size(), Role::FreeSpaceAddress)).and(None)
}

fn attribute(c: &mut Cutter<'_>) -> Option<u64> {
    let (version, flags) = (c.int("version", 1)?, c.int("flags", 1)?);
    let padded = |size| if version == 1 { checked(size).align8() } else { checked(size) };
    let (name, type_size) = (c.int("name size", 2)?, c.int("datatype size", 2)?);
    c.int("dataspace size", 2)?;
    if version >= 3 {
        c.int("character set", 1)?;
    }
    c.skip(padded(name).get()?)?;
    let is_shared = |flag: u8| version > 1 && flags & u64::from(flag) != 0;
    let type_end = padded(type_size) + c.rest.start;
    if is_shared(attribute::SHARED_DATATYPE) { shared(c) } else { datatype(c) }?;
    c.skip((type_end - c.rest.start).get()?)?;
    if is_shared(attribute::SHARED_DATASPACE) { shared(c) } else { dataspace(c) }
}
