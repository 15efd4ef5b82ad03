//! The two modification time messages.

use crate::internal::Parameter;
use crate::wire::{self, ensure};
use crate::{Context, Result, Structure};

pub(super) fn modification_time(body: &[u8], context: Context) -> Result<u32> {
    wire::parse(body, context, Structure::ModificationTime, |input| {
        let (input, _) = wire::version(input, 1, 1)?;
        let (input, _reserved) = wire::array::<3>(input)?;
        wire::le_u32(input)
    })
}

/// `YYYYMMDDhhmmss`, in UTC.
pub(super) fn old_modification_time(body: &[u8], context: Context) -> Result<i64> {
    wire::parse(body, context, Structure::ModificationTime, |input| {
        let (rest, digits) = wire::array::<14>(input)?;
        let stray = digits.into_iter().find(|digit| !digit.is_ascii_digit());
        ensure(stray.is_none(), input, Parameter::TimeDigit, stray.unwrap_or(0))?;
        Ok((rest, seconds_since_1970(digits)))
    })
}

/// Fields out of range carry over, as they do in C's `mktime`.
#[expect(clippy::arithmetic_side_effects, reason = "every field is below 10,000")]
fn seconds_since_1970(digits: [u8; 14]) -> i64 {
    const DAYS_FROM_YEAR_0_TO_1970: i64 = 719_468;
    let mut digits = digits.into_iter().map(|digit| i64::from(digit & 0x0f));
    let [year, month, day, hour, minute, second] =
        [4, 2, 2, 2, 2, 2].map(|len| digits.by_ref().take(len).fold(0, |n, digit| n * 10 + digit));
    // Counting years from March puts the leap day last.
    let months = year * 12 + month - 3;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let days = year * 365 + leap_days + (153 * month + 2) / 5 + day - 1 - DAYS_FROM_YEAR_0_TO_1970;
    ((days * 24 + hour) * 60 + minute) * 60 + second
}
