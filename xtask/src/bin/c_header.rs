//! Prints the C header of the crate whose folder is given.

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
struct Args {
    /// The folder that holds `cbindgen.toml` and `src/`
    folder: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Args { folder } = Args::parse();
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml"));
    cbindgen::Builder::new()
        .with_config(config.map_err(anyhow::Error::msg)?)
        .with_src(folder.join("src/lib.rs"))
        .generate()?
        .write(std::io::stdout());
    Ok(())
}
