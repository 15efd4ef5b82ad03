//! What is refused at once, before anything is copied or changed.

use anyhow::Result;
use h5wire::Context;
use h5wire::mapping::MappingBlockRef;
use h5wire::message::MessageFlags;
use h5wire_alloc::message::Attribute;
use h5wire_alloc::{
    FormatContext, FormatError, Mapping, MappingBlock, ObjectFormat, ObjectHeader, Selection,
};

const CTX: FormatContext = FormatContext::default_v3();

#[test]
fn a_long_name_that_many_mappings_share_is_not_copied() -> Result<()> {
    let encoded = |count| -> Result<_> {
        let mapping = Mapping::new(vec![b'f'; 1 << 18], "/a", Selection::All, Selection::All);
        let mut block = MappingBlock::new(vec![mapping; count])?;
        block.version = 1;
        let mut bytes = block.encode(&CTX)?;
        bytes.truncate(bytes.len().saturating_sub(4));
        Ok(bytes)
    };
    let mut bytes = encoded(1)?;
    bytes.extend(encoded(2)?[bytes.len()..].repeat(1099));
    bytes[1..9].copy_from_slice(&1100u64.to_le_bytes());
    bytes.extend(h5wire::lookup3(&bytes).to_le_bytes());
    let owned = MappingBlock::try_from(MappingBlockRef::parse(&bytes, Context::default())?);
    assert!(matches!(owned, Err(FormatError::UnsupportedFeature(why)) if why.contains("names")));
    Ok(())
}

#[test]
fn an_attribute_must_fit_a_message() -> Result<()> {
    let mut header = ObjectHeader::new();
    let large = Attribute::text("a", &"x".repeat(1 << 16))?;
    assert!(header.add_attribute(large, ObjectFormat::Modern, &CTX).is_err());
    assert_eq!(header, ObjectHeader::new());
    Ok(())
}

#[test]
fn an_unknown_message_can_forbid_a_new_attribute() -> Result<()> {
    for (msg_type, is_allowed) in [(0x0d, true), (0x90, false)] {
        let mut header = ObjectHeader::new();
        header.add_message(msg_type, MessageFlags::FAIL_IF_UNKNOWN_AND_WRITING.0, vec![0]);
        let outcome = header.add_attribute(Attribute::text("a", "")?, ObjectFormat::Modern, &CTX);
        assert_eq!(outcome.is_ok(), is_allowed);
    }
    Ok(())
}
