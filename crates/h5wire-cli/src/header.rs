//! `h5wire header`

use anyhow::Result;
use h5wire_file::internal::describe::{Header, HeaderChunk, HeaderMessage};
use serde_json::json;

use crate::console::Console;
use crate::document::Document;
use crate::input;
use crate::text::counted;

/// Show an object header: its chunks, and each message with its fields
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    start: input::Start,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let start = self.start.find(console)?;
        let mut document = Document::new(console, self.json);
        document.subject = start.path.to_string();
        let title = format_args!("{}: object header @{}", start.path, start.address);
        document.record(Some(title), json!({ "address": start.address }), |document| {
            let mut header = Header::open(&start.file, start.address)?;
            document.fields(header.prefix())?;
            document.list("chunks", |document| {
                while let Some(found) = header.next_chunk() {
                    let (offset, size) = (found.offset, counted(found.size, "byte"));
                    let title = format_args!("header chunk at byte {offset}, {size}");
                    let place = json!({ "offset": offset, "size": found.size });
                    document.record(Some(title), place, |it| chunk(it, &mut header, &found))?;
                }
                Ok(())
            })
        })
    }
}

fn chunk(document: &mut Document<'_>, header: &mut Header<'_>, chunk: &HeaderChunk) -> Result<()> {
    let mut gap = 0;
    document.list("messages", |document| {
        gap = header.read(chunk, |found| match found {
            Ok(found) => message(document, found),
            Err(error) => document.fault(error.into()),
        })?;
        Ok(())
    })?;
    if document.is_json() || gap > 0 {
        document.fields(json!({ "gap": gap }))?;
    }
    Ok(())
}

fn message(document: &mut Document<'_>, message: HeaderMessage) -> Result<()> {
    let HeaderMessage { envelope, title, fields, error } = message;
    document.record(Some(format_args!("{title}")), envelope, |document| {
        if let Some(fields) = fields {
            let is_json = document.is_json();
            document.fields(if is_json { json!({ "fields": fields }) } else { fields })?;
        }
        error.map_or(Ok(()), |error| Err(error.into()))
    })
}
