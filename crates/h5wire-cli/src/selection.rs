//! `h5wire selection`

use std::io;

use anyhow::{Context as _, Result, bail, ensure};
use h5wire_file::internal::describe::encoded_selection;
use serde_json::json;

use crate::console::Console;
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
        let fields = encoded_selection(&parse_hex(&text)?).map_err(h5wire_file::Error::from)?;
        Document::new(console, self.json).record(None, json!({}), |it| Ok(it.fields(fields)?))
    }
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
