//! `cargo xtask firmware`: builds the firmware, and runs it under QEMU.

#[path = "../../crates/h5wire-firmware/src/protocol.rs"]
mod protocol;
mod qemu;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use qemu::Figures;
use serde_json::Value;
use xshell::{Cmd, Shell, cmd};

use crate::cross::CORTEX_M4;
use crate::workspace;

/// The aim is 64 KiB. This holds what was reached: see docs/embedded.md.
const FLASH_BUDGET: u64 = 98 << 10;
const STACK_BUDGET: u64 = 8 << 10;

/// Between them they have every chunk index, layout and filter, and each way to find an object.
const FIXTURES: [&str; 12] = [
    "chunks_btree_v1",
    "chunks_large_indexes",
    "chunks_layout_v4",
    "chunks_layout_v5",
    "filters_v1",
    "filters_v2",
    "groups_dense",
    "header_continuations_v2",
    "layouts_latest",
    "shared_messages_btree",
    "sizes_4_4",
    "user_block",
];

#[derive(clap::Args)]
pub struct Args {
    /// The HDF5 file that is the block device
    file: PathBuf,
    /// The dataset's path, or @ADDRESS
    dataset: OsString,
    /// Build without inflate, against a panic handler that cannot be linked
    #[arg(long)]
    no_inflate: bool,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let image = build(sh, !args.no_inflate)?;
    let Figures { crc32, flash, stack } =
        qemu::digest(&image, &args.file, args.dataset.as_encoded_bytes())?;
    println!(r#"{{"crc32": {crc32}, "flash_bytes": {flash}, "stack_bytes": {stack}}}"#);
    Ok(())
}

fn cargo<'a>(sh: &'a Shell, subcommand: &str, inflates: bool) -> Result<Cmd<'a>> {
    let cargo = CORTEX_M4.cargo(sh, subcommand)?;
    let cargo = cargo.args(["--release", "--manifest-path", "crates/h5wire-firmware/Cargo.toml"]);
    Ok(cargo.args((!inflates).then_some("--no-default-features")))
}

fn build(sh: &Shell, inflates: bool) -> Result<PathBuf> {
    cargo(sh, "build", inflates)?.run()?;
    Ok(CORTEX_M4.artifacts("release").join("h5wire-firmware"))
}

/// A dataset, with the CRC-32 of what h5py reads from it.
struct Case {
    file: PathBuf,
    path: String,
    crc32: u64,
    filters: Vec<u64>,
}

/// The datasets of `file`, by the JSON beside it.
fn cases(sh: &Shell, file: &Path) -> Result<Vec<Case>> {
    let expected: Value = serde_json::from_str(&sh.read_file(file.with_extension("json"))?)?;
    let objects = expected["objects"].as_array().context("no objects")?;
    let case = |object: &Value| {
        let filters = object["filters"].as_array().into_iter().flatten();
        Some(Case {
            file: file.to_owned(),
            path: object["path"].as_str()?.to_owned(),
            crc32: object["crc32"].as_u64()?,
            filters: filters.filter_map(Value::as_u64).collect(),
        })
    };
    Ok(objects.iter().filter_map(case).collect())
}

pub fn ci(sh: &Shell) -> Result<()> {
    let sparse = workspace::scratch(sh, "ci/firmware")?.join("sparse.h5");
    cmd!(sh, "python3 -m tools.sparse_file {sparse}").run()?;
    let mut all = cases(sh, &sparse)?;
    for name in FIXTURES {
        all.extend(cases(sh, &workspace::root().join(format!("fixtures/{name}.h5")))?);
    }

    let (deflate, shuffle, fletcher32) = (1, 2, 3);
    for filters in [&[shuffle, fletcher32][..], &[deflate, shuffle, fletcher32]] {
        let inflates = filters.contains(&deflate);
        cargo(sh, "clippy", inflates)?.args(["--locked", "--", "-D", "warnings"]).run()?;
        let image = build(sh, inflates)?;
        let (mut count, mut flash, mut stack) = (0, 0, 0);
        for case in all.iter().filter(|case| case.filters.iter().all(|id| filters.contains(id))) {
            let name = format!("{} of {}", case.path, case.file.display());
            let figures = qemu::digest(&image, &case.file, case.path.as_bytes());
            let figures = figures.with_context(|| name.clone())?;
            ensure!(figures.crc32 == case.crc32, "{name}: the CRC-32 differs from h5py's");
            (count, flash, stack) = (count + 1, figures.flash, figures.stack.max(stack));
        }
        println!("inflate {inflates}: {count} datasets, {flash} bytes of flash, {stack} of stack");
        ensure!(flash <= FLASH_BUDGET, "the budget is {FLASH_BUDGET} bytes of flash");
        ensure!(stack <= STACK_BUDGET, "the budget is {STACK_BUDGET} bytes of stack");
    }
    // It looks like gigabytes to whatever copies the build folder.
    Ok(sh.remove_path(sparse)?)
}
