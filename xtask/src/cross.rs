//! Cargo commands for the embedded and WebAssembly targets.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::workspace;

#[derive(Clone, Copy)]
pub struct Target {
    triple: &'static str,
    /// What to build from source when the target is not installed.
    standard_crates: &'static str,
}

pub const CORTEX_M4: Target = Target { triple: "thumbv7em-none-eabihf", standard_crates: "core" };
pub const WASM: Target =
    Target { triple: "wasm32-unknown-unknown", standard_crates: "std,panic_abort" };

impl Target {
    /// `cargo SUBCOMMAND` for this target, to which the caller adds arguments.
    pub fn cargo<'a>(self, sh: &'a Shell, subcommand: &str) -> Result<Cmd<'a>> {
        let (Self { triple, standard_crates }, folder) = (self, target_dir());
        let cargo = cmd!(sh, "cargo {subcommand} --target {triple} --target-dir {folder}");

        let libraries = Path::new(&cmd!(sh, "rustc --print sysroot").read()?).join("lib/rustlib");
        if libraries.join(triple).is_dir() {
            return Ok(cargo);
        }
        ensure!(
            libraries.join("src/rust/library").is_dir(),
            "the {triple} target is not installed: run `rustup target add {triple}`, \
             or put a toolchain that has rust-src first on PATH"
        );
        Ok(cargo.arg(format!("-Zbuild-std={standard_crates}")).env("RUSTC_BOOTSTRAP", "1"))
    }

    /// Where `cargo` leaves the artifacts of a profile.
    pub fn artifacts(self, profile: &str) -> PathBuf {
        target_dir().join(self.triple).join(profile)
    }
}

/// Apart from the host's, whose build scripts would run again whenever RUSTC_BOOTSTRAP changes.
fn target_dir() -> PathBuf {
    workspace::root().join("target/cross")
}
