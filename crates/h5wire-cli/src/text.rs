//! Text for a terminal. Whatever comes from a file goes through here.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

/// Bytes with all that a terminal could act on, or would hide, escaped.
pub struct Escaped<'a>(pub &'a [u8]);

/// As [`Escaped`], in double quotes.
pub struct Quoted<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        escape(f, self.0, &['\'', '"'])
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        escape(f, self.0, &['\''])?;
        f.write_str("\"")
    }
}

fn escape(f: &mut Formatter<'_>, bytes: &[u8], kept: &[char]) -> fmt::Result {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().as_bytes().iter().all(is_plain) {
            f.write_str(chunk.valid())?;
        } else {
            for piece in chunk.valid().split_inclusive(kept) {
                let (text, quote) = piece.split_at(piece.trim_end_matches(kept).len());
                write!(f, "{}{quote}", text.escape_debug())?;
            }
        }
        chunk.invalid().escape_ascii().fmt(f)?;
    }
    Ok(())
}

/// A file's name, which whoever uploaded the file may have chosen.
pub fn file_name(path: &Path) -> String {
    Escaped(path.as_os_str().as_encoded_bytes()).to_string()
}

/// A count and its noun: `1 file`, `2 files`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_unprintable_is_escaped() {
        let shown = |text: &str| Escaped(text.as_bytes()).to_string();
        assert_eq!(shown("Bob's \"größe\" 温度 e\u{301}"), "Bob's \"größe\" 温度 e\u{301}");
        assert_eq!(shown("a\x1b[2J\n\u{9b}\u{202e}\\"), r"a\u{1b}[2J\n\u{9b}\u{202e}\\");
        assert_eq!(Quoted(b"\xff\"'").to_string(), r#""\xff\"'""#);
    }
}
