//! Tables in which every row has been repeated.
//!
//! Twenty copies of a row would be strong evidence for a cluster at just that point.

use nalgebra::DMatrix;

use super::Column;

/// With fewer distinct rows than this, each may well be a cluster.
const LEAST_DISTINCT: usize = 10;

/// If nine in ten distinct rows occur m > 1 times or more, and the columns have too many values for
/// that to be chance, one in every m of each row's occurrences.
pub fn originals(data: &DMatrix<f64>, rows: &[usize], columns: &[Column]) -> Option<Vec<usize>> {
    if columns
        .iter()
        .any(|c| 3 * c.distinct_values > 2 * rows.len())
    {
        return None;
    }
    let values = |row: usize| (0..data.ncols()).map(move |j| (data[(row, j)] + 0.0).to_bits());
    let mut sorted = rows.to_vec();
    sorted.sort_by(|&a, &b| values(a).cmp(values(b)));
    let groups: Vec<&[usize]> = sorted.chunk_by(|&a, &b| values(a).eq(values(b))).collect();
    let mut sizes: Vec<usize> = groups.iter().map(|group| group.len()).collect();
    let repeats = *sizes.select_nth_unstable(groups.len() / 10).1;
    let cells: f64 = columns.iter().map(|c| c.distinct_values as f64).product();
    if repeats == 1 || groups.len() < LEAST_DISTINCT || cells < (groups.len() as f64).powf(1.5) {
        return None;
    }
    let kept = (groups.iter()).flat_map(|group| &group[..(group.len() / repeats).max(1)]);
    let mut kept: Vec<usize> = kept.copied().collect();
    kept.sort_unstable();
    Some(kept)
}
