//! What counts as a cluster, and which columns have a say in it.

use crm_infer::mixture::{GaussianMixture, MixtureFit};
use crm_infer::nalgebra::DMatrix;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::ChiSquared;

use crate::blobs::{around, blobs, labels, recovers};

fn fit(data: &DMatrix<f64>) -> MixtureFit {
    GaussianMixture::default().fit(data).unwrap()
}

/// The share of rows that have the label of the first row of their group r mod `groups`.
fn agreement(fit: &MixtureFit, data: &DMatrix<f64>, groups: usize) -> f64 {
    let found = labels(fit, data);
    (0..found.len())
        .filter(|&row| found[row] == found[row % groups])
        .count() as f64
        / found.len() as f64
}

#[test]
fn a_skewed_group_is_one_cluster_at_any_size() {
    for (rows, columns) in [(200, 2), (3000, 1), (3000, 4), (30_000, 2)] {
        let noise = around(rows, columns, 6, |_, _| 0.0);
        let data = DMatrix::from_fn(rows, columns, |row, j| {
            noise[(row, j)].exp() + 200.0 * (row % 2) as f64
        });
        let fit = fit(&data);
        assert_eq!(fit.clusters().len(), 2, "{rows} {columns}");
        assert!(
            fit.components().iter().all(|&count| count > 1) && agreement(&fit, &data, 2) > 0.995
        );
        // The mean of a lognormal law.
        let mean = fit.clusters()[labels(&fit, &data)[0]].mean[0];
        assert!(
            (mean - 0.5f64.exp()).abs() < 10.0 / (rows as f64).sqrt(),
            "{mean}"
        );
    }
}

#[test]
fn a_heavy_tailed_group_is_one_cluster() {
    let (mut rng, chi) = (StdRng::seed_from_u64(1), ChiSquared::new(3.0).unwrap());
    let mut data = around(4000, 12, 7, |_, _| 0.0);
    for (index, mut row) in data.row_iter_mut().enumerate() {
        row *= (3.0 / rng.sample::<f64, _>(chi)).sqrt();
        row[index % 5] += 150.0;
    }
    let fit = fit(&data);
    assert!(fit.clusters().len() == 5 && agreement(&fit, &data, 5) > 0.99);
}

#[test]
fn two_gaussians_are_two_clusters_once_there_is_a_valley() {
    for (distance, clusters) in [(2.0, 1), (3.5, 2)] {
        let data = around(20_000, 1, 8, |row, _| distance * (row % 2) as f64);
        let fit = fit(&data);
        assert_eq!(
            (fit.clusters().len(), fit.components().iter().sum()),
            (clusters, 2)
        );
    }
}

#[test]
fn columns_that_do_not_differ_sway_nothing() {
    let mut rng = StdRng::seed_from_u64(2);
    let three = around(600, 2, 9, |row, column| f64::from(row % 3 == column) * 8.0);
    let noise = around(600, 98, 10, |_, _| 0.0);
    let data = DMatrix::from_fn(600, 100, |row, j| match j {
        40 | 41 => three[(row, j - 40)],
        0 => f64::from(rng.random_bool(0.5)),
        1 => [2010.0, 2015.0, 2016.0][rng.random_range(0..3)],
        2..10 => noise[(row, j - 2)].exp(),
        10..20 => rng.random(),
        _ => noise[(row, j - 2)] + noise[(row, 97)] * f64::from(j > 90),
    });
    let (padded, plain) = (fit(&data), fit(&three));
    assert_eq!(padded.informative_columns(), [40, 41]);
    assert_eq!(labels(&padded, &data), labels(&plain, &three));
    assert!(recovers(&labels(&plain, &three), 3));
    // They keep their own law: two columns that share a term have a covariance of 1.
    assert!((padded.clusters()[1].covariance[(92, 95)] - 1.0).abs() < 0.2);
}

#[test]
fn clusters_on_a_grid_need_both_columns_though_those_are_independent() {
    let data = blobs(1000, 2, 10);
    let fit = fit(&data);
    assert!(fit.informative_columns() == [0, 1] && recovers(&labels(&fit, &data), 10));
}

#[test]
fn hundreds_of_groups_on_a_lattice_are_all_found() {
    let data = around(12_000, 2, 14, |row, j| {
        12.0 * [row % 20, row / 20 % 15][j] as f64
    });
    assert!(recovers(&labels(&fit(&data), &data), 300));
}

#[test]
fn many_faint_columns_add_up() {
    let data = around(300, 50, 11, |row, _| 0.9 * (row % 2) as f64);
    let fit = fit(&data);
    assert!(fit.clusters().len() == 2 && agreement(&fit, &data, 2) > 0.98);
}

