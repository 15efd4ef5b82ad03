//! What is generated is valid, and has the variety that the docs promise.

use std::collections::BTreeSet;

use anyhow::Result;
use h5wire::header::ObjectHeaderRef;
use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind, SharedMessage, StorageRef};
use h5wire::selection::{Form, SelectionRef};
use h5wire::{Context, Structure, lookup3};
use h5wire_alloc::{LibverBound, Selection};
use h5wire_check::{Options, Severity, check};
use h5wire_fuzzkit::arbitrary::{Arbitrary, Unstructured};
use h5wire_fuzzkit::{
    Feature, GenerateOptions, ValidFile, ValidHeader, ValidMessage, ValidSelection, generate,
    generate_with,
};
use h5wire_reader::{File, Object, ObjectKind};

/// How the blocks start that only a larger structure has.
const SIGNS: [(&[u8], &str); 10] = [
    (b"BTIN\0\x0b", "data chunks in several levels of version 2"),
    (b"BTIN\0\x05", "links in several levels"),
    (b"BTIN\0\x08", "attributes in several levels"),
    (b"BTIN\0\x0a", "data chunks in several levels of version 2"),
    (b"TREE\x01\x01", "data chunks in several levels of version 1"),
    (b"EASB", "secondary block"),
    (b"FHIB", "indirect block"),
    (b"BTHD\0\x01", "huge object"),
    (b"BTHD\0\x07", "tree of shared messages"),
    (b"SMLI", "list of shared messages"),
];

/// Values from choices of every length, the empty ones included.
fn samples<T: for<'a> Arbitrary<'a>>(count: u32) -> impl Iterator<Item = Result<T>> {
    (0..count).map(|index| {
        let word = |at: u32| lookup3([index, at].map(u32::to_le_bytes).as_flattened());
        let choices: Vec<u8> = (0..index).flat_map(|at| word(at).to_le_bytes()).collect();
        Ok(Unstructured::new(&choices).arbitrary()?)
    })
}

/// Validates a file, and names what it has.
fn features(bytes: &[u8], found: &mut BTreeSet<String>) -> Result<()> {
    let mut options = Options::default();
    (options.deep, options.byte_map) = (true, true);
    let report = check(bytes, &options)?;
    let is_harmless = |code| code == "unknown-message";
    for finding in &report.findings {
        assert!(finding.severity == Severity::Warning && is_harmless(finding.code), "{finding:?}");
    }
    let file = File::open(bytes)?;
    found.insert(format!("superblock {}", file.superblock()?.version()));
    found.insert(format!("addresses of {}", file.context().address_size()));
    for region in report.byte_map.unwrap_or_default().regions {
        found.insert(region.structure.to_string());
        let content = bytes.get(usize::try_from(region.offset)?..).unwrap_or_default();
        found.extend(
            SIGNS
                .iter()
                .filter(|(sign, _)| content.starts_with(sign))
                .map(|(_, name)| name.to_string()),
        );
        if let (Structure::ObjectHeader, Some(address)) = (region.structure, region.object_address)
        {
            object_features(file.object_at(address)?, found)?;
        }
    }
    Ok(())
}

fn object_features(object: Object<'_>, found: &mut BTreeSet<String>) -> Result<()> {
    found.insert(format!("header {}", object.header_prefix()?.version()));
    for message in object.messages() {
        let message = message?;
        let (kind, context) = (message.kind(), object.file().context());
        found.insert(format!("{kind} message"));
        let body = message.body().bytes();
        found.extend(match MessageBodyRef::parse(kind, message.flags(), body, context)? {
            MessageBodyRef::LinkInfo(info) | MessageBodyRef::AttributeInfo(info) => {
                info.dense.map(|_| format!("dense {kind}"))
            }
            MessageBodyRef::Shared(SharedMessage::Heap(id)) if id[0] >> 4 == 2 => {
                Some("tiny object".into())
            }
            MessageBodyRef::Shared(SharedMessage::Heap(_)) => Some(format!("shared {kind}")),
            _ => None,
        });
    }
    if object.kind() == ObjectKind::Dataset {
        let layout = object.layout(&mut [])?;
        let storage = match layout.storage() {
            StorageRef::Compact(_) => "compact",
            StorageRef::Contiguous { .. } => "contiguous",
            StorageRef::Chunked(chunked) => {
                let index = format!("{:?}", chunked.index());
                let name = index.split([' ', '(']).next().unwrap_or_default();
                found.extend(chunked.address().map(|_| format!("data in {name}")));
                "chunked"
            }
            _ => "virtual",
        };
        found.insert(format!("{storage} layout {}", layout.version()));
        found.insert(format!("class {}", object.datatype()?.class().0));
    }
    Ok(())
}

