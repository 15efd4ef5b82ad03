//! The superblocks, headers and messages that libhdf5 wrote, whole and cut short.

use std::fmt::Debug;
use std::fs;

use h5wire::header::{HeaderChunkRef, HeaderPrefix, ObjectHeaderRef};
use h5wire::message::{MaybeShared, MessageBodyRef, MessageRef};
use h5wire::{Context, ErrorKind, Result, Superblock};
use serde_json::{Value, json};

/// Runs `test` on each fixture's bytes, and on what libhdf5 reads from them.
fn each_file(mut test: impl FnMut(&[u8], Superblock, &Value)) {
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "h5") {
            println!("{}", path.display());
            let (file, json) = (fs::read(&path).unwrap(), fs::read(path.with_extension("json")));
            let superblock = Superblock::find(&file, Context::default()).unwrap();
            test(&file, superblock, &serde_json::from_slice(&json.unwrap()).unwrap());
        }
    }
}

/// Runs `test` on each header, the superblock extension's included.
fn each_header(mut test: impl FnMut(HeaderPrefix, &[HeaderChunkRef], Context, &Value)) {
    each_file(|file, superblock, expected| {
        let context = superblock.context();
        let from = |address| file.get(context.offset_of(address)? as usize..);
        let objects = expected["objects"].as_array().unwrap().iter();
        let objects =
            objects.map(|object| (object["address"].as_u64().unwrap(), &object["header"]));
        let extension = superblock.extension_address().map(|address| (address, &Value::Null));
        for (address, expected) in objects.chain(extension) {
            let header = ObjectHeaderRef::parse(from(address).unwrap(), context).unwrap();
            let chunks = header.chunks(file.len() as u64, |next| from(next.address));
            test(header.prefix(), &chunks.collect::<Result<Vec<_>>>().unwrap(), context, expected);
        }
    });
}

#[track_caller]
fn assert_truncated<T: Debug>(result: Result<T>) {
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Truncated);
}

#[test]
fn superblocks_are_libhdf5s_and_no_truncation_passes() {
    each_file(|file, superblock, expected| {
        let (offset, context) = (superblock.offset(), superblock.context());
        let sizes = [context.address_size(), context.length_size()];
        let found = json!({"version": superblock.version(), "offset": offset, "sizes": sizes});
        assert_eq!(found, expected["superblock"]);
        assert_eq!(offset + superblock.data_size(), file.len() as u64);
        for len in 0..superblock.encoded_size() {
            assert_truncated(Superblock::parse(&file[offset as usize..][..len], context));
        }
    });
}

#[test]
fn headers_are_libhdf5s_and_no_truncation_passes() {
    each_header(|prefix, chunks, context, expected| {
        let size: usize = chunks.iter().map(|chunk| chunk.bytes().len()).sum();
        let found = json!({"version": prefix.version(), "chunks": chunks.len(), "size": size});
        assert!(expected.is_null() || found == *expected, "{found} is not {expected}");
        for len in 0..chunks[0].bytes().len() {
            assert_truncated(ObjectHeaderRef::parse(&chunks[0].bytes()[..len], context));
        }
        // Nothing in a continuation chunk of version 1 says how long it is.
        for bytes in chunks[1..].iter().map(|chunk| chunk.bytes()).filter(|_| prefix.version() == 2)
        {
            for len in 0..bytes.len() {
                HeaderChunkRef::parse(&bytes[..len], prefix, context).unwrap_err();
            }
        }
    });
}

/// Whether the message alone tells where its content ends.
fn has_known_end(message: MessageRef) -> bool {
    match message.parse().unwrap() {
        MessageBodyRef::Nil => false,
        MessageBodyRef::Attribute(attribute) => matches!(
            (attribute.datatype(), attribute.dataspace()),
            (MaybeShared::Inline(_), MaybeShared::Inline(_))
        ),
        MessageBodyRef::Unknown(_) => panic!("{message:?}"),
        _ => true,
    }
}

#[test]
fn a_message_can_lose_only_its_padding() {
    each_header(|_, chunks, context, _| {
        for message in chunks.iter().flat_map(|chunk| chunk.messages()) {
            let (kind, flags, body) = (message.kind(), message.flags(), message.body());
            let cut = |len| MessageBodyRef::parse(kind, flags, &body[..len], context);
            if has_known_end(message) {
                let end = (0..=body.len()).find(|&len| cut(len).is_ok()).unwrap();
                (0..end).for_each(|len| assert_truncated(cut(len)));
                assert!(body[end..].iter().all(|&byte| byte == 0), "{message:?} ends at {end}");
            }
        }
    });
}
