//! Text from a file, and how it is shown.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Debug, Display, Formatter};
use core::ops::Deref;

/// A name, a path or a string from a file: bytes that are mostly UTF-8.
///
/// It prints with all that a terminal could act on escaped, and can be passed to any look-up.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(Vec<u8>);

impl Text {
    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The text, if it is UTF-8.
    pub fn to_str(&self) -> Option<&str> {
        core::str::from_utf8(&self.0).ok()
    }

    /// The text, with replacement characters where it is not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl<T: Into<Vec<u8>>> From<T> for Text {
    fn from(bytes: T) -> Self {
        Self(bytes.into())
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Escaped(self).fmt(f)
    }
}

impl Debug for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Quoted(self).fmt(f)
    }
}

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
    if bytes.iter().all(is_plain) {
        return f.write_str(core::str::from_utf8(bytes).unwrap_or_default());
    }
    for chunk in bytes.utf8_chunks() {
        for piece in chunk.valid().split_inclusive(kept) {
            let (text, quote) = piece.split_at(piece.trim_end_matches(kept).len());
            write!(f, "{}{quote}", text.escape_debug())?;
        }
        Display::fmt(&chunk.invalid().escape_ascii(), f)?;
    }
    Ok(())
}

/// A count and its noun: `1 file`, `2 files`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number of bytes, in units: `1 byte`, `1.5 KiB`. With `{:#}` the exact number follows a
/// rounded one.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl Display for Size {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bytes = self.0;
        let power = bytes.checked_ilog2().unwrap_or(0) / 10;
        let Some(&prefix) = b" KMGTPE".get(power as usize).filter(|_| power > 0) else {
            return write!(f, "{bytes} byte{}", if bytes == 1 { "" } else { "s" });
        };
        // In 1,024ths of the unit, which leaves room to multiply.
        let parts = bytes.unbounded_shr(power.saturating_sub(1).saturating_mul(10));
        let tenths = parts.saturating_mul(10).saturating_add(512) / 1024;
        write!(f, "{}.{} {}iB", tenths / 10, tenths % 10, char::from(prefix))?;
        if f.alternate() { write!(f, " ({bytes} bytes)") } else { Ok(()) }
    }
}

/// The end of a message about a name that is not there: the nearest of `names`, if one is near.
pub(crate) fn did_you_mean(wanted: &[u8], names: impl Iterator<Item = Text>) -> String {
    let distance = |name: &Text| {
        cfg_select! {
            feature = "std" => typing_distance(wanted, name),
            _ => name.eq_ignore_ascii_case(wanted).then_some(0),
        }
    };
    let nearest = names.filter_map(|name| Some((distance(&name)?, name))).min();
    nearest.map_or_else(String::new, |(_, name)| format!("; did you mean {name:?}?"))
}

/// The slips between two names, letter case apart, if a third of the letters or fewer slipped.
#[cfg(feature = "std")]
fn typing_distance(wanted: &[u8], name: &[u8]) -> Option<usize> {
    const LONGEST_COMPARED: usize = 256;
    let most = wanted.len().div_ceil(3).min(wanted.len() / 2);
    if wanted.len() > LONGEST_COMPARED || wanted.len().abs_diff(name.len()) > most {
        return None;
    }
    let lower = |text| String::from_utf8_lossy(text).to_lowercase();
    Some(strsim::osa_distance(&lower(wanted), &lower(name))).filter(|&slips| slips <= most)
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn only_what_is_unprintable_is_escaped() {
        let shown = |text: &str| Text::from(text).to_string();
        assert_eq!(shown("Bob's \"größe\" 温度 e\u{301}"), "Bob's \"größe\" 温度 e\u{301}");
        assert_eq!(shown("a\x1b[2J\n\u{9b}\u{202e}\\"), r"a\u{1b}[2J\n\u{9b}\u{202e}\\");
        assert_eq!(Quoted(b"\xff\"'").to_string(), r#""\xff\"'""#);
    }

    #[test]
    fn sizes_have_units() {
        let shown = [0, 1, 1023, 1536, 256_000_000, u64::MAX].map(|size| Size(size).to_string());
        assert_eq!(shown, ["0 bytes", "1 byte", "1023 bytes", "1.5 KiB", "244.1 MiB", "16.0 EiB"]);
        assert_eq!(format!("{:#}", Size(1025)), "1.0 KiB (1025 bytes)");
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        let hint = |typed: &str| {
            did_you_mean(typed.as_bytes(), ["x", "time", "temperature"].map(Text::from).into_iter())
        };
        assert_eq!(hint("Tempreature"), "; did you mean \"temperature\"?");
        assert_eq!(hint("X"), "; did you mean \"x\"?");
        assert_eq!((hint("y"), hint("pressure")), (String::new(), String::new()));
    }
}