#[test]
fn flags_alone_make_clusters_with_their_own_shares() {
    let mut rng = StdRng::seed_from_u64(3);
    let data = DMatrix::from_fn(1500, 15, |row, j| {
        f64::from(rng.random_bool(if row % 3 == j % 3 { 0.9 } else { 0.1 }))
    });
    let fit = fit(&data);
    assert!(fit.clusters().len() == 3 && agreement(&fit, &data, 3) > 0.98);
    let shares = fit.categories(labels(&fit, &data)[0], 0).unwrap();
    let seen = data.column(0).iter().step_by(3).sum::<f64>() / 500.0;
    assert!(
        shares[1].0 == 1.0 && (shares[1].1 - seen).abs() < 0.01,
        "{shares:?}"
    );

    // The probabilities of all rows of flags sum to 1, but for that of a value never seen.
    let all = DMatrix::from_fn(1 << 15, 15, |row, j| (row >> j & 1) as f64);
    let total: f64 = fit
        .predict(&all)
        .unwrap()
        .iter()
        .flatten()
        .map(|p| p.ln_density.exp())
        .sum();
    assert!((0.999..=1.0).contains(&total), "{total}");
}

#[test]
fn the_numbers_of_named_categories_have_no_order() {
    let noise = around(900, 1, 12, |row, _| 7.0 * (row % 2) as f64);
    let fitted = |code: fn(usize) -> f64| {
        let data = DMatrix::from_fn(
            900,
            2,
            |row, j| if j == 0 { noise[row] } else { code(row % 20) },
        );
        let fit = GaussianMixture::default()
            .fit_with_categories(&data, &[1])
            .unwrap();
        assert!(fit.clusters().len() == 2 && recovers(&labels(&fit, &data), 2));
        fit.predict(&data).unwrap()[0].unwrap().ln_density
    };
    assert!(
        (fitted(|code| code as f64) - fitted(|code| (code * 7 % 20).pow(3) as f64)).abs() < 0.01
    );
}

#[test]
fn probabilities_are_bayes_rule() {
    let data = around(200_000, 1, 13, |row, _| 4.0 * f64::from(row % 4 == 0));
    let points = DMatrix::from_column_slice(4, 1, &[1.5, 2.0, 3.0, f64::NAN]);
    let probabilities = fit(&data).probabilities(&points).unwrap();
    for (x, row) in points.iter().zip(probabilities.row_iter()) {
        let odds = if x.is_nan() {
            1.0
        } else {
            (4.0 * x - 8.0).exp()
        } / 3.0;
        assert!((row[1] - odds / (1.0 + odds)).abs() < 0.02, "{x} {row}");
        assert!((row.sum() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn the_concentration_follows_the_number_of_clusters_unless_it_is_given() {
    let learned = |clusters| {
        fit(&blobs(2000, 2, clusters))
            .process()
            .unwrap()
            .concentration()
    };
    // K clusters in N rows go with α ln(1 + N/α) = K.
    for clusters in [5, 40] {
        let expected = learned(clusters) * (2000.0 / learned(clusters)).ln_1p();
        assert!((expected / clusters as f64 - 1.0).abs() < 0.3, "{expected}");
    }
    let process = crm_infer::crm_core::PitmanYor::dirichlet(3.0).unwrap();
    assert_eq!(
        GaussianMixture::new(process)
            .fit(&blobs(300, 2, 3))
            .unwrap()
            .process(),
        Some(process)
    );
}

#[test]
fn many_zeros_beside_a_group_are_a_cluster() {
    let mut data = around(200, 3, 15, |_, _| 10.0);
    (0..200)
        .step_by(2)
        .for_each(|row| data.row_mut(row).fill(0.0));
    let fit = fit(&data);
    assert!(fit.clusters().len() == 2 && recovers(&labels(&fit, &data), 2));
}

#[test]
fn a_wild_cell_joins_no_clusters() {
    for (seed, wild) in (0..6).zip([-999.0, 1e12].into_iter().cycle()) {
        let mut data = around(301, 2, seed, |row, j| [8.0, 3.0][j] * (row % 3) as f64);
        data[(300, 0)] = wild;
        assert!(recovers(&labels(&fit(&data), &data)[..300], 3), "{seed}");
    }
}

#[test]
fn a_clusters_moments_are_those_of_all_its_rows() {
    // Most ages are whole, and some are not.
    let noise = around(1000, 1, 16, |_, _| 0.0);
    let ages = DMatrix::from_fn(1000, 1, |row, _| {
        (30.0 + 12.0 * noise[row]).round() + f64::from(row % 25 == 0) * noise[row].fract()
    });
    let cluster = fit(&ages).clusters()[0].clone();
    assert!(
        (cluster.mean[0] - ages.mean()).abs() < 0.1
            && (cluster.covariance[0] / ages.variance() - 1.0).abs() < 0.03
    );
}
