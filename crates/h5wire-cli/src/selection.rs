//! `h5wire selection`

use std::io;

use anyhow::{Context as _, Result, bail, ensure};
use h5wire::Context;
use h5wire::message::DataspaceRef;
use h5wire::selection::SelectionRef;
use serde_json::json;

use crate::console::Console;
use crate::describe;
use crate::document::Document;

const SEPARATORS: &str = ",:;-_[](){}\"'";

/// Explain a serialized selection, alone or as H5Sencode wraps it
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The bytes in hexadecimal, or - to read that text from standard input
    #[arg(required = true)]
    hex: Vec<String>,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let text = match self.hex.join(" ") {
            dash if dash == "-" => io::read_to_string(io::stdin()).context("standard input")?,
            text => text,
        };
        let bytes = parse_hex(&text)?;
        let (space, rest) = unwrap_dataspace(&bytes)?;
        let context = Context::default().at((bytes.len() - rest.len()) as u64);
        let selection = SelectionRef::parse(rest, context)?;
        let extent = space.filter(|space| space.element_count() != Some(0)).map(DataspaceRef::dims);
        let encoding = selection.encoding().map(|encoding| {
            json!({ "version": encoding.version, "width": encoding.width, "size": encoding.size })
        });
        Document::new(console, self.json).record(None, json!({}), |document| {
            document.fields(describe::selection(selection, extent))?;
            document.fields(space.map(describe::extent).unwrap_or_default())?;
            Ok(document.fields(json!({
                "unlimited_dimension": selection.unlimited_dimension(),
                "encoding": encoding,
                "trailing_bytes": rest.len() - selection.encoded_size(),
            }))?)
        })
    }
}

/// Splits off the dataspace that `H5Sencode` puts first. No selection starts as that does.
fn unwrap_dataspace(bytes: &[u8]) -> Result<(Option<DataspaceRef<'_>>, &[u8])> {
    if let [1, 0, length_size @ (2 | 4 | 8), rest @ ..] = bytes
        && let Some((size, rest)) = rest.split_first_chunk()
        && let Some((space, selection)) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)
    {
        let offset = (bytes.len() - rest.len()) as u64;
        let context = Context::default().with_sizes(8, *length_size)?.at(offset);
        return Ok((Some(DataspaceRef::parse(space, context)?), selection));
    }
    Ok((None, bytes))
}

/// Takes digits in one run or in groups, and lists such as `[0x2, 0x0]` and `\x02\x00`.
fn parse_hex(text: &str) -> Result<Vec<u8>> {
    let text = text.to_ascii_lowercase().replace("\\x", " 0x");
    let mut digits = String::new();
    for word in text.split(|c: char| c.is_whitespace() || SEPARATORS.contains(c)) {
        match word.strip_prefix("0x") {
            Some(digit) if digit.len() == 1 => digits.extend(["0", digit]),
            bare => digits.push_str(bare.unwrap_or(word)),
        }
    }
    if let Some(stray) = digits.chars().find(|c| !c.is_ascii_hexdigit()) {
        bail!("expected hexadecimal digits, and found {stray:?}");
    }
    let count = digits.len();
    ensure!(count > 0, "expected hexadecimal digits, and found none");
    hex::decode(digits)
        .ok()
        .with_context(|| format!("{count} hexadecimal digits make no whole bytes"))
}
