//! Tables as they really come.

use crm_infer::mixture::{GaussianMixture, MixtureFit};
use crm_infer::nalgebra::{DMatrix, dmatrix};

use crate::blobs::{around, blobs, labels, recovers};

/// A fit in which every figure is finite and every covariance positive definite.
fn sound_fit(data: &DMatrix<f64>) -> MixtureFit {
    let fit = GaussianMixture::default().fit(data).unwrap();
    for cluster in fit.clusters() {
        assert!(
            cluster
                .mean
                .iter()
                .chain(&cluster.covariance)
                .all(|x| x.is_finite())
        );
        assert!(
            cluster.covariance.clone().cholesky().is_some(),
            "{}",
            cluster.covariance
        );
    }
    assert!((fit.clusters().iter().map(|c| c.weight).sum::<f64>() - 1.0).abs() < 1e-9);
    assert!(
        fit.predict(data)
            .unwrap()
            .iter()
            .flatten()
            .all(|p| p.ln_density.is_finite())
    );
    fit
}

#[test]
fn units_change_no_label() {
    let data = around(400, 3, 1, |row, column| f64::from(row % 3 == column) * 3.0)
        .map(|x| (10.0 * x).round());
    let rescaled = DMatrix::from_fn(400, 3, |row, column| {
        [1e-30, -2.54, 7e40][column] * data[(row, column)] + [0.0, 1e6, 0.0][column]
    });
    let (plain, other) = (sound_fit(&data), sound_fit(&rescaled));
    assert_eq!(plain.clusters().len(), 3);
    assert_eq!(labels(&plain, &data), labels(&other, &rescaled));
}

#[test]
fn constant_duplicate_and_summed_columns_change_nothing() {
    let data = blobs(300, 2, 3);
    let padded = DMatrix::from_fn(300, 5, |row, column| {
        let (x, y) = (data[(row, 0)], data[(row, 1)]);
        [7.0, x, 1.8 * x + 32.0, y, x - y][column]
    });
    let (plain, fit) = (sound_fit(&data), sound_fit(&padded));
    assert_eq!(fit.redundant_columns(), [0, 2, 4]);
    assert_eq!(fit.predict(&padded), plain.predict(&data));
    let (mean, covariance) = (&fit.clusters()[0].mean, &fit.clusters()[0].covariance);
    assert!(mean[0] == 7.0 && (mean[2] - 1.8 * mean[1] - 32.0).abs() < 1e-9);
    assert!((covariance[(1, 2)] - 1.8 * covariance[(1, 1)]).abs() < 1e-9);
}

#[test]
fn a_table_repeated_twenty_times_has_the_same_clusters() {
    let data = blobs(60, 2, 3);
    let fit = sound_fit(&DMatrix::from_fn(1200, 2, |row, column| {
        data[(row % 60, column)]
    }));
    assert_eq!((fit.rows(), fit.copies()), (1200, 1140));
    let once = sound_fit(&data);
    assert_eq!(fit.clusters().len(), 3);
    for (repeated, plain) in labels(&fit, &data).into_iter().zip(labels(&once, &data)) {
        let (repeated, plain) = (&fit.clusters()[repeated], &once.clusters()[plain]);
        assert!((&repeated.mean - &plain.mean).amax() < 0.01);
        assert!((&repeated.covariance - &plain.covariance).amax() < 0.05);
    }
}

#[test]
fn uneven_copies_add_weight_and_no_clusters() {
    // As after a join, and with one group five times over. Rounding makes some rows equal by chance.
    let copies: [fn(usize) -> usize; 2] = [
        |row| 1 + row * row % 11,
        |row| if row % 3 == 0 { 5 } else { 1 },
    ];
    for data in [
        blobs(600, 2, 3),
        blobs(600, 2, 3).map(|x| (10.0 * x).round()),
    ] {
        for copies in copies {
            let rows: Vec<_> = (0..600).flat_map(|row| vec![row; copies(row)]).collect();
            let fit = sound_fit(&data.select_rows(&rows));
            let found = labels(&fit, &data);
            assert!(fit.clusters().len() == 3 && recovers(&found, 3));
            let share = rows.iter().filter(|&row| row % 3 == 0).count() as f64 / rows.len() as f64;
            assert!((fit.clusters()[found[0]].weight - share).abs() < 1e-3);
        }
    }
}

