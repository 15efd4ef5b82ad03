//! wasm-bindgen's generator. The lock file keeps it at the version that `h5wire-wasm` is built with.

use std::path::PathBuf;

use clap::Parser;
use wasm_bindgen_cli_support::Bindgen;

#[derive(Parser)]
struct Args {
    /// What cargo built
    module: PathBuf,
    /// Where to write `bindings.js`, its types and `bindings_bg.wasm`
    folder: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Args { module, folder } = Args::parse();
    Bindgen::new()
        .input_path(module)
        .out_name("bindings")
        .web(true)?
        .typescript(true)
        .reset_state_function(true)
        .remove_producers_section(true)
        .generate(folder)
}
