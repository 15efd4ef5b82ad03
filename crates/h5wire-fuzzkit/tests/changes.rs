//! Each kind of change does what it says, and breaks nothing else.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use h5wire::Structure;
use h5wire::selection::SelectionRef;
use h5wire_check::{Options, Severity, check_bytes};
use h5wire_fuzzkit::{Change, DICTIONARY, Mutator, cross_over, generate, shrink};
use h5wire_reader::{Decoder, File, Inflater};

macro_rules! fixture {
    ($name:literal) => {
        &include_bytes!(concat!("../../../fixtures/", $name, ".h5"))[..]
    };
}

const ROOM: usize = 1 << 20;

fn errors(file: &[u8]) -> BTreeSet<&'static str> {
    let mut options = Options::default();
    options.deep = true;
    let findings = check_bytes(file, &options).findings.into_iter();
    findings.filter(|it| it.severity == Severity::Error).map(|it| it.code).collect()
}

fn elements(file: &[u8], path: &[u8]) -> Result<Vec<u8>> {
    let (mut scratch, mut out, mut inflater) = (vec![0; ROOM], vec![0; ROOM], Inflater::new());
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    let size = File::open(file)?.dataset(path)?.read(SelectionRef::ALL, &mut decoder, &mut out)?;
    out.truncate(size);
    Ok(out)
}

/// Mutants whose only change is of this kind, and has `words` in its description.
fn mutants(file: &[u8], kind: &str, words: &str, count: usize) -> Vec<(Change, Vec<u8>)> {
    let mutator = Mutator::new(file);
    let all = (0..20_000).map(|seed| mutator.mutant(seed, ROOM));
    let wanted = all.filter_map(|mutant| match &*mutant.changes {
        [one] if one.kind == kind && one.description.contains(words) => {
            Some((one.clone(), mutant.bytes))
        }
        _ => None,
    });
    let found: Vec<_> = wanted.take(count).collect();
    assert_eq!(found.len(), count, "{kind}: {words}");
    found
}

#[test]
fn every_kind_of_change_occurs_and_is_described() {
    let mutator = Mutator::new(fixture!("chunks_layout_v4"));
    let changes: Vec<_> = (0..400).flat_map(|seed| mutator.mutant(seed, ROOM).changes).collect();
    let kinds: BTreeSet<_> = changes.iter().map(|change| change.kind).collect();
    assert_eq!(kinds.len(), 13, "{kinds:?}");
    let is_one_line = |text: String| text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    assert!(changes.iter().map(Change::to_string).all(is_one_line));
}

#[test]
fn a_field_changes_where_and_as_it_is_said_to() -> Result<()> {
    for (change, mutant) in mutants(fixture!("groups_symbol_table"), "field", "entry count", 10) {
        let field = mutant[change.offset.try_into()?..].first_chunk().context("no field")?;
        assert!(change.description.ends_with(&format!("-> {}", u16::from_le_bytes(*field))));
    }
    Ok(())
}

#[test]
fn changed_elements_pass_deflate_and_fletcher32() -> Result<()> {
    let mut changed = 0;
    for file in [fixture!("filters_v1"), fixture!("filters_v2"), fixture!("chunks_layout_v5")] {
        for (change, mutant) in mutants(file, "data-chunk", "set to limits", 20) {
            assert_eq!(errors(&mutant), errors(file), "{change}");
            let path = change.path.context("no path")?;
            changed += usize::from(elements(&mutant, &path).ok() != elements(file, &path).ok());
        }
    }
    // An edge chunk has elements outside the extent.
    assert!(changed >= 30, "{changed}");
    Ok(())
}

#[test]
fn other_filters_hold_the_same_elements() -> Result<()> {
    let file = fixture!("filters_v2");
    for (change, mutant) in mutants(file, "filters", "the same elements", 20) {
        let path = change.path.as_deref().context("no path")?;
        assert_eq!(
            elements(&mutant, path).context(change.to_string())?,
            elements(file, path)?,
            "{change}"
        );
    }
    Ok(())
}

#[test]
fn a_dataset_of_another_shape_or_type_stays_valid() {
    for (change, mutant) in mutants(fixture!("layouts_latest"), "dataset", "", 60) {
        assert_eq!(errors(&mutant), BTreeSet::new(), "{change}");
    }
}

#[test]
fn a_renaming_keeps_the_index_right_unless_it_says_so() {
    let dense =
        [fixture!("groups_dense"), fixture!("attributes_dense"), fixture!("groups_tiny_objects")];
    let mut broken = BTreeSet::new();
    for file in dense.into_iter().chain([fixture!("groups_symbol_table")]) {
        for (change, mutant) in mutants(file, "rename", "", 16) {
            let mut errors = errors(&mutant);
            if change.description.contains(", leaving") {
                broken.append(&mut errors);
                continue;
            }
            // The new name itself can be one that is taken, or that no path can spell.
            let (_, new) = change.description.split_once(" -> ").unwrap();
            let name = new.trim_matches('"').as_bytes();
            let is_taken = file.windows(name.len()).any(|bytes| bytes == name);
            assert!(errors.is_empty() || is_taken || name.contains(&b'/'), "{change}: {errors:?}");
        }
    }
    assert!(broken.is_superset(&["bad-key-order", "bad-name-hash"].into()), "{broken:?}");
}

