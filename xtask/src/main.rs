//! `cargo xtask`: everything that takes more than one cargo command.

mod bench;
mod ci;
mod cross;
mod firmware;
mod fuzz;
mod package;
mod wasm;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, checks and measures h5wire")]
enum Task {
    /// Measure h5wire beside its peers and libhdf5
    Bench(bench::Args),
    /// Run every check, or the named steps
    Ci(ci::Args),
    /// Build the firmware and digest a dataset with it under QEMU
    Firmware(firmware::Args),
    /// Run the fuzz targets
    Fuzz(fuzz::Args),
    /// Package the crates, and install the program from them and from git
    Package,
    /// Build the npm package into target/npm
    Wasm(wasm::Args),
}

fn main() -> anyhow::Result<()> {
    let task = Task::parse();
    let sh = workspace::shell()?;
    match task {
        Task::Bench(args) => bench::run(&sh, &args),
        Task::Ci(args) => ci::run(&sh, &args),
        Task::Firmware(args) => firmware::run(&sh, &args),
        Task::Fuzz(args) => fuzz::run(&sh, &args),
        Task::Package => package::run(&sh),
        Task::Wasm(args) => wasm::run(&sh, &args),
    }
}
