//! Heaps, indexes, references and the rarer messages, read back at libhdf5's own sizes. The
//! generator's files show them to libhdf5.

use anyhow::Result;
use h5wire::message::{
    BTreeK, ChunkIndex, Continuation, MessageBodyRef, MessageFlags, ReferenceType, StorageInfo,
};
use h5wire::{Context, GlobalHeapId};
use h5wire_alloc::heap::{FractalHeap, FractalHeapParameters};
use h5wire_alloc::index::{
    BTree2, ChunkGrid, DenseIndex, RecordKind, SharedMessages, StoredChunk, SymbolIndex,
};
use h5wire_alloc::message::{
    Dataspace, ExternalFile, ExternalFiles, FileSpaceInfo, Layout, Link, LinkTarget, MessageBody,
    Storage,
};
use h5wire_alloc::{
    FormatContext, LibverBound, ObjectHeader, Reference, ReferencePart, Segment, Superblock,
};
use h5wire_reader::File;

const CTX: FormatContext = FormatContext::default_v3();

/// A file whose root has the messages that `write` gives.
fn file(write: impl FnOnce(&mut Segment) -> Result<Vec<MessageBody>>) -> Result<Vec<u8>> {
    let (mut segment, mut root) = (Segment::new(0, &CTX)?, ObjectHeader::new());
    segment.append(&Superblock::new(2, CTX, 0, 0)?.encode()?);
    write(&mut segment)?.iter().try_for_each(|message| root.push(message, &CTX))?;
    let address = segment.append(&root.encode()?);
    segment.overwrite(0, &Superblock::new(2, CTX, address, segment.end())?.encode()?)?;
    Ok(segment.into_bytes())
}

#[test]
fn a_large_group_lists_its_links_in_either_form() -> Result<()> {
    // The paths fill more than the heap's direct rows, and the last is huge.
    let path = |n| vec![b'p'; if n == 2999 { 5000 } else { 200 }];
    let links = (0..3000).map(|n| Link::new(format!("{n:04}"), LinkTarget::Soft(path(n))));
    let links = links.collect::<Result<Vec<_>, _>>()?;
    let dense = file(|segment| {
        let mut info = StorageInfo::default();
        info.dense = Some(DenseIndex::for_links().encode_links(&links, segment)?);
        Ok(vec![MessageBody::LinkInfo(info), MessageBody::GroupInfo(Default::default())])
    })?;
    let old = file(|segment| {
        Ok(vec![MessageBody::SymbolTable(SymbolIndex::default().encode(&links, segment)?)])
    })?;
    for bytes in [dense, old] {
        let mut found = Vec::new();
        for link in File::open(&bytes[..])?.root()?.links()? {
            let link = link?;
            let h5wire_reader::LinkTarget::Soft(path) = link.target() else { continue };
            found.push(Link::new(link.name().bytes(), LinkTarget::Soft(path.bytes().into()))?);
        }
        found.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(found == links);
    }
    Ok(())
}

#[test]
fn the_rarer_messages_parse_to_what_they_were() -> Result<()> {
    let (mut old, mut persistent) = (FileSpaceInfo::default(), FileSpaceInfo::default());
    (old.version, old.strategy, old.managers) = (0, 1, [Some(96), None].repeat(3));
    (persistent.page_end_threshold, persistent.end_before_managers) = (7, Some(9000));
    persistent.managers = [None, Some(800)].repeat(6);
    let files =
        [Some(10), None].map(|size| ExternalFile { name_offset: 8, offset: 512, size }).into();
    for message in [
        MessageBody::ExternalFiles(ExternalFiles { heap: 96, files }),
        MessageBody::SharedTable { address: 96, index_count: 3 },
        MessageBody::Continuation(Continuation { address: 96, length: 40 }),
        MessageBody::BTreeK(BTreeK { chunk: 1, group_internal: 2, group_leaf: 3 }),
        MessageBody::DriverInfo { name: *b"NCSAfami", data: vec![1; 8] },
        MessageBody::FileSpaceInfo(old),
        MessageBody::FileSpaceInfo(persistent),
        MessageBody::CacheImage { address: Some(96), length: 700 },
    ] {
        let ctx = FormatContext { sizeof_addr: 2, sizeof_size: 4 };
        let bytes = message.encode(&ctx)?;
        let view = MessageBodyRef::parse(
            message.kind(),
            MessageFlags::default(),
            &bytes,
            ctx.try_into()?,
        )?;
        assert_eq!(MessageBody::from_view(view), Some(message));
    }
    Ok(())
}

#[test]
fn a_reference_names_another_file_only_in_the_revised_form() -> Result<()> {
    let part = ReferencePart::Attribute("units".into());
    let reference = Reference { address: 800, file: Some("other.h5".into()), part };
    let (id, mut object) = (GlobalHeapId { collection: 4096, index: 2 }, Vec::new());
    let store = |bytes: &[u8]| {
        object = bytes.to_vec();
        Ok(id)
    };
    let element = reference.encode(ReferenceType::Revised, LibverBound::V112, &CTX, store)?;
    let parsed =
        h5wire::reference::Reference::parse(&element, ReferenceType::Revised, Context::default())?;
    let h5wire::reference::Reference::Heap(pointer) = parsed else { anyhow::bail!("{parsed:?}") };
    let target = pointer.target(&object, Context::default())?;
    assert_eq!((pointer.id(), target.address()), (id, 800));
    assert_eq!((target.file(), target.attribute()), (Some(&b"other.h5"[..]), Some(&b"units"[..])));
    assert!(reference.encode(ReferenceType::Object, LibverBound::V112, &CTX, |_| Ok(id)).is_err());
    Ok(())
}

#[test]
fn what_no_reader_could_follow_is_refused() -> Result<()> {
    let segment = &mut Segment::new(96, &CTX)?;
    let twice = [(); 2]
        .map(|()| Link::new("a", LinkTarget::Hard(96)))
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    assert!(DenseIndex::for_links().encode_links(&twice, segment).is_err());
    assert!(SymbolIndex::default().encode(&twice, segment).is_err());
    assert!(BTree2::default().encode(RecordKind::CHUNK, 300, &[[0; 300]], segment).is_err());
    assert!(SharedMessages::new(Vec::new(), 50, &CTX).is_err());
    assert!(segment.overwrite(95, &[0]).is_err());
    let usual = FractalHeapParameters::LINKS;
    for odd in [
        FractalHeapParameters { width: 3, ..usual },
        FractalHeapParameters { id_size: 6, ..usual },
        FractalHeapParameters { offset_bits: 64, ..usual },
        FractalHeapParameters { max_managed_size: 65_536, ..usual },
    ] {
        assert!(FractalHeap::new(odd, &CTX).is_err(), "{odd:?}");
    }

    let (index, shape) = (ChunkIndex::FixedArray { page_bits: 10 }, vec![10]);
    let storage = Storage::Chunked {
        shape,
        element_size: 1,
        index,
        address: None,
        has_unfiltered_edges: false,
    };
    let (layout, dataspace) = (&Layout::new(storage)?, &Dataspace::simple(&[100])?);
    let grid = ChunkGrid { layout, dataspace, is_filtered: false, btree_k: BTreeK::default() };
    let chunk = |start| StoredChunk { start: vec![start], address: 96, size: 10, filter_mask: 0 };
    for (starts, is_valid) in
        [([0, 90], true), ([0, 5], false), ([0, 100], false), ([10, 10], false)]
    {
        assert_eq!(grid.encode(&starts.map(chunk), segment).is_ok(), is_valid);
    }
    Ok(())
}
