//! Compares partitions of the same rows, each given by labels from 0.

/// This many of the partitions are tried as the central one.
const CANDIDATES: usize = 24;

/// For each cluster of `a`, how many of its rows are in each cluster of `b`.
pub fn overlaps(a: &[u32], b: &[u32]) -> Vec<Vec<u32>> {
    let count = |labels: &[u32]| labels.iter().max().map_or(0, |&last| last as usize + 1);
    let mut table = vec![vec![0; count(b)]; count(a)];
    a.iter()
        .zip(b)
        .for_each(|(&a, &b)| table[a as usize][b as usize] += 1);
    table
}

/// The one of `partitions` that is nearest to them all, in variation of information: the point estimate of
/// [Wade and Ghahramani (2018)](https://arxiv.org/abs/1505.03339).
pub fn central(partitions: &[&[u32]]) -> usize {
    let x_ln_x = |count: u32| f64::from(count) * f64::from(count.max(1)).ln();
    // Up to a constant, and a factor of the number of rows.
    let distance = |a: &[u32], b: &[u32]| -> f64 {
        let of_cluster = |row: &Vec<u32>| {
            x_ln_x(row.iter().sum()) - 2.0 * row.iter().copied().map(x_ln_x).sum::<f64>()
        };
        overlaps(a, b).iter().map(of_cluster).sum()
    };
    let candidates = (0..partitions.len()).step_by(partitions.len().div_ceil(CANDIDATES).max(1));
    let losses = candidates.map(|at| {
        (
            partitions
                .iter()
                .map(|other| distance(partitions[at], other))
                .sum::<f64>(),
            at,
        )
    });
    losses
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0, |best| best.1)
}
