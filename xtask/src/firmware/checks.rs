//! Holds each build of the firmware against h5py's CRCs, and against its budgets.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::{Build, qemu};
use crate::workspace;

const STACK_BUDGET: u64 = 8 << 10;
const SMALL_RAM_BUDGET: u64 = 64 << 10;

const DEFLATE: u64 = 1;
const SHUFFLE: u64 = 2;
const FLETCHER32: u64 = 3;

/// Between them they have every chunk index, layout and filter, and each way to find an object.
const FIXTURES: [&str; 13] = [
    "chunks_btree_v1",
    "chunks_large_indexes",
    "chunks_layout_v4",
    "chunks_layout_v5",
    "filters_large_chunks",
    "filters_v1",
    "filters_v2",
    "groups_dense",
    "header_continuations_v2",
    "layouts_latest",
    "shared_messages_btree",
    "sizes_4_4",
    "user_block",
];

/// Those that have only what h5py writes by default.
const DEFAULT_FIXTURES: [&str; 2] = ["example", "filters_large_chunks"];

impl Build {
    fn flash_budget(self) -> u64 {
        match self {
            Self::Full | Self::NoInflate => 98 << 10,
            Self::Small => 64 << 10,
            // The aim is 32 KiB. This holds what was reached: see docs/embedded.md.
            Self::Smallest => 40 << 10,
        }
    }

    fn filters(self) -> &'static [u64] {
        match self {
            Self::Full | Self::Small => &[DEFLATE, SHUFFLE, FLETCHER32],
            Self::NoInflate => &[SHUFFLE, FLETCHER32],
            Self::Smallest => &[],
        }
    }
}

/// A dataset or a slice of it, with the CRC-32 of what h5py reads there.
pub struct Case {
    pub file: PathBuf,
    pub path: String,
    pub slices: Option<String>,
    pub crc32: u64,
    pub filters: Vec<u64>,
}

/// The cases of `file`, by the JSON beside it.
pub fn cases(sh: &Shell, file: &Path) -> Result<Vec<Case>> {
    let expected: Value = serde_json::from_str(&sh.read_file(file.with_extension("json"))?)?;
    let objects = expected["objects"].as_array().context("no objects")?;
    let case = |object: &Value| {
        let filters = object["filters"].as_array().into_iter().flatten();
        Some(Case {
            file: file.to_owned(),
            path: object["path"].as_str()?.to_owned(),
            slices: object["select"].as_str().map(str::to_owned),
            crc32: object["crc32"].as_u64()?,
            filters: filters.filter_map(Value::as_u64).collect(),
        })
    };
    Ok(objects.iter().filter_map(case).collect())
}

pub fn ci(sh: &Shell) -> Result<()> {
    let folder = workspace::scratch(sh, "ci/firmware")?;
    let [sparse, h5py, netcdf] =
        ["sparse.h5", "h5py.h5", "netcdf.nc"].map(|name| folder.join(name));
    cmd!(sh, "python3 -m tools.sparse_file {sparse}").run()?;
    cmd!(sh, "python3 -m tools.device_files {folder}").run()?;
    let fixture = |name| workspace::root().join(format!("fixtures/{name}.h5"));

    let mut files = vec![h5py];
    files.extend(DEFAULT_FIXTURES.map(fixture));
    check(sh, Build::Smallest, &files)?;
    files.push(netcdf);
    check(sh, Build::Small, &files)?;
    files.push(sparse);
    files.extend(FIXTURES.map(fixture));
    check(sh, Build::NoInflate, &files)?;
    check(sh, Build::Full, &files)?;
    // The sparse file looks like gigabytes to whatever copies the build folder.
    Ok(sh.remove_path(folder)?)
}

fn check(sh: &Shell, build: Build, files: &[PathBuf]) -> Result<()> {
    // These two have all the code between them.
    if matches!(build, Build::Full | Build::Smallest) {
        build.cargo(sh, "clippy")?.args(["--locked", "--", "-D", "warnings"]).run()?;
    }
    let image = build.image(sh)?;
    let (mut count, mut flash, mut stack, mut ram) = (0, 0, 0, 0);
    for file in files {
        let has_filters = |case: &Case| case.filters.iter().all(|id| build.filters().contains(id));
        for case in cases(sh, file)?.into_iter().filter(has_filters) {
            let Case { file, path, slices, crc32, .. } = case;
            let name = format!("{build:?}: {path} {slices:?} of {}", file.display());
            let figures = qemu::digest(&image, &file, path.as_bytes(), slices.as_deref());
            let figures = figures.with_context(|| name.clone())?;
            ensure!(figures.crc32 == crc32, "{name}: the CRC-32 differs from h5py's");
            (count, flash) = (count + 1, figures.flash);
            (stack, ram) = (figures.stack.max(stack), figures.ram.max(ram));
        }
    }
    println!("{build:?}: {count} reads, {flash} bytes of flash, {stack} of stack, {ram} of RAM");
    ensure!(flash <= build.flash_budget(), "the budget is {} bytes of flash", build.flash_budget());
    ensure!(stack <= STACK_BUDGET, "the budget is {STACK_BUDGET} bytes of stack");
    let is_small = matches!(build, Build::Small | Build::Smallest);
    ensure!(!is_small || ram <= SMALL_RAM_BUDGET, "the budget is {SMALL_RAM_BUDGET} bytes of RAM");
    Ok(())
}
