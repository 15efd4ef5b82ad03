//! The inputs, which tools/bench_inputs.py has libhdf5 write when they are first needed.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The lowest format version that libhdf5 may use.
pub const EARLIEST: &str = "earliest";
pub const LATEST: &str = "latest";

pub struct Input {
    kind: &'static str,
    bound: &'static str,
    /// Whether it also comes in a larger size.
    pub scales: bool,
}

impl Input {
    pub fn fixed(kind: &'static str, bound: &'static str) -> Self {
        Self { kind, bound, scales: false }
    }

    pub fn scaling(kind: &'static str, bound: &'static str) -> Self {
        Self { kind, bound, scales: true }
    }

    pub fn path(&self, scale: u32) -> Result<PathBuf> {
        let (Self { kind, bound, .. }, folder) = (self, crate::output_folder().join("inputs"));
        let path = folder.join(format!("{kind}-{bound}-{scale}"));
        if !path.exists() {
            println!("writing {}", path.display());
            std::fs::create_dir_all(folder)?;
            let status = Command::new(crate::python())
                .args(["-m", "tools.bench_inputs", kind, bound, &scale.to_string()])
                .arg(&path)
                .current_dir(crate::root())
                .status()
                .context(crate::NO_PYTHON)?;
            ensure!(status.success(), "could not write {}", path.display());
        }
        Ok(path)
    }
}
