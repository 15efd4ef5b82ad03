//! Times the mutator on a folder of files, in the two ways that engines call it.
//!
//!     cargo run --release -p h5wire-fuzzkit --example speed -- FOLDER

use std::time::Instant;
use std::{env, fs, io};

const MUTANTS_PER_FILE: u32 = 40;
const MAX_SIZE: usize = 128 << 10;

fn main() -> io::Result<()> {
    let folder = fs::read_dir(env::args_os().nth(1).unwrap_or_else(|| "seeds/files".into()))?;
    let files = folder.map(|entry| fs::read(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    // AFL++ mutates one input many times. libFuzzer mutates each mutant again, five deep.
    for (name, depth) in [("of one file", 1), ("in series of five", 5)] {
        let (start, mut data, mut seeds) = (Instant::now(), vec![0; MAX_SIZE], 0..u32::MAX);
        for file in files.iter().filter(|file| file.len() <= MAX_SIZE) {
            let mut size = 0;
            for seed in seeds.by_ref().take(MUTANTS_PER_FILE as usize) {
                if seed.is_multiple_of(depth) {
                    size = file.len();
                    data.split_at_mut(size).0.copy_from_slice(file);
                }
                size = h5wire_fuzzkit::mutate(&mut data, size, MAX_SIZE, seed);
            }
        }
        println!(
            "{name}: {:.1?} a mutant",
            start.elapsed().checked_div(seeds.start).unwrap_or_default()
        );
    }
    Ok(())
}
