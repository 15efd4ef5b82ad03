//! `cargo xtask`: everything that takes more than one cargo command.

mod bench;
mod c;
mod ci;
mod cross;
mod firmware;
mod fuzz;
mod mutator;
mod package;
mod wasm;
mod wheel;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, checks and measures h5wire")]
enum Task {
    /// Measure h5wire beside its peers and libhdf5
    Bench(bench::Args),
    /// Build the C header, the static library and the example into target/c
    C(c::Args),
    /// Run every check, or the named steps
    Ci(ci::Args),
    /// Build the firmware and digest a dataset with it under QEMU
    Firmware(firmware::Args),
    /// Run the fuzz targets
    Fuzz(fuzz::Args),
    /// Hold the validator's cost to load against h5py's peak memory
    LoadCost,
    /// Build the mutator for C fuzzers into target/mutator
    Mutator(mutator::Args),
    /// Put the crates, the npm tarball and the wheel in target/dist, and install and test each
    Package,
    /// Build the npm package into target/npm
    Wasm(wasm::Args),
    /// Build the Python wheel into target/wheels
    Wheel(wheel::Args),
}

fn main() -> anyhow::Result<()> {
    let task = Task::parse();
    let sh = workspace::shell()?;
    match task {
        Task::Bench(args) => bench::run(&sh, &args),
        Task::C(args) => c::run(&sh, &args),
        Task::Ci(args) => ci::run(&sh, &args),
        Task::Firmware(args) => firmware::run(&sh, &args),
        Task::Fuzz(args) => fuzz::run(&sh, &args),
        Task::LoadCost => bench::load_cost(&sh),
        Task::Mutator(args) => mutator::run(&sh, &args),
        Task::Package => package::run(&sh),
        Task::Wasm(args) => wasm::run(&sh, &args),
        Task::Wheel(args) => wheel::run(&sh, &args),
    }
}
