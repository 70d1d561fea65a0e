//! Tables with known clusters.

use crm_infer::mixture::MixtureFit;
use crm_infer::nalgebra::DMatrix;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

/// Standard normal noise around `centre(row, column)`.
pub fn around(
    rows: usize,
    columns: usize,
    seed: u64,
    centre: impl Fn(usize, usize) -> f64,
) -> DMatrix<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    DMatrix::from_fn(rows, columns, |row, column| {
        centre(row, column) + rng.sample::<f64, _>(StandardNormal)
    })
}

/// Row r is in cluster r mod `clusters`, and the centres are 12 apart on a grid five wide.
pub fn blobs(rows: usize, columns: usize, clusters: usize) -> DMatrix<f64> {
    around(rows, columns, 1, |row, column| {
        let k = row % clusters;
        12.0 * [k % 5, k / 5][column % 2] as f64
    })
}

pub fn labels(fit: &MixtureFit, data: &DMatrix<f64>) -> Vec<usize> {
    let predictions = fit.predict(data).unwrap().into_iter();
    predictions
        .map(|prediction| prediction.unwrap().label)
        .collect()
}

/// Whether the labels group the rows just as r mod `clusters` does.
pub fn recovers(labels: &[usize], clusters: usize) -> bool {
    let distinct = (0..clusters).all(|k| !labels[..k].contains(&labels[k]));
    distinct && (0..labels.len()).all(|row| labels[row] == labels[row % clusters])
}
