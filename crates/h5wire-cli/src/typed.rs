//! Numbers and sizes as people type them.

use bytesize::ByteSize;
use h5wire_file::internal::parse_integer;

pub fn unsigned(typed: &str) -> Result<u64, String> {
    parse_integer(typed)?
        .try_into()
        .map_err(|_| format!("expected a number from 0 to {}", u64::MAX))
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
        assert_eq!(parse_integer(" -0X1f "), Ok(-31));
        assert_eq!(unsigned("1_000_000"), Ok(1_000_000));
        assert!(unsigned("-1").is_err() && unsigned("1.5").is_err() && unsigned("1 2").is_err());
        assert_eq!(size("4GiB"), Ok(4 << 30));
        assert_eq!(size(" 1.5 mb"), Ok(1_500_000));
        assert_eq!(size("0x100"), Ok(256));
        assert!(size("-1").is_err() && size("4 parsecs").is_err());
    }
}
