//! The latest values of a stream.

use std::collections::VecDeque;

/// The most values kept.
pub const CAPACITY: usize = 256;
/// If the window spans more rows than this, its gaps are shortened, which bounds the work.
const MAX_SPAN: u64 = 64 * CAPACITY as u64;
/// Fewer counts than this can fall into clean steps by chance.
const FEW: usize = 16;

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

    /// Whether the latest value is the first to differ after many equal ones.
    pub fn ends_a_standstill(&self) -> bool {
        let mut values = self.0.iter().rev().map(|entry| entry.1);
        let (latest, still) = (values.next(), values.next());
        self.0.len() > FEW
            && latest != still
            && values.take(FEW - 1).all(|value| Some(value) == still)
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
