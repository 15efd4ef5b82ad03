//! Links with cortex-m-rt's script, which includes the board's memory.x.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let is_small = ["SMALL", "SMALLEST"]
        .iter()
        .any(|build| env::var_os(format!("CARGO_FEATURE_{build}")).is_some());
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::copy(if is_small { "memory/small.x" } else { "memory/large.x" }, out.join("memory.x"))?;
    fs::copy("memory/symbols.x", out.join("symbols.x"))?;
    // The program takes no interrupts.
    fs::write(out.join("device.x"), "")?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    // Folds functions that compile to the same code.
    println!("cargo::rustc-link-arg=--icf=all");
    println!("cargo::rerun-if-changed=memory");
    Ok(())
}
