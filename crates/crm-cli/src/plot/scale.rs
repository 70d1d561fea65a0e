//! Maps values to pixels and picks the ticks, for any range that a float can hold.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::Axis;
use crate::output::{number, shortened};

/// The share of the range left free at each end.
const MARGIN: f64 = 0.03;
const NAME_CHARACTERS: usize = 26;
pub const CHARACTER_PIXELS: usize = 7;

/// An axis fitted to its data. Plotters' own overflow near 1e308 and hang on an empty range.
#[derive(Clone, Debug)]
pub struct Scale {
    is_log: bool,
    /// The ends, as [`position`]s.
    low: f64,
    high: f64,
    ticks: Vec<(f64, String)>,
}

/// Where `value` lies along an axis, if anywhere. A quarter of it leaves room to subtract.
pub fn position(is_log: bool, value: f64) -> Option<f64> {
    let position = if is_log { value.log10() } else { value / 4.0 };
    position.is_finite().then_some(position)
}

impl Scale {
    /// A scale that covers the positions from `low` to `high` in about `pixels`.
    pub fn new(axis: &Axis, (low, high): (f64, f64), pixels: usize) -> Self {
        let (low, high) = if low <= high { (low, high) } else { (0.0, 0.0) };
        let size = low.abs().max(high.abs());
        let margin = if high - low > (size * 1e-14).max(1e-305) {
            (high - low) * MARGIN
        } else if axis.is_log || size < 1e-300 {
            0.5
        } else {
            size * 0.1
        };
        let mut scale = Self {
            is_log: axis.is_log,
            low: low - margin,
            high: high + margin,
            ticks: Vec::new(),
        };
        let most = (pixels / 90).max(6) as f64;
        scale.ticks = if !axis.names.is_empty() {
            names_that_fit(&axis.names, pixels)
        } else if axis.is_log {
            log_ticks(scale.low, scale.high, most)
        } else {
            linear_ticks(scale.range(), most)
        };
        scale
    }

    /// Whether `value` has a place on this kind of axis.
    pub fn shows(&self, value: f64) -> bool {
        position(self.is_log, value).is_some()
    }

    /// The width of the longest tick label.
    pub fn label_pixels(&self) -> usize {
        let lengths = self.ticks.iter().map(|(_, text)| text.chars().count());
        lengths.max().unwrap_or(0) * CHARACTER_PIXELS
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let position = position(self.is_log, *value).unwrap_or(self.low);
        let share = ((position - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|&(value, _)| value).collect()
    }

    fn range(&self) -> Range<f64> {
        let value = |at: f64| {
            if self.is_log {
                10f64.powf(at)
            } else {
                at * 4.0
            }
        };
        value(self.low).max(f64::MIN)..value(self.high).min(f64::MAX)
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(at, _)| at == value);
        tick.map(|(_, text)| text.clone()).unwrap_or_default()
    }
}

fn names_that_fit(names: &[(f64, String)], pixels: usize) -> Vec<(f64, String)> {
    let short = |(at, name): &(f64, String)| (*at, shortened(name, NAME_CHARACTERS));
    let lengths = names.iter().map(|name| short(name).1.chars().count());
    let each = (lengths.max().unwrap_or(0) + 6) * CHARACTER_PIXELS;
    let least = names.len().div_ceil((pixels / each).clamp(1, 12));
    let unit = 10usize.pow(least.ilog10());
    let stride = [1, 2, 5]
        .map(|n| n * unit)
        .into_iter()
        .find(|&n| n >= least);
    let stride = stride.unwrap_or(10 * unit);
    names.iter().step_by(stride).map(short).collect()
}

/// At most about `most` multiples of 1, 2 or 5 times a power of ten.
fn linear_ticks(Range { start, end }: Range<f64>, most: f64) -> Vec<(f64, String)> {
    let least_step = end / most - start / most;
    let power = least_step.log10().floor() as i32;
    let unit = 10f64.powf(power.into());
    let factor = [1, 2, 5]
        .into_iter()
        .find(|&n| n as f64 * unit >= least_step);
    let factor: i64 = factor.unwrap_or(10);
    let step = factor as f64 * unit;
    let is_plain = (1e-3..1e8).contains(&start.abs().max(end.abs()));
    let multiples = (start / step).ceil() as i64..=(end / step).floor() as i64;
    // Reading a tick from its decimal digits keeps 0.3 from becoming 0.30000000000000004.
    let values = multiples.filter_map(|n| format!("{}e{power}", n * factor).parse().ok());
    let label = |value: f64| match value {
        _ if is_plain || value == 0.0 => format!("{value}"),
        _ => format!("{value:e}"),
    };
    values.map(|value| (value, label(value))).collect()
}

fn log_ticks(low: f64, high: f64, most: f64) -> Vec<(f64, String)> {
    if high - low < 1.0 {
        let ends = 10f64.powf(low.max(-300.0))..10f64.powf(high.clamp(-299.0, 308.0));
        return linear_ticks(ends, most);
    }
    let stride = ((high - low) / most).ceil() as i32;
    let digits: &[u8] = if high - low < 2.5 { &[1, 2, 5] } else { &[1] };
    let powers = (low.floor() as i32..=high.ceil() as i32).filter(|power| power % stride == 0);
    powers
        .flat_map(|power| digits.iter().map(move |digit| format!("{digit}e{power}")))
        .filter_map(|text| {
            let value: f64 = text.parse().ok()?;
            let is_plain = (1e-3..1e5).contains(&value);
            let label = if is_plain { number(value) } else { text };
            (low..=high)
                .contains(&value.log10())
                .then_some((value, label))
        })
        .collect()
}
