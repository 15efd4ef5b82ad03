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
use h5wire_alloc::view::header::ObjectHeaderRef;
use h5wire_alloc::{FormatContext, ObjectFormat, ObjectHeader, Superblock, view};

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
    let found = view::Superblock::find(file, Default::default())?;
    let (context, mut superblock) = (found.context(), Superblock::from(found));
    let ctx = FormatContext::from(context);
    // Addresses count from the superblock.
    let (user_block, data) = file.split_at(found.offset().try_into()?);
    let from = |address| data.get(usize::try_from(address).ok()?..);

    let old = ObjectHeaderRef::parse(from(address).context("no such address")?, context)?;
    let chunks = old.chunks(superblock.data_size, |next| from(next.address));
    let mut header = ObjectHeader::from_chunks(old.prefix(), chunks)?;
    let (format, links) = match old.prefix().link_count() {
        Some(links) => (ObjectFormat::Legacy, links),
        None => (ObjectFormat::Modern, 1),
    };
    header.add_attribute(attribute, format, &ctx)?;

    let plan = header.plan_chunks_in(format, old.first_chunk().bytes().len(), &ctx)?;
    let end = data.len().try_into()?;
    let (first, continuation) = header.encode_chunked(&plan, format, &ctx, end, links)?;

    let mut data = [data, &continuation.unwrap_or_default()].concat();
    superblock.data_size = data.len().try_into()?;
    overwrite(&mut data, address, &first)?;
    overwrite(&mut data, 0, &superblock.encode()?)?;
    Ok([user_block, &data].concat())
}

fn overwrite(data: &mut [u8], address: u64, bytes: &[u8]) -> Result<()> {
    let mut place = data.get_mut(address.try_into()?..).context("no such address")?;
    Ok(place.write_all(bytes)?)
}