#[test]
fn any_300_files_are_valid_and_show_every_form() -> Result<()> {
    let mut expected: Vec<String> = [
        "user block",
        "header continuation chunk",
        "symbol table node",
        "link message",
        "attribute message",
        "filter pipeline message",
        "old fill value message",
        "old modification time message",
        "virtual layout 4",
        "dense link info",
        "dense attribute info",
        "tiny object",
        "shared datatype",
        "shared attribute",
    ]
    .map(String::from)
    .into();
    expected.extend(SIGNS.map(|(_, name)| name.into()));
    let indexes = ["BTree1", "Single", "Implicit", "FixedArray", "ExtensibleArray", "BTree2"];
    expected.extend(indexes.map(|index| format!("data in {index}")));
    let mut expect = |name: &str, numbers: &[u8]| {
        expected.extend(numbers.iter().map(|number| format!("{name} {number}")));
    };
    expect("superblock", &[0, 1, 2, 3]);
    expect("addresses of", &[2, 4, 8]);
    expect("header", &[1, 2]);
    expect("class", &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
    for layout in ["compact layout", "contiguous layout", "chunked layout"] {
        expect(layout, &[1, 2, 3, 4, 5]);
    }

    // What a hundred files show, any 300 all but surely do.
    for (seed, mut indexes) in [(1, 0..100), (u64::MAX, 1900..2000)] {
        let mut found = BTreeSet::new();
        indexes.try_for_each(|index| features(&generate(seed, index)?, &mut found))?;
        let missing: Vec<_> = expected.iter().filter(|&name| !found.contains(name)).collect();
        assert!(missing.is_empty(), "seed {seed} lacks {missing:?}");
    }
    Ok(())
}

fn features_with(options: &GenerateOptions, count: u64) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    (0..count)
        .try_for_each(|index| features(&generate_with(2, index, options)?.bytes, &mut found))?;
    Ok(found)
}

#[test]
fn a_feature_appears_only_if_it_is_chosen() -> Result<()> {
    let mut options = GenerateOptions::default();
    options.features.clear();
    let plain = features_with(&options, 40)?;
    for (feature, sign) in [
        (Feature::NarrowFields, "addresses of 4"),
        (Feature::Continuations, "continuation message"),
        (Feature::SharedMessageHeap, "shared dataspace"),
        (Feature::SymbolTables, "symbol table message"),
        (Feature::DenseLinks, "dense link info"),
        (Feature::Attributes, "attribute message"),
        (Feature::DenseAttributes, "dense attribute info"),
        (Feature::VariableLength, "class 9"),
        (Feature::ChunkBTree2, "data in BTree2"),
        (Feature::Virtual, "virtual layout 4"),
    ] {
        options.features = [feature].into();
        assert!(!plain.contains(sign) && features_with(&options, 12)?.contains(sign), "{sign}");
    }
    Ok(())
}

#[test]
fn an_old_library_meets_nothing_newer() -> Result<()> {
    let mut options = GenerateOptions::default();
    options.oldest = LibverBound::V18;
    let found = features_with(&options, 40)?;
    let is_newer = |name: &&String| {
        ["superblock 3", "layout 4", "layout 5", "class 11"].iter().any(|end| name.ends_with(end))
    };
    assert_eq!((found.iter().find(is_newer), found.contains("dense link info")), (None, true));
    Ok(())
}

#[test]
fn a_file_has_about_the_size_that_is_asked_for() -> Result<()> {
    let mut options = GenerateOptions::default();
    for (index, size) in [(0, 30_000), (1, 200_000)] {
        options.size = Some(size);
        let bytes = generate_with(3, index, &options)?.bytes;
        assert!((size..size * 3 / 2).contains(&(bytes.len() as u64)), "{}", bytes.len());
        features(&bytes, &mut BTreeSet::new())?;
    }
    options.size = Some(GenerateOptions::MAX_SIZE + 1);
    assert!(generate_with(3, 0, &options).is_err());
    Ok(())
}

#[test]
fn a_file_depends_on_its_seed_and_index_alone() -> Result<()> {
    assert_eq!(generate(3, 4)?, generate(3, 4)?);
    assert_ne!(generate(3, 4)?, generate(4, 3)?);
    assert_ne!(generate(3, 4)?, generate(3, 5)?);
    Ok(())
}

#[test]
fn any_choices_give_a_valid_file() -> Result<()> {
    let repeated = (0..=u8::MAX).map(|byte| Ok(Unstructured::new(&[byte; 4096]).arbitrary()?));
    samples::<ValidFile>(100)
        .chain(repeated)
        .try_for_each(|file| features(&file?.bytes, &mut BTreeSet::new()))
}

#[test]
fn selections_decode_to_what_they_say_in_every_wire_form() -> Result<()> {
    let mut forms = BTreeSet::new();
    for sample in samples(600) {
        let ValidSelection { bytes, selection, .. } = sample?;
        let (decoded, size) = Selection::decode(&bytes)?;
        assert_eq!((decoded.canonical()?.as_ref(), size), (&selection, bytes.len()));
        let view = SelectionRef::parse(&bytes, Context::default())?;
        let kind = match view.form() {
            Form::Points(_) => "points",
            Form::Blocks(_) => "blocks",
            Form::Regular(_) => "regular",
            _ => continue,
        };
        forms.extend(view.encoding().map(|encoding| (kind, encoding.version, encoding.width)));
    }
    // Points: 1 and 2 in three widths. Blocks: 1, 2, and 3 in three. Regular: 2, and 3 in three.
    assert_eq!(forms.len(), 4 + 5 + 4, "{forms:?}");
    Ok(())
}

#[test]
fn headers_and_their_messages_parse() -> Result<()> {
    for sample in samples(300) {
        let ValidHeader { bytes, widths, .. } = sample?;
        let chunk = ObjectHeaderRef::parse(&bytes, widths.try_into()?)?.first_chunk();
        assert_eq!(chunk.bytes(), bytes);
        chunk.messages().try_for_each(|message| message.parse().map(drop))?;
    }
    Ok(())
}

#[test]
fn messages_of_many_kinds_parse() -> Result<()> {
    let mut kinds = BTreeSet::new();
    for sample in samples(600) {
        let ValidMessage { kind, bytes, widths, .. } = sample?;
        MessageBodyRef::parse(kind, MessageFlags::default(), &bytes, widths.try_into()?)?;
        kinds.extend(MessageKind::name(kind));
    }
    assert!(kinds.len() >= 13, "{kinds:?}");
    Ok(())
}
