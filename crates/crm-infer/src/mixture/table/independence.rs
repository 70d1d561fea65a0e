//! Divides a table's columns into blocks that say nothing of each other.
//!
//! Two columns are compared through the first two polynomials of their ranks, which see a shift or a
//! bend of either with the other, and which no wild value sways.

use crm_math::special::{gammaincc, ndtri};
use nalgebra::{DMatrix, DVector};

/// The chance that independent columns are joined, in each of the two tests.
const FALSE_ALARM: f64 = 0.002;

/// The blocks of the columns of `values`, whose rows have these `weights`.
pub fn blocks(values: &DMatrix<f64>, weights: &[f64]) -> Vec<Vec<usize>> {
    let size = values.ncols();
    let mut scores = DMatrix::zeros(values.nrows(), 2 * size);
    for (j, column) in values.as_slice().chunks(values.nrows()).enumerate() {
        let [linear, quadratic] = rank_polynomials(column, weights);
        scores.set_column(j, &linear);
        scores.set_column(size + j, &quadratic);
    }
    let weighted_gram = |mut scores: DMatrix<f64>| {
        let transposed = scores.transpose();
        let weights = DVector::from_column_slice(weights);
        scores
            .column_iter_mut()
            .for_each(|mut column| column.component_mul_assign(&weights));
        transposed * scores
    };
    // Each sum of products is set against its own spread, which suits rare flags and missing values.
    let variances = weighted_gram(scores.map(|score| score * score));
    let sums = weighted_gram(scores);
    let square = |a: usize, b: usize| sums[(a, b)].powi(2) / (variances[(a, b)] + 1e-300);

    let limit = ndtri(FALSE_ALARM / (4 * size * size) as f64).powi(2);
    let mut firsts: Vec<usize> = (0..size).collect();
    for (a, b) in (0..size).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let pairs = [(a, b), (a + size, b), (a, b + size), (a + size, b + size)];
        let (old, new) = (firsts[a].max(firsts[b]), firsts[a].min(firsts[b]));
        if old != new && pairs.iter().any(|&(a, b)| square(a, b) > limit) {
            firsts
                .iter_mut()
                .filter(|first| **first == old)
                .for_each(|first| *first = new);
        }
    }
    let members = |first: usize| {
        (first..size)
            .filter(|&j| firsts[j] == first)
            .collect::<Vec<_>>()
    };
    let blocks: Vec<_> = (0..size).filter(|&j| firsts[j] == j).map(members).collect();

    // Many weak links may add up, though none stands out. Under independence their squares sum to
    // about a gamma variable, with the mean and variance that Satterthwaite's rule gives.
    let across = (0..size)
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .filter(|&(a, b)| firsts[a] != firsts[b]);
    let (total, count) = across.fold((0.0, 0.0), |(total, count), (a, b)| {
        (total + square(a, b), count + 1.0)
    });
    let norm = |block: &Vec<usize>| -> f64 {
        block
            .iter()
            .flat_map(|&a| block.iter().map(move |&b| (a, b)))
            .map(|at| sums[at].powi(2))
            .sum()
    };
    let norms: Vec<_> = blocks.iter().map(norm).collect();
    let scale = (norms.iter().sum::<f64>().powi(2)
        - norms.iter().map(|norm| norm * norm).sum::<f64>())
        / count;
    if gammaincc(count / scale, total / scale) < FALSE_ALARM {
        return vec![(0..size).collect()];
    }
    blocks
}

/// Orthonormal under `weights`, and 0 where a value is missing.
fn rank_polynomials(values: &[f64], weights: &[f64]) -> [DVector<f64>; 2] {
    let mut order: Vec<_> = (0..values.len())
        .filter(|&row| !values[row].is_nan())
        .collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let total: f64 = order.iter().map(|&row| weights[row]).sum();
    let (mut ones, mut ranks, mut below) = (
        DVector::zeros(values.len()),
        DVector::zeros(values.len()),
        0.0,
    );
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let share = equal.iter().map(|&row| weights[row]).sum::<f64>() / total;
        equal
            .iter()
            .for_each(|&row| (ones[row], ranks[row]) = (1.0, below + 0.5 * share));
        below += share;
    }
    let inner = |a: &DVector<f64>, b: &DVector<f64>| -> f64 {
        a.iter()
            .zip(b)
            .zip(weights)
            .map(|((a, b), weight)| a * b * weight)
            .sum()
    };
    let unit = |mut scores: DVector<f64>, earlier: &[&DVector<f64>]| {
        earlier
            .iter()
            .for_each(|&other| scores.axpy(-inner(&scores, other), other, 1.0));
        let square = inner(&scores, &scores);
        // A column of two values has no quadratic part but rounding.
        scores
            * if square > 1e-12 {
                square.sqrt().recip()
            } else {
                0.0
            }
    };
    let constant = unit(ones, &[]);
    let linear = unit(ranks.clone(), &[&constant]);
    let quadratic = unit(ranks.map(|rank| rank * rank), &[&constant, &linear]);
    [linear, quadratic]
}
