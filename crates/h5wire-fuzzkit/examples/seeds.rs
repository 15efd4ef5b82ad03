//! Writes starting corpora for fuzzers, from the generators and from real files.
//!
//!     cargo run -p h5wire-fuzzkit --example seeds -- OUTPUT [FOLDER_OF_H5_FILES]
//!
//! `OUTPUT` gets the folders `selections`, `headers`, `messages`, `files` and, for a target that
//! runs the generators, `choices`. A message starts with three bytes: its type, and the sizes of
//! addresses and of lengths.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use h5wire_fuzzkit::arbitrary::Unstructured;
use h5wire_fuzzkit::{ValidHeader, ValidMessage, ValidSelection, generate};

const COUNT: u64 = 200;
/// Larger files slow a fuzzer down more than they teach it.
const MAX_FILE_SIZE: u64 = 128 << 10;

fn main() -> Result<()> {
    let mut args = std::env::args_os().skip(1).map(PathBuf::from);
    let output = args.next().context("usage: seeds OUTPUT [FOLDER_OF_H5_FILES]")?;
    let write = |folder: &str, bytes: &[u8]| {
        let folder = output.join(folder);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{:08x}", h5wire::lookup3(bytes))), bytes)
    };

    for index in 0..COUNT {
        write("files", &generate(0, index)?)?;
        let choices: Vec<u8> = (0..1024u64)
            .flat_map(|at| {
                h5wire::lookup3([index, at].map(u64::to_le_bytes).as_flattened()).to_le_bytes()
            })
            .collect();
        write("choices", &choices)?;
        let input = || Unstructured::new(&choices);
        write("selections", &input().arbitrary::<ValidSelection>()?.bytes)?;
        write("headers", &input().arbitrary::<ValidHeader>()?.bytes)?;
        let ValidMessage { kind, bytes, widths, .. } = input().arbitrary()?;
        let front = [kind.0.try_into()?, widths.sizeof_addr, widths.sizeof_size];
        write("messages", &[&front, &*bytes].concat())?;
    }
    for folder in args {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension() == Some("h5".as_ref()) && path.metadata()?.len() <= MAX_FILE_SIZE {
                write("files", &fs::read(path)?)?;
            }
        }
    }
    Ok(())
}
