//! `cargo xtask`: everything that takes more than one cargo command.

mod ci;
mod cross;
mod firmware;
mod fuzz;
mod wasm;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, checks and measures h5wire")]
enum Task {
    /// Run every check, or the named steps
    Ci(ci::Args),
    /// Build the firmware and digest a dataset with it under QEMU
    Firmware(firmware::Args),
    /// Run the fuzz targets
    Fuzz(fuzz::Args),
    /// Build the npm package into target/npm
    Wasm(wasm::Args),
}

fn main() -> anyhow::Result<()> {
    let task = Task::parse();
    let sh = workspace::shell()?;
    match task {
        Task::Ci(args) => ci::run(&args),
        Task::Firmware(args) => firmware::run(&sh, &args),
        Task::Fuzz(args) => fuzz::run(&sh, &args),
        Task::Wasm(args) => wasm::run(&sh, &args),
    }
}
