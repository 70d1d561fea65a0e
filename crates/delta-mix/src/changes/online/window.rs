//! The latest values of a stream.

use std::collections::VecDeque;

/// The most values kept.
pub const CAPACITY: usize = 256;
/// If the window spans more rows than this, its gaps are shortened, which bounds the work.
const MAX_SPAN: u64 = 64 * CAPACITY as u64;
/// Fewer counts than this can fall into clean steps by chance.
const FEW: usize = 16;
/// A jump is this many times the mean of the last few moves.
const JUMP: f64 = 5.0;

/// The latest values that were not missing, each with its index.
#[derive(Clone, Debug, Default)]
pub struct Window(pub VecDeque<(u64, f64)>);

impl Window {
    pub fn push(&mut self, index: u64, value: f64) {
        if self.0.len() == CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back((index, value));
    }

    /// Whether there are enough values to tell noise-free steps from counts.
    pub fn can_show_noise(&self) -> bool {
        let mut pairs = self.0.iter().zip(self.0.iter().skip(1));
        self.0.len() >= FEW || pairs.all(|(a, b)| a.1 != b.1)
    }

    /// Whether the value `age` before the latest moved far more than those before it did.
    pub fn has_jump(&self, age: usize) -> bool {
        let mut values = self.0.iter().rev().skip(age).map(|entry| entry.1);
        let (Some(value), Some(mut last)) = (values.next(), values.next()) else {
            return false;
        };
        let limit = (value - last).abs() * (FEW as f64 / JUMP);
        let mut moved = 0.0;
        // Most values are ruled out by the first few moves.
        values.len() >= FEW
            && values.take(FEW).all(|earlier| {
                moved += (std::mem::replace(&mut last, earlier) - earlier).abs();
                moved < limit
            })
    }

    /// The window as a series with NaN in its gaps, and the index of each row. A row in a gap has
    /// the index of the value that follows.
    pub fn series(&self) -> (Vec<f64>, Vec<u64>) {
        let (mut values, mut indices) =
            (Vec::with_capacity(CAPACITY), Vec::with_capacity(CAPACITY));
        let span = self
            .0
            .back()
            .zip(self.0.front())
            .map_or(0, |(last, first)| last.0 - first.0);
        let longest_gap = if span > MAX_SPAN {
            MAX_SPAN / CAPACITY as u64
        } else {
            span
        };
        for &(index, value) in &self.0 {
            let gap = indices
                .last()
                .map_or(0, |last: &u64| (index - last - 1).min(longest_gap));
            values.resize(values.len() + gap as usize, f64::NAN);
            values.push(value);
            indices.resize(values.len(), index);
        }
        (values, indices)
    }
}
