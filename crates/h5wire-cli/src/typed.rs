//! Numbers and sizes as people type them.

use std::num::IntErrorKind;

use bytesize::ByteSize;

/// A whole number in decimal or, behind `0x`, in hexadecimal. One too large for `i128` is cut to it.
pub fn signed(typed: &str) -> Result<i128, String> {
    let text = typed.trim().replace('_', "").to_lowercase();
    let is_hex = text.trim_start_matches(['-', '+']).starts_with("0x");
    let parsed =
        if is_hex { i128::from_str_radix(&text.replacen("0x", "", 1), 16) } else { text.parse() };
    parsed.or_else(|error| match error.kind() {
        IntErrorKind::PosOverflow => Ok(i128::MAX),
        IntErrorKind::NegOverflow => Ok(-i128::MAX),
        _ => Err(format!("expected a whole number, and found {:?}", typed.trim())),
    })
}

pub fn unsigned(typed: &str) -> Result<u64, String> {
    signed(typed)?.try_into().map_err(|_| format!("expected a number from 0 to {}", u64::MAX))
}

/// A number of bytes, with or without a unit.
pub fn size(typed: &str) -> Result<u64, String> {
    unsigned(typed).or_else(|_| match typed.trim().parse() {
        Ok(ByteSize(bytes)) => Ok(bytes),
        Err(_) => Err("expected a size such as 4096, 500MB or 4GiB".into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_sizes_tolerate_what_people_type() {
        assert_eq!(signed(" -0X1f "), Ok(-31));
        assert_eq!(unsigned("1_000_000"), Ok(1_000_000));
        assert!(unsigned("-1").is_err() && unsigned("1.5").is_err() && unsigned("1 2").is_err());
        assert_eq!(size("4GiB"), Ok(4 << 30));
        assert_eq!(size(" 1.5 mb"), Ok(1_500_000));
        assert_eq!(size("0x100"), Ok(256));
        assert!(size("-1").is_err() && size("4 parsecs").is_err());
    }
}
