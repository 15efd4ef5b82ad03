//! Input: a message's type, the sizes of addresses and lengths, and the body. Types that no
//! message has stand for the other structures that are parsed from one run of bytes.

use std::hint::black_box;

use h5wire::Context;
use h5wire::mapping::MappingBlockRef;
use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind, ReferenceType, SharedMessage};
use h5wire::reference::Reference;
use h5wire_alloc::message::{Datatype, LinkTarget, MessageBody};
use h5wire_alloc::{LibverBound, MappingBlock, Superblock};

const SUPERBLOCK: u8 = 0x20;
const MAPPING_BLOCK: u8 = 0x21;
const POINTER: u8 = 0x22;

pub fn run(input: &[u8]) {
    let [kind, address_size, length_size, body @ ..] = input else { return };
    let Ok(context) = Context::default().with_sizes(*address_size, *length_size) else { return };
    let unverified = context.with_checksums(false);
    match *kind {
        SUPERBLOCK => superblock(body, unverified),
        MAPPING_BLOCK => mapping_block(body, unverified),
        POINTER => pointers(body, context),
        kind => message(MessageKind(kind.into()), body, context),
    }
}

fn message(kind: MessageKind, body: &[u8], context: Context) {
    let parse = |body: &[u8]| {
        let view = MessageBodyRef::parse(kind, MessageFlags::default(), body, context).ok()?;
        match view {
            MessageBodyRef::Datatype(datatype) => drop(black_box(datatype.walk().count())),
            MessageBodyRef::ExternalFiles(list) => drop(black_box(list.files().count())),
            MessageBodyRef::FileSpaceInfo(info) => {
                black_box((0..=info.manager_slots()).filter_map(|slot| info.manager(slot)).count());
            }
            _ => {}
        }
        MessageBody::from_view(view)
    };
    let Some(message) = parse(body) else { return };
    let bytes = match (message.encode(&context.into()), &message) {
        // Out-of-range fields carry over, which can leave the years that the text holds.
        (Err(_), MessageBody::OldModificationTime(_)) => return,
        // A path that starts with a NUL reads as empty, which no writer may store.
        (Err(_), MessageBody::Link(link)) if link.target == LinkTarget::Soft(Vec::new()) => return,
        (encoded, _) => encoded.unwrap(),
    };
    assert_eq!(parse(&bytes).as_ref(), Some(&message));
    if let MessageBody::Datatype(datatype) = message {
        conversions(&datatype);
    }
}

fn conversions(datatype: &Datatype) {
    datatype.with_version(datatype.version()).unwrap();
    for converted in (1..=5).filter_map(|version| datatype.with_version(version).ok()) {
        assert_eq!(converted.size(), datatype.size());
        assert_eq!(converted.as_view().number(), datatype.as_view().number());
        assert_eq!(converted.with_version(converted.version()).unwrap(), converted);
    }
}

fn superblock(bytes: &[u8], context: Context) {
    let Ok(view) = h5wire::Superblock::parse(bytes, context) else { return };
    let superblock = Superblock::from(view);
    let back = h5wire::Superblock::parse(&superblock.encode().unwrap(), Context::default());
    assert_eq!(Superblock::from(back.unwrap()), superblock);
}

fn mapping_block(bytes: &[u8], context: Context) {
    let Ok(view) = MappingBlockRef::parse(bytes, context) else { return };
    let Ok(mut block) = MappingBlock::try_from(view) else { return };
    assert_eq!(block.mappings.len(), view.len());
    // The older forms list every block of a regular hyperslab, which is slow.
    block.low_bound = LibverBound::V112;
    let Ok(bytes) = block.encode(&context.into()) else { return };
    let back = MappingBlockRef::parse(&bytes, context.with_checksums(true)).unwrap();
    for (new, old) in MappingBlock::try_from(back).unwrap().mappings.iter().zip(&block.mappings) {
        assert_eq!((&new.file, &new.dataset), (&old.file, &old.dataset));
    }
}

/// A shared message's pointer, or a reference and then the heap object that it names.
fn pointers(bytes: &[u8], context: Context) {
    black_box(SharedMessage::parse(bytes, context).ok());
    let (element, heap_object) = bytes.split_at(bytes.len().min(18));
    for form in [ReferenceType::Object, ReferenceType::Region, ReferenceType::Revised] {
        if let Ok(Reference::Heap(reference)) = Reference::parse(element, form, context) {
            black_box(reference.target(heap_object, context).ok());
        }
    }
}
