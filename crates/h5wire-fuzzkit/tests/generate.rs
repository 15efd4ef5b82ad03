//! What is generated is valid, and has the variety that the docs promise.

use std::collections::BTreeSet;

use anyhow::Result;
use h5wire::header::ObjectHeaderRef;
use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind, StorageRef};
use h5wire::selection::{Form, SelectionRef};
use h5wire::{Context, Structure, lookup3};
use h5wire_alloc::Selection;
use h5wire_check::{Options, Severity, check};
use h5wire_fuzzkit::arbitrary::{Arbitrary, Unstructured};
use h5wire_fuzzkit::{ValidFile, ValidHeader, ValidMessage, ValidSelection, generate};
use h5wire_reader::{File, Object, ObjectKind};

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
        found.insert(format!("{} message", message?.kind()));
    }
    if object.kind() == ObjectKind::Dataset {
        let layout = object.layout(&mut [])?;
        let storage = match layout.storage() {
            StorageRef::Compact(_) => "compact",
            StorageRef::Contiguous { .. } => "contiguous",
            StorageRef::Chunked(_) => "chunked",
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
    ]
    .map(String::from)
    .into();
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

    for (seed, mut indexes) in [(1, 0..300), (u64::MAX, 1700..2000)] {
        let mut found = BTreeSet::new();
        indexes.try_for_each(|index| features(&generate(seed, index)?, &mut found))?;
        let missing: Vec<_> = expected.iter().filter(|&name| !found.contains(name)).collect();
        assert!(missing.is_empty(), "seed {seed} lacks {missing:?}");
    }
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
