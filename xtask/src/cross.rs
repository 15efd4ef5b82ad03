//! Cargo commands for the embedded and WebAssembly targets.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::workspace;

#[derive(Clone, Copy)]
pub struct Target {
    pub triple: &'static str,
    /// What to build from source when the target is not installed.
    standard_crates: &'static str,
}

pub const CORTEX_M4: Target = Target::bare("thumbv7em-none-eabihf");
pub const WASM: Target =
    Target { triple: "wasm32-unknown-unknown", standard_crates: "std,panic_abort" };

impl Target {
    /// A target without an operating system.
    pub const fn bare(triple: &'static str) -> Self {
        Self { triple, standard_crates: "core" }
    }

    /// `cargo SUBCOMMAND` for this target, to which the caller adds arguments.
    pub fn cargo<'a>(self, sh: &'a Shell, subcommand: &str) -> Result<Cmd<'a>> {
        let (triple, folder) = (self.triple, target_dir());
        let cargo = cmd!(sh, "cargo {subcommand} --target {triple} --target-dir {folder}");
        Ok(match self.build_std(sh)? {
            Some(flag) => cargo.arg(flag).env("RUSTC_BOOTSTRAP", "1"),
            None => cargo,
        })
    }

    /// The unstable flag that cargo needs if the target is not installed.
    pub fn build_std(self, sh: &Shell) -> Result<Option<String>> {
        let Self { triple, standard_crates } = self;
        let libraries = Path::new(&cmd!(sh, "rustc --print sysroot").read()?).join("lib/rustlib");
        if libraries.join(triple).is_dir() {
            return Ok(None);
        }
        ensure!(
            libraries.join("src/rust/library").is_dir(),
            "the {triple} target is not installed: run `rustup target add {triple}`, \
             or put a toolchain that has rust-src first on PATH"
        );
        Ok(Some(format!("-Zbuild-std={standard_crates}")))
    }

    /// Where `cargo` leaves the artifacts of a profile.
    pub fn artifacts(self, profile: &str) -> PathBuf {
        target_dir().join(self.triple).join(profile)
    }
}

/// Apart from the host's, whose build scripts would run again whenever RUSTC_BOOTSTRAP changes.
pub fn target_dir() -> PathBuf {
    workspace::root().join("target/cross")
}
