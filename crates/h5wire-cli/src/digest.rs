//! `h5wire digest`

use std::io::Write;

use anyhow::Result;
use crc::{CRC_32_ISO_HDLC, Crc, Table};
use serde_json::json;

use crate::console::Console;
use crate::stream::{Sink, stream};
use crate::values::Type;
use crate::{json, subset};

/// The CRC of zlib.
static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);

/// Print the CRC-32 of what `read --raw` gives, as zlib.crc32 computes it
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subset: subset::Args,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        self.subset.with(|subset| {
            let (mut digest, mut bytes) = (CRC.digest(), 0);
            stream(subset, Sink::Elsewhere, |elements| {
                digest.update(elements);
                bytes += elements.len() as u64;
                Ok(())
            })?;
            if Type::of(&subset.dataset)?.has_variable_length() {
                console
                    .note("the CRC covers the heap IDs of variable-length values, not the values");
            }
            let crc32 = digest.finalize();
            match self.json {
                true => json::line(&mut console.out, &json!({ "crc32": crc32, "bytes": bytes }))?,
                false => writeln!(console.out, "{crc32}")?,
            }
            Ok(())
        })
    }
}
