//! Owned messages: constructors, versions, and the values that a version cannot hold.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

use h5wire::mapping::MappingBlockRef;
use h5wire::message::ByteOrder::{Big, Little};
use h5wire::message::{
    AllocationTime, Charset, ChunkIndex, DenseStorage, FilterId, MaybeShared, MessageBodyRef,
    MessageFlags, MessageKind, ReferenceType, SharedMessage, StorageInfo, StringPadding,
};
use h5wire_alloc::message::{
    Attribute, Dataspace, Datatype, FillValue, Filter, FilterPipeline, Layout, Link, LinkTarget,
    MessageBody, Storage,
};
use h5wire_alloc::{
    CreationOrder, FormatContext, FormatError, LibverBound, Mapping, MappingBlock, ObjectFormat,
    ObjectHeader, PointSelection, RegularHyperslab, Selection, Superblock,
};

const CTX: FormatContext = FormatContext::default_v3();
const NARROW: FormatContext = FormatContext { sizeof_addr: 2, sizeof_size: 2 };

fn round_trip(message: &MessageBody, ctx: FormatContext) -> Result<MessageBody, FormatError> {
    let (bytes, context) = (message.encode(&ctx)?, ctx.try_into()?);
    let view = MessageBodyRef::parse(message.kind(), MessageFlags::default(), &bytes, context)?;
    Ok(MessageBody::from_view(view).unwrap())
}

/// The versions in which a message encodes, each of which must give it back.
fn versions(at: impl Fn(u8) -> MessageBody) -> Vec<u8> {
    let holds = |&version: &u8| {
        let message = at(version);
        round_trip(&message, CTX).map(|back| assert_eq!(back, message)).is_ok()
    };
    (0..=6).filter(holds).collect()
}

macro_rules! versions {
    ($kind:ident, $value:expr) => {
        versions(|version| {
            let mut value = $value.clone();
            value.version = version;
            MessageBody::$kind(value)
        })
    };
}

fn int16() -> Datatype {
    Datatype::integer(2, true, Little).unwrap()
}

fn chunked(index: ChunkIndex, shape: &[u64]) -> Result<Layout, FormatError> {
    let (shape, element_size, address) = (shape.into(), 4, Some(96));
    Layout::new(Storage::Chunked {
        shape,
        element_size,
        index,
        address,
        has_unfiltered_edges: false,
    })
}

#[test]
fn each_message_encodes_in_just_the_versions_that_hold_it() {
    let mut growing = Dataspace::simple(&[3, 4]).unwrap();
    growing.max_dims = Some(vec![None, Some(9)]);
    assert_eq!(versions!(Dataspace, growing), [1, 2]);
    assert_eq!(versions!(Dataspace, Dataspace::null()), [2]);

    assert_eq!(versions!(FillValue, FillValue::new([1, 2], AllocationTime::LATE)), [1, 2, 3]);
    assert_eq!(versions!(FillValue, FillValue::new([], AllocationTime(4))), [1, 2]);

    let mut filter = Filter::new(FilterId(32_000), &[1, 2, 3]);
    filter.name = b"lzf".into();
    assert_eq!(
        versions!(FilterPipeline, FilterPipeline::new(vec![filter.clone()]).unwrap()),
        [1, 2]
    );
    filter.id = FilterId::DEFLATE;
    assert_eq!(versions!(FilterPipeline, FilterPipeline::new(vec![filter.clone()]).unwrap()), [1]);

    assert_eq!(versions!(Layout, chunked(ChunkIndex::BTree1, &[5]).unwrap()), [1, 2, 3]);
    assert_eq!(versions!(Layout, chunked(ChunkIndex::Implicit, &[1 << 32]).unwrap()), [4, 5]);
    assert_eq!(versions!(Layout, Layout::new(Storage::Virtual(None)).unwrap()), [4, 5]);
    assert_eq!(versions!(Layout, Layout::new(Storage::Compact(vec![7])).unwrap()), [3, 4, 5]);

    let mut attribute = Attribute::text("units", "kelvin").unwrap();
    assert_eq!(versions!(Attribute, attribute), [1, 2, 3]);
    attribute.datatype = MaybeShared::Shared(SharedMessage::Header(800));
    assert_eq!(versions!(Attribute, attribute), [2, 3]);
    assert_eq!(versions!(Attribute, Attribute::text("größe", "").unwrap()), [3]);
}

