//! `cargo xtask firmware`: builds the firmware, and runs it under QEMU.

mod checks;
#[path = "../../crates/h5wire-firmware/src/protocol.rs"]
mod protocol;
mod qemu;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
pub use checks::{Case, cases, ci};
use qemu::Figures;
use xshell::{Cmd, Shell};

use crate::cross::CORTEX_M4;

#[derive(clap::Args)]
pub struct Args {
    /// The HDF5 file that is the block device
    file: PathBuf,
    /// The dataset's path, or @ADDRESS
    dataset: OsString,
    /// Read only these slices, in NumPy's notation, as in 0:10:2,5
    #[arg(long, value_name = "SLICES", allow_hyphen_values = true)]
    select: Option<String>,
    /// Link for 64 KiB of flash and 64 KiB of RAM, with the formats that h5py and netCDF-4 write by
    /// default
    #[arg(long, group = "build")]
    small: bool,
    /// Link the smallest useful build: symbol tables and no filters
    #[arg(long, group = "build")]
    smallest: bool,
    /// Build without inflate, against a panic handler that cannot be linked
    #[arg(long, group = "build")]
    no_inflate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Build {
    Full,
    NoInflate,
    Small,
    Smallest,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let build = match args {
        Args { small: true, .. } => Build::Small,
        Args { smallest: true, .. } => Build::Smallest,
        Args { no_inflate: true, .. } => Build::NoInflate,
        _ => Build::Full,
    };
    let (image, dataset) = (build.image(sh)?, args.dataset.as_encoded_bytes());
    let Figures { crc32, flash, stack, ram } =
        qemu::digest(&image, &args.file, dataset, args.select.as_deref())?;
    let sizes = format!(r#""flash_bytes": {flash}, "stack_bytes": {stack}, "ram_bytes": {ram}"#);
    println!(r#"{{"crc32": {crc32}, {sizes}}}"#);
    Ok(())
}

impl Build {
    fn cargo<'a>(self, sh: &'a Shell, subcommand: &str) -> Result<Cmd<'a>> {
        let features = match self {
            Self::Full => "inflate",
            Self::NoInflate => "",
            Self::Small => "small",
            Self::Smallest => "smallest",
        };
        let cargo = CORTEX_M4.cargo(sh, subcommand)?;
        let cargo =
            cargo.args(["--release", "--manifest-path", "crates/h5wire-firmware/Cargo.toml"]);
        Ok(cargo.args(["--no-default-features", "--features", features]))
    }

    fn image(self, sh: &Shell) -> Result<PathBuf> {
        self.cargo(sh, "build")?.run()?;
        Ok(CORTEX_M4.artifacts("release").join("h5wire-firmware"))
    }
}
