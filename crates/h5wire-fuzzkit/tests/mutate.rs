//! The mutator is deterministic, stays within its buffer, and gets past the checksums.

use std::collections::BTreeSet;

use anyhow::Result;
use h5wire_check::{Options, Report, check};
use h5wire_fuzzkit::{generate, mutate, mutate_with, repair};

const CHUNKS: &[u8] = include_bytes!("../../../fixtures/chunks_layout_v4.h5");
const LINKS: &[u8] = include_bytes!("../../../fixtures/links_v2.h5");
const ROOM: usize = 32 << 10;

fn mutant(file: &[u8], max_size: usize, seed: u32) -> Vec<u8> {
    let mut data = file.to_vec();
    data.resize(max_size.max(file.len()), 0xaa);
    let size = mutate(&mut data, file.len(), max_size, seed);
    assert!(size <= max_size);
    data.truncate(size);
    data
}

fn report(file: &[u8]) -> Result<Report> {
    Ok(check(file, &Options::default())?)
}

#[test]
fn a_seed_gives_one_mutant_and_seeds_differ() {
    let mutants = || (0..100).map(|seed| mutant(LINKS, ROOM, seed)).collect::<Vec<_>>();
    let first = mutants();
    assert_eq!(first, mutants());
    assert!(first.iter().all(|mutant| mutant != LINKS));
    assert!(first.iter().collect::<BTreeSet<_>>().len() > 95);
    assert!(first.iter().any(|mutant| mutant.len() > LINKS.len()), "no header was spilled");
}

#[test]
fn mutants_break_many_rules_and_no_checksum() -> Result<()> {
    let (mut codes, mut valid) = (BTreeSet::new(), Vec::new());
    for seed in 0..300 {
        let report = report(&mutant(CHUNKS, ROOM, seed))?;
        valid.extend(report.valid.then_some(seed));
        codes.extend(report.findings.iter().map(|finding| finding.code));
    }
    assert!(codes.len() >= 20 && !codes.contains("bad-checksum"), "{codes:?}");
    assert!((30..200).contains(&valid.len()), "{} stay valid", valid.len());
    Ok(())
}

#[test]
fn input_that_is_no_file_is_replaced_by_a_valid_one() -> Result<()> {
    for (seed, input) in (0..20).zip([&b""[..], b"\n", &[0xff; 700]].into_iter().cycle()) {
        assert!(report(&mutant(input, 4096, seed))?.valid);
    }
    Ok(())
}

#[test]
fn any_sizes_are_tolerated() {
    for size in [0, 1, 47, 48, 100, LINKS.len(), usize::MAX] {
        for max_size in [0, 1, 48, 100, LINKS.len(), usize::MAX] {
            let new_size = mutate(&mut LINKS.to_vec(), size, max_size, 1);
            assert!(new_size <= max_size.min(LINKS.len()));
        }
    }
}

#[test]
fn long_series_of_mutations_stay_repaired() -> Result<()> {
    for index in 0..8 {
        let mut file = generate(5, index)?;
        for seed in (0..60).map(|step| step + 60 * u32::try_from(index).unwrap()) {
            file = mutant(&file, ROOM, seed);
            assert_eq!(repair(&mut file), 0, "file {index}, seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn a_byte_mutator_gets_its_turn_and_is_repaired_after() {
    let mut turns = 0;
    for seed in 0..100 {
        let mut data = LINKS.to_vec();
        let size = mutate_with(&mut data, LINKS.len(), LINKS.len(), seed, |bytes, size, most| {
            assert_eq!((size, most), (bytes.len(), bytes.len()));
            turns += 1;
            bytes[0] ^= 0x55;
            0
        });
        assert_eq!(repair(&mut data[..size]), 0);
    }
    assert!(turns >= 5);
}