#[test]
fn a_value_wider_than_its_field_is_an_error() {
    let mut unlimited_by_accident = Dataspace::simple(&[1]).unwrap();
    unlimited_by_accident.max_dims = Some(vec![Some(0xffff)]);
    let contiguous = Storage::Contiguous { address: None, size: Some(1 << 16) };
    let narrow = [
        MessageBody::Dataspace(Dataspace::simple(&[1 << 16]).unwrap()),
        MessageBody::Dataspace(unlimited_by_accident),
        MessageBody::Link(Link::new("a", LinkTarget::Hard(0xffff)).unwrap()),
        MessageBody::Layout(Layout::new(contiguous).unwrap()),
    ];
    for message in narrow {
        assert_eq!(round_trip(&message, CTX).as_ref(), Ok(&message));
        assert!(matches!(message.encode(&NARROW), Err(FormatError::UnsupportedFeature(_))));
    }

    let mut info = StorageInfo::default();
    info.max_creation_index = Some(1 << 16);
    assert!(MessageBody::LinkInfo(info).encode(&CTX).is_ok());
    assert!(MessageBody::AttributeInfo(info).encode(&CTX).is_err());
    assert!(chunked(ChunkIndex::BTree1, &[1 << 32]).is_err());
    assert!(Layout::new(Storage::Compact(vec![0; 1 << 16])).is_err());
    assert!(Link::new("a", LinkTarget::Soft(vec![b'a'; 1 << 16])).is_err());
}

#[test]
fn a_link_equals_its_decoded_copy() {
    let targets = [LinkTarget::Hard(96), LinkTarget::Soft(b"/a".into())];
    for (name, target) in ["a", "größe", &"n".repeat(300)].into_iter().zip(targets.iter().cycle())
    {
        let mut link = Link::new(name, target.clone()).unwrap();
        link.creation_index = Some(3);
        let message = MessageBody::Link(link);
        assert_eq!(round_trip(&message, CTX), Ok(message));
    }
}

#[test]
fn constructors_refuse_what_is_not_valid() {
    assert!(Dataspace::simple(&[1; 33]).is_err());
    assert!(chunked(ChunkIndex::BTree1, &[0]).is_err());
    assert!(FilterPipeline::new(vec![Filter::new(FilterId::SHUFFLE, &[]); 33]).is_err());
    assert!(Attribute::new("a", int16(), Dataspace::scalar(), vec![0; 3]).is_err());
    assert!(MessageBody::Comment(b"a\0b".into()).encode(&CTX).is_err());
    for name in ["", "a\0b"] {
        assert!(Attribute::text(name, "text").is_err(), "{name:?}");
    }
    for name in ["", ".", "a/b", "a\0b"] {
        assert!(Link::new(name, LinkTarget::Hard(96)).is_err(), "{name:?}");
    }

    let int = int16();
    let refused = [
        Datatype::integer(0, true, Big),
        Datatype::float(3, Big),
        Datatype::opaque(1, [b'a'; 248]),
        Datatype::array(&int, &[1 << 31]),
        Datatype::complex(&int),
        Datatype::compound(4, &[("a", 0, &int), ("b", 1, &int)]),
        Datatype::compound(4, &[("a", 0, &int), ("a", 2, &int)]),
        Datatype::compound(4, &[("a", 3, &int)]),
        Datatype::enumeration(&int, &[("a", [0])]),
        Datatype::enumeration(&int, &[("a", [0, 0]), ("b", [0, 0])]),
        (0..33).try_fold(int, |base, _| Datatype::array(&base, &[1])),
    ];
    for (index, result) in refused.iter().enumerate() {
        assert!(result.is_err(), "{index}");
    }
}

#[test]
fn datatypes_convert_between_versions_and_back() {
    let (int, float) = (int16(), Datatype::float(4, Big).unwrap());
    let record =
        |member: &Datatype| Datatype::compound(300, &[("first", 2, member), ("b", 0, &int)]);
    let (matrix, deep) = (Datatype::array(&int, &[2, 3]), Datatype::array(&int, &[1; 5]));
    let cases = [
        (Datatype::enumeration(&int, &[("no", [0, 0]), ("yes", [1, 0])]), 1),
        (Datatype::variable_string(StringPadding::NUL_PADDED, Charset::UTF8, &CTX), 1),
        (Datatype::sequence(&record(&float).unwrap(), &CTX), 1),
        (record(matrix.as_ref().unwrap()), 1),
        (record(&deep.unwrap()), 2),
        (matrix, 2),
        (Datatype::reference(ReferenceType::Revised, &CTX), 4),
        (record(&Datatype::complex(&float).unwrap()), 5),
    ];
    for (datatype, lowest) in cases {
        let datatype = datatype.unwrap();
        for version in 0..=6 {
            let converted = datatype.with_version(version);
            assert_eq!(converted.is_ok(), (lowest..=5).contains(&version), "{datatype:?}");
            let back = converted.and_then(|converted| {
                assert_eq!(converted.as_view().version(), version);
                converted.with_version(datatype.version())
            });
            assert!(back.iter().all(|back| *back == datatype), "{datatype:?} by {version}");
        }
    }
}