#[test]
fn equal_whole_numbers_are_separate_draws_and_no_clusters() {
    let data = blobs(6000, 2, 2).map(f64::round);
    let fit = sound_fit(&data);
    assert_eq!(fit.clusters().len(), 2);
    // Rounding adds a twelfth, and each value's cell another. Distinct rows alone would give about 3.
    assert!((fit.clusters()[0].covariance[(0, 0)] - 14.0 / 12.0).abs() < 0.08);
}

#[test]
fn more_columns_than_rows() {
    let data = around(24, 200, 2, |row, column| {
        f64::from(row % 3 == column % 3) * 3.0
    });
    let fit = sound_fit(&data);
    assert_eq!(fit.principal_axes(), Some(2));
    assert!(fit.clusters().len() == 3 && recovers(&labels(&fit, &data), 3));
    assert_eq!(
        sound_fit(&around(20, 100, 3, |_, _| 0.0)).clusters().len(),
        1
    );
}

#[test]
fn a_wild_row_does_not_blur_the_clusters() {
    for wild in [[-9999.0, 0.0], [1e9, 1e9], [3.4e38, 0.0]] {
        let mut data = blobs(301, 2, 3);
        data.row_mut(300).copy_from_slice(&wild);
        let fit = GaussianMixture::default().fit(&data).unwrap();
        assert!(recovers(&labels(&fit, &data)[..300], 3), "{wild:?}");
        assert!(fit.clusters()[0].covariance[(0, 0)] < 1.5, "{wild:?}");
    }
}

#[test]
fn a_wild_value_in_a_wide_table_overflows_nothing() {
    let mut data = blobs(20, 40, 2);
    data[(3, 8)] = 1e149;
    assert!(GaussianMixture::default().fit(&data).unwrap().clusters()[0].mean[0].is_finite());
}

#[test]
fn rows_with_gaps_count_without_bias() {
    // The second value is missing wherever the first is high, so complete rows alone would give it a
    // mean of −0.64 and a variance of 0.59.
    let mut data = around(20_000, 2, 4, |_, _| 0.0) * dmatrix![1.0, 0.8; 0.0, 0.6];
    for mut row in data.row_iter_mut().filter(|row| row[0] > 0.0) {
        row[1] = f64::NAN;
    }
    let fit = sound_fit(&data);
    assert_eq!((fit.rows(), fit.clusters().len()), (20_000, 1));
    assert!(fit.clusters()[0].mean.amax() < 0.04);
    assert!((&fit.clusters()[0].covariance - dmatrix![1.0, 0.8; 0.8, 1.0]).amax() < 0.06);
}

#[test]
fn clusters_are_found_though_no_row_is_complete() {
    let mut data = around(300, 12, 5, |row, column| {
        f64::from(row % 3 == column % 3) * 8.0
    });
    for row in 0..300 {
        (data[(row, row * 7 % 11)], data[(row, 11 - row % 5)]) = (f64::NAN, f64::NAN);
    }
    let fit = sound_fit(&data);
    assert!(fit.clusters().len() == 3 && recovers(&labels(&fit, &data), 3));
}

#[test]
fn next_to_no_data_still_gives_a_fit() {
    for data in [
        dmatrix![5.0],
        dmatrix![0.0, 0.0],
        dmatrix![1.0, 2.0, 4.0; 3.0, 5.0, 0.0],
        DMatrix::repeat(40, 3, 2.0),
    ] {
        assert_eq!(sound_fit(&data).clusters().len(), 1);
    }
}
