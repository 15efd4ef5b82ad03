//! `h5wire digest`

use std::io::Write;

use anyhow::Result;
use bytesize::ByteSize;
use crc::{CRC_32_ISO_HDLC, Crc, Table};
use h5wire_file::Kind;
use h5wire_file::internal::methods::*;
use serde_json::json;

use crate::console::Console;
use crate::status::Status;
use crate::stream::{self, Sink};
use crate::{json, subset, typed};

/// Unwritten elements take no room, so a tiny file can declare centuries of work.
const BYTES_FOR_ANY_FILE: u64 = 256 << 30;
const BYTES_PER_BYTE: u64 = 10_000;

/// The CRC of zlib.
static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);

/// Print the CRC-32 of what `read --raw` gives, as zlib.crc32 computes it
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The most bytes to digest [default: 256GiB, and 10,000 for each byte of the file]
    #[arg(long, value_name = "SIZE", value_parser = typed::size)]
    max_bytes: Option<u64>,
    #[command(flatten)]
    stream: stream::Args,
    #[command(flatten)]
    subset: subset::Args,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let dataset = self.subset.dataset(console)?;
        let (elements, mut digest) = (self.subset.slice(&dataset)?, CRC.digest());
        let usual =
            dataset.file().size().saturating_mul(BYTES_PER_BYTE).saturating_add(BYTES_FOR_ANY_FILE);
        let (bytes, most) = (elements.byte_count()?, self.max_bytes.unwrap_or(usual));
        if bytes > most {
            let (path, [bytes, most]) = (dataset.path(), [bytes, most].map(ByteSize));
            return Err(Status::Refused.because(format!(
                "{path}: the elements take {bytes}, and the limit is {most}; \
                 --select a part of them, or raise --max-bytes"
            )));
        }
        self.stream.run(&elements, Sink::Elsewhere, |bytes| {
            digest.update(bytes);
            Ok(())
        })?;
        if elements
            .datatype()
            .contains(&|it| matches!(it, Kind::VariableString(_) | Kind::Sequence(_)))
        {
            console.note("the CRC covers the heap IDs of variable-length values, not the values");
        }
        let crc32 = digest.finalize();
        match self.json {
            true => json::line(&mut console.out, &json!({ "crc32": crc32, "bytes": bytes }))?,
            false => writeln!(console.out, "{crc32}")?,
        }
        Ok(())
    }
}
