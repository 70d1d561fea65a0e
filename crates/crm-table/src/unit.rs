//! Numbers with a unit or a currency sign, such as `6.5 ms` and `$6.46`.

use crate::number::{Reading, split_sign};

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];
const SYMBOLS: [char; 3] = ['%', '‰', '°'];

/// Units that are written in letters alone, by which a row of units is told from a bad row.
const COMMON_UNITS: &str = "ns us µs μs ms s sec secs seconds min minutes h hours d days mm cm m \
    km in ft mg g kg t lb ml l b kb mb gb kib mib gib bytes hz khz mhz v mv a ma w kw mw kwh mwh \
    pa hpa kpa bar mbar psi c f k degc degf deg db ppm ppb rpm cfs mph usd eur gbp pct percent";

/// What stands before and after a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit(pub String, pub String);

impl Unit {
    /// The unit of `cell`, if it is a number with one.
    pub fn of(cell: &[u8]) -> Option<Self> {
        let (before, number, after) = split(cell)?;
        (Reading::of(&number) != Reading::Neither).then(|| Self(before.into(), after.into()))
    }

    /// `cell` without this unit, if it has it.
    pub fn strip(&self, cell: &[u8]) -> Option<Vec<u8>> {
        let (before, number, after) = split(cell)?;
        (before == self.0 && after == self.1).then_some(number)
    }
}

/// The currency sign, the number with its own sign, and the unit. One of the two is there.
fn split(cell: &[u8]) -> Option<(&str, Vec<u8>, &str)> {
    let (sign, unsigned) = split_sign(str::from_utf8(cell).ok()?);
    let rest = unsigned.trim_start_matches(CURRENCIES);
    let before = &unsigned[..unsigned.len() - rest.len()];
    let starts_unit = |&(at, c): &(usize, char)| {
        let is_digit = |c: char| c.is_ascii_digit() || c == '-' || c == '+';
        let is_exponent = matches!(c, 'e' | 'E') && rest[at + 1..].starts_with(is_digit);
        (c.is_alphabetic() && !is_exponent) || SYMBOLS.contains(&c) || CURRENCIES.contains(&c)
    };
    let end = rest.char_indices().find(starts_unit);
    let (number, after) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
    // `2020Q1` and `5 Jan 2020` are dates, but `5 m3/s` is a flow.
    let is_code = after.contains(|c: char| c.is_ascii_digit()) && !number.ends_with(' ');
    let is_unit = !is_code && !after.contains([' ', ',', ';', '\t', '|']);
    (is_unit && before.len() + after.len() > 0 && !number.is_empty())
        .then(|| (before, [sign, number.trim()].concat().into(), after))
}

/// Whether `text` alone is plainly a unit, such as `ms`, `m3/s` or `[cases]`.
pub fn is_unit(text: &str) -> bool {
    let is_bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
    let has_sign = text.contains(SYMBOLS) || text.contains(CURRENCIES) || text.contains('/');
    let mut common = COMMON_UNITS.split_whitespace();
    is_bracketed
        || (has_sign && !text.starts_with('#'))
        || common.any(|unit| text.eq_ignore_ascii_case(unit))
}
