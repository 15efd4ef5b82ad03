//! Checks that repair leaves intact HDF5 files unchanged, and restores their zeroed checksums.
//!
//!     cargo run --release -p h5wire-fuzzkit --example prove_repair -- FOLDER...

use std::path::Path;

use anyhow::{Context, Result, ensure};
use h5wire_check::{Options, check};
use h5wire_fuzzkit::repair;

fn main() -> Result<()> {
    let mut counts = Vec::new();
    for folder in std::env::args_os().skip(1) {
        counts.extend(prove_folder(folder.as_ref())?);
    }
    ensure!(!counts.is_empty(), "usage: prove_repair FOLDER...");
    println!("{} checksums restored in {} files", counts.iter().sum::<usize>(), counts.len());
    Ok(())
}

/// Gives the number of checksums in each HDF5 file.
fn prove_folder(folder: &Path) -> Result<Vec<usize>> {
    let mut counts = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let file = if path.is_file() { std::fs::read(&path)? } else { continue };
        if h5wire::Superblock::find(&file, Default::default()).is_ok() {
            counts.push(prove(&file).with_context(|| path.display().to_string())?);
        }
    }
    Ok(counts)
}

fn prove(file: &[u8]) -> Result<usize> {
    let mut image = file.to_vec();
    ensure!(repair(&mut image) == 0 && image == file, "repair changed an intact file");

    let mut options = Options::default();
    options.byte_map = true;
    for checksum in check(file, &options)?.byte_map.context("no byte map")?.checksums {
        let field = image.get_mut(checksum.offset.try_into()?..).and_then(<[u8]>::first_chunk_mut);
        *field.context("a checksum lies outside the file")? = [0; 4];
    }
    let restored = repair(&mut image);
    ensure!(image == file, "repair did not restore the file");
    Ok(restored)
}

#[test]
fn the_fixtures_are_kept_and_restored() -> Result<()> {
    let counts = prove_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures").as_ref())?;
    assert!(counts.iter().sum::<usize>() > 500, "{counts:?}");
    Ok(())
}
