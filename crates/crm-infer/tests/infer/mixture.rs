//! Mixtures, on tables with known clusters.

use crm_infer::Error;
use crm_infer::crm_bounds::{Method, Prior};
use crm_infer::crm_core::PitmanYor;
use crm_infer::mixture::{GaussianMixture, Stop};
use crm_infer::nalgebra::{DMatrix, dmatrix};

use crate::blobs::{around, blobs, labels, recovers};

fn priors() -> [GaussianMixture; 3] {
    [
        GaussianMixture::default(),
        GaussianMixture::default()
            .with_method(Method::NonNested)
            .unwrap(),
        GaussianMixture::new(PitmanYor::new(1.0, 0.3).unwrap()),
    ]
}

#[test]
fn every_prior_finds_ten_separated_clusters() {
    let data = blobs(20_000, 3, 10);
    for model in priors() {
        let fit = model.fit(&data).unwrap();
        assert_eq!((fit.clusters().len(), fit.stop()), (10, Stop::Converged));
        assert!(recovers(&labels(&fit, &data), 10));
    }
}

#[test]
fn overlapping_clusters_get_their_weights_means_and_covariances() {
    let shear = dmatrix![1.0, 0.6; 0.0, 0.8];
    let data = around(20_000, 2, 2, |row, column| {
        f64::from(row % 4 == 0 && column == 0) * 3.5
    }) * &shear;
    let fit = GaussianMixture::default().fit(&data).unwrap();
    assert_eq!(fit.clusters().len(), 2);
    for (cluster, (weight, shift)) in fit.clusters().iter().zip([(0.75, 0.0), (0.25, 3.5)]) {
        assert!((cluster.weight - weight).abs() < 0.01);
        assert!((cluster.mean.transpose() - shift * shear.row(0)).amax() < 0.06);
        assert!((&cluster.covariance - shear.transpose() * &shear).amax() < 0.08);
    }
}

#[test]
fn moves_remove_the_duplicates_that_sweeps_keep() {
    let data = blobs(5000, 2, 3);
    let model = GaussianMixture::default().with_max_iterations(100).unwrap();
    let plain = model.with_moves(false).fit(&data).unwrap();
    assert!(plain.components().iter().sum::<usize>() > 6);
    assert_eq!(
        (plain.stop(), plain.iterations()),
        (Stop::IterationLimit, 100)
    );
    assert_eq!(model.fit(&data).unwrap().components(), [1; 3]);
}

#[test]
fn splits_find_more_clusters_than_the_start_or_the_plan_has() {
    let model = GaussianMixture::new(PitmanYor::dirichlet(1.0).unwrap());
    let model = model.with_initial_clusters(1).unwrap();
    let fit = model.fit(&blobs(4500, 2, 45)).unwrap();
    assert_eq!((fit.clusters().len(), fit.level()), (45, 45));
}

#[test]
fn a_rare_cluster_is_found_though_the_first_sample_misses_it() {
    let data = around(60_000, 2, 3, |row, _| f64::from(row < 6) * 30.0);
    let fit = GaussianMixture::default().fit(&data).unwrap();
    assert_eq!(fit.clusters().len(), 2);
    assert!((fit.clusters()[1].weight - 1e-4).abs() < 1e-8);
}

#[test]
fn small_samples_of_one_gaussian_seldom_split() {
    let clusters = |seed| {
        GaussianMixture::default()
            .fit(&around(50, 2, seed, |_, _| 0.0))
            .unwrap()
            .clusters()
            .len()
    };
    assert!((0..40).filter(|&seed| clusters(seed) > 1).count() <= 3);
}

#[test]
fn the_evidence_bound_never_falls() {
    // Skewed data keep every kind of move busy.
    let data = around(1500, 3, 4, |row, _| (row % 3) as f64).map(|x| (0.5 * x).exp());
    for model in priors() {
        let fit = model.fit(&data).unwrap();
        assert!(fit.evidence_bounds().len() > 20 && fit.evidence_bounds().is_sorted());
    }
}

#[test]
fn threads_do_not_change_a_single_bit() {
    let data = around(30_000, 6, 5, |row, column| {
        f64::from(row % 6 == column) * 3.0
    });
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let fit = pool
            .install(|| GaussianMixture::default().fit(&data))
            .unwrap();
        (fit.clusters().to_vec(), fit.evidence_bounds().to_vec())
    };
    assert_eq!(on(1), on(5));
}

