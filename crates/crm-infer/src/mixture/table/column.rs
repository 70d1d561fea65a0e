//! A column's centre, spread and resolution, by measures that wild values do not move.

use nalgebra::DMatrix;
use rayon::prelude::*;

/// No component is narrower than this share of its column's spread.
const FINEST: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub centre: f64,
    /// About the standard deviation, for Gaussian values. Positive even for a constant column.
    pub spread: f64,
    /// The variance that rounding has hidden, in units of the squared spread.
    pub noise: f64,
    pub distinct_values: usize,
}

impl Column {
    pub fn summarize_all(data: &DMatrix<f64>, rows: &[usize]) -> Vec<Self> {
        (data.as_slice().par_chunks(data.nrows()))
            .with_min_len(1 + 10_000 / rows.len())
            .map(|column| Self::summarize(rows.iter().map(|&row| column[row]).collect()))
            .collect()
    }

    fn summarize(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let last = values.len() - 1;
        let centre = values[last / 2].midpoint(values[last - last / 2]);
        let range = values[last] - values[0];
        let bulk = (values[last - last / 10] - values[last / 10]) / 2.5;

        // The resolution is how far a typical row is from the nearest other value.
        let mut gaps = Vec::with_capacity(values.len());
        let (mut below, mut distinct_values) = (f64::INFINITY, 0);
        for equal in values.chunk_by(|a, b| a == b) {
            let next = values.get(gaps.len() + equal.len());
            let above = next.map_or(f64::INFINITY, |next| next - equal[0]);
            gaps.resize(gaps.len() + equal.len(), below.min(above));
            (below, distinct_values) = (above, distinct_values + 1);
        }
        let (resolution, spread) = if distinct_values > 1 {
            let resolution = *gaps.select_nth_unstable_by(last / 4, f64::total_cmp).1;
            (resolution, bulk.max(resolution).max(1e-99 * range))
        } else {
            (
                0.0,
                if centre.is_normal() {
                    centre.abs()
                } else {
                    1.0
                },
            )
        };
        Self {
            centre,
            spread,
            noise: ((resolution / spread).powi(2) / 12.0).max(FINEST * FINEST),
            distinct_values,
        }
    }

    /// The limit keeps the square of a wild new value finite.
    pub fn standardize(&self, value: f64) -> f64 {
        ((value - self.centre) / self.spread).clamp(-1e100, 1e100)
    }
}