#[test]
fn a_grafted_object_reads_as_in_its_own_file() -> Result<()> {
    let donors = [
        fixture!("chunks_layout_v4"),
        fixture!("chunks_btree_v1"),
        fixture!("chunks_large_indexes"),
        fixture!("attributes_dense"),
        fixture!("datatypes_v3"),
        fixture!("filters_v2"),
    ];
    let mut compared = 0;
    for host in [fixture!("links_v2"), fixture!("user_block")].map(Mutator::new) {
        for (file, seed) in donors.into_iter().flat_map(|file| (0..6).map(move |seed| (file, seed)))
        {
            let crossed = host.cross(&Mutator::new(file), seed, ROOM);
            let [change] = &*crossed.changes else { panic!("{:?}", crossed.changes) };
            assert_eq!(
                (change.kind, errors(&crossed.bytes)),
                ("graft", BTreeSet::new()),
                "{change}"
            );
            let words = change.description.trim_start_matches("the other file's ");
            let (from, name) = words.split_once(", linked as ").context("no names")?;
            let group = change.path.as_deref().context("no path")?;
            let to = [group, b"/", name.trim_matches('"').as_bytes()].concat();
            // The addresses of variable-length values differ.
            if let (Ok(original), false) = (elements(file, from.as_bytes()), file == donors[4]) {
                assert_eq!(elements(&crossed.bytes, &to)?, original, "{change}");
                compared += 1;
            }
        }
    }
    assert!(compared >= 30, "{compared}");
    Ok(())
}

#[test]
fn a_crossover_fits_any_buffer() -> Result<()> {
    let (host, donor) = (generate(1, 0)?, generate(1, 1)?);
    for size in [0, 1, 100, 1000, host.len(), ROOM] {
        for (host, donor) in [(&*host, &*donor), (&host, b""), (b"", &donor)] {
            let written = cross_over(host, donor, &mut vec![0; size], 1);
            assert!(written <= size && (written > 0 || size == 0));
        }
    }
    Ok(())
}

#[test]
fn shrinking_keeps_one_dataset_of_many() -> Result<()> {
    let file = fixture!("example");
    let wanted = elements(file, b"/run/temperature")?[..4].to_vec();
    let is_there = |bytes: &[u8]| {
        assert_eq!(errors(bytes).difference(&["data-chunk-size"].into()).count(), 0);
        elements(bytes, b"/run/temperature").is_ok_and(|all| all.starts_with(&wanted))
    };
    let small = shrink(file, is_there);
    assert!(is_there(&small) && small.len() < file.len() / 4, "{}", small.len());
    Ok(())
}

#[test]
fn shrinking_keeps_a_fault_and_its_bad_checksum() -> Result<()> {
    let mut file = fixture!("chunks_large_indexes").to_vec();
    let header = file.windows(4).position(|bytes| bytes == b"EAHD").context("no array")?;
    file[header + 20] ^= 1;
    let faults = errors(&file);
    assert!(faults.contains("bad-checksum"));
    let small = shrink(&file, |bytes| !errors(bytes).is_empty());
    assert_eq!(errors(&small), faults);
    assert!(small.len() < file.len() / 20, "{}", small.len());
    Ok(())
}

#[test]
fn shrinking_what_is_no_file_cuts_its_end() {
    assert_eq!(shrink(b"no HDF5 at all", |bytes| bytes.contains(&b'5')), b"no HDF5");
    assert_eq!(shrink(fixture!("links_v2"), |_| false), fixture!("links_v2"));
}

#[test]
fn the_dictionary_has_the_signature_of_each_structure() {
    for file in [
        fixture!("chunks_large_indexes"),
        fixture!("groups_dense"),
        fixture!("shared_messages_list"),
        fixture!("links_v1"),
    ] {
        let mut options = Options::default();
        options.byte_map = true;
        let regions = check_bytes(file, &options).byte_map.unwrap().regions;
        for region in regions.iter().filter(|it| it.structure != Structure::DataChunk) {
            let start = &file[region.offset.try_into().unwrap()..];
            if let Some(signature) =
                start.get(..4).filter(|it| it.iter().all(u8::is_ascii_uppercase))
            {
                assert!(
                    DICTIONARY.contains(&format!("=\"{}", signature.escape_ascii())),
                    "{region:?}"
                );
            }
        }
    }
}
