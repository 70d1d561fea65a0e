//! A column's centre, spread and resolution, by measures that wild values do not move.

use nalgebra::DMatrix;
use rayon::prelude::*;

/// No component is narrower than this share of its column's spread.
const FINEST: f64 = 1e-6;

/// A column is one of categories if it has at most this many values, as a flag or a rating has, and
/// this many rows for each. A Gaussian would close in on single values.
const FEW_VALUES: usize = 7;
const ROWS_A_VALUE: usize = 5;

#[derive(Clone, Debug)]
pub struct Column {
    pub centre: f64,
    /// About the standard deviation, for Gaussian values. Positive even for a constant column.
    pub spread: f64,
    /// The variance that rounding has hidden, in units of the squared spread.
    pub noise: f64,
    /// The width of the cell that a value stands for.
    pub resolution: f64,
    pub distinct_values: usize,
    /// If its values are categories: all of them, in order.
    pub categories: Option<Vec<f64>>,
}

impl Column {
    /// Of each column of `data`. Those in `categorical` hold categories, however many.
    pub fn summarize_all(data: &DMatrix<f64>, categorical: &[usize]) -> Vec<Self> {
        (data.as_slice().par_chunks(data.nrows()).enumerate())
            .with_min_len(1 + 10_000 / data.nrows())
            .map(|(j, column)| Self::summarize(column, categorical.contains(&j)))
            .collect()
    }

    fn summarize(cells: &[f64], is_categorical: bool) -> Self {
        let mut values = cells.to_vec();
        values.retain(|value| !value.is_nan());
        // An empty column counts as constant.
        values.resize(values.len().max(1), 0.0);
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
        let are_few = (2..=FEW_VALUES.min(values.len() / ROWS_A_VALUE)).contains(&distinct_values);
        values.dedup();
        Self {
            categories: (is_categorical || are_few).then(|| values.clone()),
            resolution: if is_categorical { 1.0 } else { resolution },
            centre,
            spread,
            noise: ((resolution / spread).powi(2) / 12.0).max(FINEST * FINEST),
            distinct_values,
        }
    }

    /// One for each category, and one for any other value.
    pub fn slots(&self) -> usize {
        self.categories
            .as_ref()
            .map_or(0, |values| values.len() + 1)
    }

    /// Which of those `value` is in.
    pub fn slot(&self, value: f64) -> usize {
        let values = self.categories.as_deref().unwrap_or_default();
        let at = values.partition_point(|&other| other < value);
        if values.get(at) == Some(&value) {
            at
        } else {
            values.len()
        }
    }

    /// What turns the log density of a standardized number, or the log probability of a category,
    /// into a log density in the table's units.
    pub fn ln_unit(&self) -> f64 {
        if self.categories.is_some() {
            self.resolution
        } else {
            self.spread
        }
        .ln()
    }

    /// The limit keeps the square of a wild new value finite.
    pub fn standardize(&self, value: f64) -> f64 {
        ((value - self.centre) / self.spread).clamp(-1e100, 1e100)
    }
}
