//! The old modification time message.

use alloc::format;

use h5wire::internal::checked;

use crate::writer::Writer;
use crate::{FormatError, FormatResult};

const SECONDS_FROM_YEAR_0_TO_1970: i64 = 62_167_219_200;
const SECONDS_IN_A_DAY: u64 = 86_400;
const DAYS_IN_400_YEARS: u64 = 146_097;
const LAST_YEAR: u64 = 9999;

/// `YYYYMMDDhhmmss` in UTC, and two reserved bytes.
pub(super) fn write_text(out: &mut Writer, seconds: i64) -> FormatResult<()> {
    let out_of_range = || FormatError::unsupported("a time as text needs a year from 0 to 9999");
    let since_year_0 = seconds.checked_add(SECONDS_FROM_YEAR_0_TO_1970);
    let seconds = since_year_0.and_then(|s| u64::try_from(s).ok()).ok_or_else(out_of_range)?;
    let (year, month, day) = date(seconds / SECONDS_IN_A_DAY).ok_or_else(out_of_range)?;
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    out.put(format!("{year:04}{month:02}{day:02}{hour:02}{minute:02}{second:02}").as_bytes());
    out.zeros(2);
    Ok(())
}

/// The date that lies `days` after the first day of the year 0.
fn date(days: u64) -> Option<(u64, u64, u64)> {
    let is_leap = |year: u64| year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    let mut left = days % DAYS_IN_400_YEARS;
    let mut is_within = |length: u64| left.checked_sub(length).map(|rest| left = rest).is_none();
    let first_year = (checked(days) / DAYS_IN_400_YEARS * 400).get()?;
    let year = (first_year..=LAST_YEAR).find(|&y| is_within(if is_leap(y) { 366 } else { 365 }))?;
    let february = if is_leap(year) { 29 } else { 28 };
    let lengths = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (month, _) = (1..).zip(lengths).find(|&(_, length)| is_within(length))?;
    Some((year, month, left.checked_add(1)?))
}
