//! Some columns of a table, as the kernels take them.

use std::ops::Range;

use nalgebra::DMatrix;

use super::Column;
use crate::mixture::kernel::Rows;

/// Indices of columns.
#[derive(Clone, Debug)]
pub struct Layout {
    pub numbers: Vec<usize>,
    pub categories: Vec<usize>,
}

impl Layout {
    pub fn new(columns: &[Column], chosen: &[usize]) -> Self {
        let (numbers, categories) = chosen
            .iter()
            .partition(|&&j| columns[j].categories.is_none());
        Self {
            numbers,
            categories,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.numbers.iter().chain(&self.categories).copied()
    }

    /// The slots of each column of categories.
    pub fn spans(&self, columns: &[Column]) -> Vec<Range<usize>> {
        let span = |end: &mut usize, &j: &usize| {
            let start = std::mem::replace(end, *end + columns[j].slots());
            Some(start..*end)
        };
        self.categories.iter().scan(1, span).collect()
    }

    /// The `len` rows of `data` at `index(0)`, `index(1)` and so on, with standardized numbers.
    pub fn rows(
        &self,
        columns: &[Column],
        data: &DMatrix<f64>,
        len: usize,
        index: impl Fn(usize) -> usize,
    ) -> Rows {
        let spans = self.spans(columns);
        let number = |row, at: usize| {
            let j = self.numbers[at];
            columns[j].standardize(data[(index(row), j)])
        };
        let slot = |row, at: usize| {
            let j = self.categories[at];
            let value = data[(index(row), j)];
            if value.is_nan() {
                0
            } else {
                (spans[at].start + columns[j].slot(value)) as u32
            }
        };
        Rows::from_fn(len, self.numbers.len(), number).with_categories(spans.len(), slot)
    }
}