#[test]
fn the_density_sums_to_one_and_a_missing_value_is_integrated_out() {
    let fit = GaussianMixture::default()
        .fit(&(blobs(90, 2, 3) * 0.1))
        .unwrap();
    // x = sinh u reaches the wide tails of a new cluster in few steps.
    let (step, count) = (0.02, 801);
    let u = |i: usize| step * (i as f64 - 400.0);
    let integral = |point: &dyn Fn(f64) -> [f64; 2]| -> f64 {
        let line = DMatrix::from_fn(count, 2, |i, j| point(u(i).sinh())[j]);
        let predictions = fit
            .predict(&line)
            .unwrap()
            .into_iter()
            .flatten()
            .enumerate();
        predictions
            .map(|(i, p)| p.ln_density.exp() * u(i).cosh() * step)
            .sum()
    };
    assert!((integral(&|x| [x, f64::NAN]) - 1.0).abs() < 1e-6);
    let marginal = fit.predict(&dmatrix![1.1, f64::NAN]).unwrap()[0].unwrap();
    assert!((integral(&|y| [1.1, y]).ln() - marginal.ln_density).abs() < 1e-6);
    assert_eq!(fit.predict(&dmatrix![f64::NAN, f64::NAN]).unwrap(), [None]);
}

#[test]
fn the_level_and_its_error_are_the_planners() {
    let data = blobs(300, 2, 3);
    let process = PitmanYor::dirichlet(1.0).unwrap();
    let prior = Prior::pitman_yor(process);
    for method in [Method::StickBreaking, Method::NonNested] {
        let fit = GaussianMixture::new(process)
            .with_method(method)
            .unwrap()
            .fit(&data)
            .unwrap();
        let planned = prior.choose(method, 300, 1e-3).unwrap();
        assert_eq!(
            (fit.level(), fit.truncation_error()),
            (planned.level, planned.error)
        );
    }
    let fit = GaussianMixture::new(process)
        .with_level(2)
        .unwrap()
        .fit(&data)
        .unwrap();
    assert_eq!((fit.level(), fit.clusters().len()), (2, 2));
    assert!(fit.truncation_error() > 0.9);
}

#[test]
fn a_learned_concentration_gets_a_level_that_meets_the_tolerance() {
    for model in &priors()[..2] {
        let fit = model
            .with_tolerance(0.5)
            .unwrap()
            .fit(&blobs(2000, 2, 40))
            .unwrap();
        assert!(fit.process().unwrap().concentration() > 4.0 && fit.truncation_error() <= 0.5);
    }
}

#[test]
fn an_impractical_tolerance_gives_a_smaller_level_and_its_true_error() {
    let process = PitmanYor::new(1.0, 0.6).unwrap();
    let fit = GaussianMixture::new(process)
        .fit(&blobs(300, 2, 3))
        .unwrap();
    let bound = Prior::pitman_yor(process)
        .bound(Method::StickBreaking, 300, 100_000)
        .unwrap();
    assert_eq!(
        (fit.level(), fit.truncation_error()),
        (100_000, bound.error)
    );
    assert!(bound.error > 0.1);
}

#[test]
fn what_cannot_be_fitted_is_refused() {
    let model = GaussianMixture::default();
    assert!(matches!(
        model.with_method(Method::Thinning),
        Err(Error::Unsupported { .. })
    ));
    assert!(priors()[2].with_method(Method::NonNested).is_err());
    assert!(model.with_level(0).is_err() && model.with_tolerance(f64::NAN).is_err());
    let error = |data: DMatrix<f64>| model.fit(&data).unwrap_err();
    assert_eq!(
        error(DMatrix::zeros(0, 2)),
        Error::NoCompleteRows { rows: 0 }
    );
    assert_eq!(
        error(dmatrix![f64::NAN, f64::NAN]),
        Error::NoCompleteRows { rows: 1 }
    );
    assert!(matches!(
        error(DMatrix::zeros(3, 0)),
        Error::ColumnCount { found: 0, .. }
    ));
    assert!(matches!(
        error(dmatrix![1.0, f64::INFINITY]),
        Error::HugeValue {
            row: 0,
            column: 1,
            ..
        }
    ));
    let fit = model.fit(&blobs(30, 2, 1)).unwrap();
    assert_eq!(
        fit.predict(&dmatrix![1.0]),
        Err(Error::OtherColumns {
            found: 1,
            fitted: 2
        })
    );
}
