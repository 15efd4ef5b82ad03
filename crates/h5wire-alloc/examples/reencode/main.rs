//! Checks that every message, mapping block and superblock in some HDF5 files encodes back to its
//! own bytes, apart from padding and reserved bytes.
//!
//!     cargo run --release -p h5wire-alloc --example reencode -- FOLDER...

mod compare;
mod tally;

use anyhow::{Result, ensure};

fn main() -> Result<()> {
    let mut tally = tally::Tally::default();
    for folder in std::env::args_os().skip(1) {
        tally.folder(folder.as_ref())?;
    }
    println!("{:24}{:>10}{:>10}", "", "the same", "reserved");
    for (kind, [same, excused]) in &tally.passed {
        println!("{kind:24}{same:10}{excused:10}");
    }
    tally.faults.iter().for_each(|fault| eprintln!("{fault}"));
    ensure!(!tally.passed.is_empty(), "usage: reencode FOLDER...");
    ensure!(tally.faults.is_empty(), "{} structures or files failed", tally.faults.len());
    Ok(())
}

#[test]
fn the_fixtures_encode_back_to_their_bytes() -> Result<()> {
    let mut tally = tally::Tally::default();
    tally.folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures").as_ref())?;
    // The reader alone has neither cache images nor filtered heaps.
    let is_unsupported = |fault: &String| fault.ends_with("is not supported");
    assert!(
        tally.faults.len() == 2 && tally.faults.iter().all(is_unsupported),
        "{:?}",
        tally.faults
    );
    for kind in ["attribute", "datatype, rebuilt", "layout", "link", "mapping block", "superblock"]
    {
        assert!(matches!(tally.passed.get(kind), Some(&[same, 0]) if same > 0), "{kind}");
    }
    Ok(())
}
