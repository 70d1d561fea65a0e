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
    assert_eq!((fit.rows(), fit.copies()), (60, 1140));
    assert_eq!(fit.clusters(), sound_fit(&data).clusters());
}

#[test]
fn whole_numbers_make_neither_copies_nor_a_cluster_for_each_value() {
    let data = blobs(6000, 2, 2).map(f64::round);
    let fit = sound_fit(&data);
    assert_eq!((fit.clusters().len(), fit.copies()), (2, 0));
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
fn rows_with_gaps_are_left_out_of_the_fit_but_labelled() {
    let mut data = blobs(300, 2, 3);
    (0..30).for_each(|row| data[(row, 1)] = f64::NAN);
    let fit = sound_fit(&data);
    assert_eq!(fit.rows(), 270);
    assert!(recovers(&labels(&fit, &data), 3));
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