#[test]
fn times_as_text_cover_the_years_0_to_9999() {
    let text = |seconds| MessageBody::OldModificationTime(seconds).encode(&CTX);
    assert_eq!(text(951_868_799).unwrap(), b"20000229235959\0\0");
    assert_eq!(text(-62_167_219_200).unwrap(), b"00000101000000\0\0");
    assert_eq!(text(253_402_300_799).unwrap(), b"99991231235959\0\0");
    for seconds in [i64::MIN, -62_167_219_201, 253_402_300_800, i64::MAX] {
        assert!(text(seconds).is_err(), "{seconds}");
    }
    for message in
        (-5_000_000_000..5_000_000_000).step_by(9_999_991).map(MessageBody::OldModificationTime)
    {
        assert_eq!(round_trip(&message, CTX), Ok(message));
    }
}

#[test]
fn adding_an_attribute_keeps_the_attribute_info_in_step() {
    let add = |header: &mut ObjectHeader, name, format| {
        header.add_attribute(Attribute::text(name, "text").unwrap(), format, &CTX)
    };
    let summary = |header: &ObjectHeader| -> Vec<_> {
        header.messages.iter().map(|m| (MessageKind(m.msg_type), m.creation_index)).collect()
    };
    let (attribute, info) = (MessageKind::ATTRIBUTE, MessageKind::ATTRIBUTE_INFO);

    let mut old = ObjectHeader::new();
    add(&mut old, "a", ObjectFormat::Legacy).unwrap();
    assert_eq!(summary(&old), [(attribute, 0)]);

    let mut header = ObjectHeader::new();
    header.set_attribute_creation_order(CreationOrder::Tracked);
    add(&mut header, "a", ObjectFormat::Modern).unwrap();
    add(&mut header, "b", ObjectFormat::Modern).unwrap();
    assert!(add(&mut header, "a", ObjectFormat::Modern).is_err());
    assert_eq!(summary(&header), [(info, 0), (attribute, 0), (attribute, 1)]);
    assert_eq!(header.messages[0].data[..4], [0, 1, 2, 0]);

    let mut dense = StorageInfo::default();
    dense.dense = Some(DenseStorage { heap: 100, name_index: 200, order_index: None });
    header.messages[0].data = MessageBody::AttributeInfo(dense).encode(&CTX).unwrap();
    assert!(add(&mut header, "c", ObjectFormat::Modern).is_err());
    old.add_message(0x10, 0, vec![8; 16]);
    assert!(add(&mut old, "c", ObjectFormat::Legacy).is_err());
}

#[test]
fn a_mapping_block_shares_names_in_version_1() {
    let slab = |count| Selection::from(RegularHyperslab::new(&[0], &[2], &[count], &[1]).unwrap());
    let mapping = |file, source| Mapping::new(file, "/a/long/path", source, slab(4));
    let mappings = ["source.h5", ".", "source.h5"].map(|file| mapping(file, Selection::All));
    let mut block = MappingBlock::new(mappings.into()).unwrap();
    block.low_bound = LibverBound::V112;
    let sizes = [0, 1].map(|version| {
        block.version = version;
        let bytes = block.encode(&NARROW).unwrap();
        let view = MappingBlockRef::parse(&bytes, NARROW.try_into().unwrap()).unwrap();
        assert_eq!(MappingBlock::try_from(view).as_ref(), Ok(&block));
        bytes.len()
    });
    assert!(sizes[1] < sizes[0]);

    let points = PointSelection::new(1, vec![0, 1, 2, 3]).unwrap();
    for source in [slab(5), points.into()] {
        assert!(MappingBlock::new(vec![mapping("source.h5", source)]).is_err());
    }
}

#[test]
fn a_superblock_encodes_in_just_the_versions_that_hold_it() {
    type Change = fn(&mut Superblock);
    let cases: [(Change, &[u8]); 6] = [
        (|s| s.stored_base = 512, &[0, 1, 2, 3]),
        (|s| s.btree_k.group_leaf = 9, &[0, 1]),
        (|s| s.btree_k.chunk = 9, &[1]),
        (|s| s.driver_info_address = Some(100), &[0, 1]),
        (|s| s.extension_address = Some(100), &[2, 3]),
        (|s| s.data_size = 1 << 16, &[]),
    ];
    for (change, expected) in cases {
        let holds = |&version: &u8| {
            let mut superblock = Superblock::new(0, NARROW, 96, 2000).unwrap();
            superblock.version = version;
            change(&mut superblock);
            let parse = |bytes: Vec<u8>| h5wire::Superblock::parse(&bytes, Default::default());
            let back = superblock.encode().map(|bytes| Superblock::from(parse(bytes).unwrap()));
            back.map(|back| assert_eq!(back, superblock)).is_ok()
        };
        assert_eq!((0..=4).filter(holds).collect::<Vec<_>>(), expected);
    }
}
