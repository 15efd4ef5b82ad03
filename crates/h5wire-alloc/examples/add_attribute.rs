//! Writes a copy of an HDF5 file in which one object has a new text attribute.
//!
//!     cargo run -p h5wire-alloc --example add_attribute -- in.h5 out.h5 /data units kelvin
//!
//! The header is rewritten over its first chunk, so its address and all links to it stay good.
//! What does not fit there goes to the end of the file. Old continuation chunks are left unused.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail};
use h5wire_alloc::message::Attribute;
use h5wire_alloc::{FormatContext, ObjectFormat, ObjectHeader, Superblock};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [input, output, object, name, text] = args.as_slice() else {
        bail!("usage: add_attribute INPUT OUTPUT OBJECT NAME TEXT");
    };
    let file = fs::read(input).with_context(|| format!("cannot read {input}"))?;
    let address = h5wire_reader::File::open(file.as_slice())?.object(object)?.address();
    let changed = add_attribute(&file, address, Attribute::text(name.as_str(), text)?)?;
    let mut copy =
        fs::File::create_new(output).with_context(|| format!("cannot create {output}"))?;
    Ok(copy.write_all(&changed)?)
}

fn add_attribute(file: &[u8], address: u64, attribute: Attribute) -> Result<Vec<u8>> {
    let found = h5wire::Superblock::find(file, Default::default())?;
    let (mut header, prefix) = ObjectHeader::from_file(file, found.context(), address)?;
    let (format, ctx) = (ObjectFormat::from(prefix), FormatContext::from(found.context()));
    header.add_attribute(attribute, format, &ctx)?;

    // Addresses count from the superblock.
    let (user_block, data) = file.split_at(found.offset().try_into()?);
    let (end, links) = (data.len().try_into()?, prefix.link_count().unwrap_or(1));
    let plan = header.plan_chunks_in(format, prefix.first_chunk_size().try_into()?, &ctx)?;
    let (first, continuation) = header.encode_chunked(&plan, format, &ctx, end, links)?;

    let mut data = [data, &continuation.unwrap_or_default()].concat();
    let mut superblock = Superblock::from(found);
    superblock.data_size = data.len().try_into()?;
    overwrite(&mut data, address, &first)?;
    overwrite(&mut data, 0, &superblock.encode()?)?;
    Ok([user_block, &data].concat())
}

fn overwrite(data: &mut [u8], address: u64, bytes: &[u8]) -> Result<()> {
    let mut place = data.get_mut(address.try_into()?..).context("no such address")?;
    Ok(place.write_all(bytes)?)
}

#[test]
fn the_reader_finds_the_new_attribute() -> Result<()> {
    let files: [&[u8]; 3] = [
        include_bytes!("../../../fixtures/superblock_v0.h5"),
        include_bytes!("../../../fixtures/superblock_v3.h5"),
        include_bytes!("../../../fixtures/user_block.h5"),
    ];
    for file in files {
        let root = h5wire_reader::File::open(file)?.root()?.address();
        let changed = add_attribute(file, root, Attribute::text("added", "kelvin")?)?;
        let root = h5wire_reader::File::open(changed.as_slice())?.root()?;
        assert_eq!(root.attribute("added")?.string()?.bytes(), b"kelvin");
    }
    Ok(())
}
