//! Fuzzes a reader with no fuzzing engine: it generates files, and mutates each a few times over.
//!
//!     cargo run --release -p h5wire-fuzzkit --example harness -- [FILES]
//!
//! Put your own reader in `read`. A mutant that makes it panic is kept as `crash-N.h5`.

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use anyhow::{Context, Result, bail};
use h5wire_fuzzkit::{generate, mutate};
use h5wire_reader::{File, LinkTarget};

const MUTATIONS_PER_FILE: usize = 8;
const MAX_SIZE: usize = 64 << 10;

/// The code under test. This one opens what the root group links to.
fn read(bytes: &[u8]) -> h5wire_reader::Result<()> {
    let file = File::open(bytes)?;
    for link in file.root()?.links()? {
        if let LinkTarget::Hard(address) = link?.target() {
            file.object_at(address)?.attributes()?.try_for_each(|found| found.map(drop))?;
        }
    }
    Ok(())
}

/// Gives the numbers of the mutants, by how reading them ended.
fn fuzz(files: u64) -> Result<BTreeMap<&'static str, Vec<u32>>> {
    let (mut outcomes, mut seeds) = (BTreeMap::<_, Vec<_>>::new(), 0..u32::MAX);
    for index in 0..files {
        let mut data = generate(0, index)?;
        let mut size = data.len();
        data.resize(MAX_SIZE, 0);
        for seed in seeds.by_ref().take(MUTATIONS_PER_FILE) {
            size = mutate(&mut data, size, MAX_SIZE, seed);
            let (mutant, _) = data.split_at(size);
            let Ok(outcome) = catch_unwind(|| read(mutant)) else {
                std::fs::write(format!("crash-{seed}.h5"), mutant)?;
                bail!("the reader panics on crash-{seed}.h5");
            };
            let fault = outcome.err().and_then(|error| error.format());
            let name = fault.map_or("read", |fault| fault.reason().code());
            outcomes.entry(name).or_default().push(seed);
        }
    }
    Ok(outcomes)
}

fn main() -> Result<()> {
    let files = std::env::args().nth(1).map_or(Ok(1000), |files| files.trim().parse());
    for (outcome, mutants) in fuzz(files.context("usage: harness [FILES]")?)? {
        println!("{:8} {outcome}", mutants.len());
    }
    Ok(())
}

#[test]
fn mutants_get_past_the_checksums_to_many_checks() -> Result<()> {
    let outcomes = fuzz(40)?;
    assert!(outcomes.len() >= 10 && outcomes.contains_key("read"), "{:?}", outcomes.keys());
    // Only a structure that now overlaps another is left with a bad checksum.
    assert!(outcomes.get("bad-checksum").map_or(0, Vec::len) <= 8);
    Ok(())
}
