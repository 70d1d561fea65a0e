//! Counts in flags, typed as `1000000` or `1e6`.

use std::ops::RangeInclusive;

/// A clap value parser for the whole numbers in `range`, which it reads without rounding.
///
/// Give the flag `allow_negative_numbers`, so that `-5` is answered with the range too.
pub fn within(range: RangeInclusive<u64>) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| {
        let (low, high) = (range.start(), range.end());
        let count = parse(text).filter(|count| range.contains(count));
        count.ok_or_else(|| format!("must be a whole number from {low} to {high}"))
    }
}

fn parse(text: &str) -> Option<u64> {
    let text = text.trim().replace('_', "");
    let (mantissa, power) = match text.split_once(['e', 'E']) {
        Some((mantissa, power)) => (mantissa, power.parse::<i16>().ok()?),
        // `1.000` is a thousand in much of the world.
        None if text.find('.').is_some_and(|point| text.len() - point == 4) => return None,
        None => (text.as_str(), 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = i32::from(power) - i32::try_from(fraction.len()).ok()?;
    let scale = 10u128.checked_pow(shift.unsigned_abs())?;
    let count = if shift >= 0 {
        digits.checked_mul(scale)?
    } else {
        digits.is_multiple_of(scale).then(|| digits / scale)?
    };
    count.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_exactly() {
        assert_eq!(parse("1e6"), Some(1_000_000));
        assert_eq!(parse("2.50E+3"), Some(2500));
        assert_eq!(parse("9.007199254740993e15"), Some((1 << 53) + 1));
        assert_eq!(parse("18446744073709551615"), Some(u64::MAX));
    }

    #[test]
    fn anything_else_is_answered_with_the_range() {
        for text in ["0", "-5", "1.5", "1e-3", "1e30", "nan", "", "e5", "1.000"] {
            let message = within(1..=100)(text).unwrap_err();
            assert_eq!(message, "must be a whole number from 1 to 100");
        }
    }
}
