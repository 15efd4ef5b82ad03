//! Usage: `filter_seeds OUTPUT FOLDER`. Writes the seeds of the `filters` target from HDF5 files.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let args: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [output, folder] = &args[..] else { return Err(io::Error::other("expected two folders")) };
    fs::create_dir_all(output)?;
    for entry in fs::read_dir(folder)? {
        for seed in h5wire_fuzz_bodies::filters::seeds(&fs::read(entry?.path())?) {
            fs::write(output.join(format!("{:08x}", h5wire::lookup3(&seed))), seed)?;
        }
    }
    Ok(())
}
