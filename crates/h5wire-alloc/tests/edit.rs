//! Replacing and removing messages, and spreading a header over free blocks.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing
)]

use anyhow::Result;
use h5wire::message::{MessageKind, SharedMessage};
use h5wire_alloc::message::{Attribute, Link, LinkTarget, MessageBody};
use h5wire_alloc::{
    CreationOrder, FileBlock, FormatContext, ObjectFormat, ObjectHeader, ObjectHeaderMessage,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CTX: FormatContext = FormatContext::default_v3();
const MODERN: ObjectFormat = ObjectFormat::Modern;

fn with_attributes(attributes: &[(&str, &str)]) -> Result<ObjectHeader> {
    let mut header = ObjectHeader::new();
    header.set_attribute_creation_order(CreationOrder::Tracked);
    for &(name, text) in attributes {
        header.add_attribute(Attribute::text(name, text)?, MODERN, &CTX)?;
    }
    Ok(header)
}

#[test]
fn a_replaced_attribute_keeps_its_place_and_its_creation_index() -> Result<()> {
    let mut header = with_attributes(&[("a", "1"), ("b", "2"), ("c", "3")])?;
    let old = header.replace_attribute(Attribute::text("b", "longer")?, MODERN, &CTX)?;
    assert!(old.data.ends_with(b"2\0"));
    assert_eq!(header, with_attributes(&[("a", "1"), ("b", "longer"), ("c", "3")])?);

    header.remove_attribute("c", &CTX)?;
    header.add_attribute(Attribute::text("c", "4")?, MODERN, &CTX)?;
    assert!(header.messages[1..].iter().map(|message| message.creation_index).eq([0, 1, 3]));
    Ok(())
}

#[test]
fn a_link_is_replaced_by_name_and_another_message_by_kind() -> Result<()> {
    let link = |name, address| Link::new(name, LinkTarget::Hard(address)).map(MessageBody::Link);
    let header_of = |messages: &[MessageBody]| -> Result<_> {
        let mut header = ObjectHeader::new();
        messages.iter().try_for_each(|message| header.push(message, &CTX))?;
        Ok(header)
    };
    let [old, new] = [1, 2].map(MessageBody::ModificationTime);
    let mut header = header_of(&[link("a", 96)?, old, link("b", 96)?])?;
    header.replace(&link("b", 800)?, &CTX)?;
    header.replace(&new, &CTX)?;
    assert_eq!(header, header_of(&[link("a", 96)?, new.clone(), link("b", 800)?])?);
    assert!(header.replace(&link("c", 96)?, &CTX).is_err());
    assert_eq!(header.remove(MessageKind::LINK, &CTX)?.len(), 2);
    assert_eq!(header, header_of(&[new])?);
    Ok(())
}

#[test]
fn a_refused_change_leaves_the_header_alone() -> Result<()> {
    let mut header = with_attributes(&[("a", "1")])?;
    header.messages.push(ObjectHeaderMessage::shared(
        MessageKind::DATATYPE,
        SharedMessage::Header(96),
        &CTX,
    )?);
    let before = header.clone();
    assert!(header.remove(MessageKind::DATATYPE, &CTX).is_err());
    assert!(header.remove_attribute("b", &CTX).is_err());
    assert!(
        header.replace_attribute(Attribute::text("a", &"x".repeat(70_000))?, MODERN, &CTX).is_err()
    );
    assert_eq!(header, before);
    Ok(())
}

#[test]
fn blocks_must_be_disjoint_and_enough() -> Result<()> {
    let mut header = with_attributes(&[("a", "1"), ("b", "2")])?;
    let plan = |blocks: &[(u64, usize)]| {
        let free: Vec<_> =
            blocks.iter().map(|&(address, size)| FileBlock { address, size }).collect();
        header.plan_spread(MODERN, 40, &free, &CTX)
    };
    assert!(
        plan(&[]).is_err()
            && plan(&[(100, 80)]).is_err()
            && plan(&[(100, 500), (599, 500)]).is_err()
    );
    let plan = plan(&[(100, 500), (600, 500)])?;
    header.remove_attribute("a", &CTX)?;
    assert!(header.encode_spread(&plan, 1).is_err());
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(16),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_spread_header_reads_back(sizes in vec(0..12usize, 0..20), holes in vec(0..300usize, 0..9), first in 5..30usize, is_legacy: bool) {
        let format = if is_legacy { ObjectFormat::Legacy } else { MODERN };
        let mut header = ObjectHeader::new();
        // A size of 0 stands for a NIL, which is dropped.
        (1..).zip(&sizes).for_each(|(n, &size)| header.add_message(if size == 0 { 0 } else { 0x80 }, 0, vec![n; size * 8]));
        let sizes = holes.into_iter().chain([usize::MAX]);
        let free: Vec<_> = (1..).zip(sizes).map(|(n, size)| FileBlock { address: n * 300, size }).collect();
        let plan = header.plan_spread(format, first * 8, &free, &CTX)?;

        let (mut file, chunks) = (vec![0; 6000], header.encode_spread(&plan, 3)?);
        file[..first * 8].copy_from_slice(&chunks[0]);
        for (block, chunk) in plan.continuations().zip(&chunks[1..]) {
            prop_assert!(free.iter().any(|free| free.address == block.address && block.size <= free.size));
            file[block.address as usize..][..block.size].copy_from_slice(chunk);
        }
        header.messages.retain(|message| message.msg_type != 0);
        prop_assert_eq!(ObjectHeader::from_file(&file, Default::default(), 0)?.0, header);
    }
}
