//! Latent features.

use crm_infer::crm_core::{BetaProcess, GammaProcess};
use crm_infer::features::LatentFeatures;
use crm_infer::nalgebra::DMatrix;
use crm_math::special::ln_gamma;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

/// Four shapes on a 6 by 6 grid, one in each corner.
fn shapes() -> DMatrix<f64> {
    let cells: [&[usize]; 4] = [
        &[1, 6, 7, 8, 13],
        &[3, 4, 5, 9, 11, 15, 16, 17],
        &[18, 24, 25, 30, 31, 32],
        &[21, 22, 23, 28, 34],
    ];
    DMatrix::from_fn(4, 36, |k, j| f64::from(cells[k].contains(&j)))
}

/// Two bars across and two down, which overlap.
fn bars() -> DMatrix<f64> {
    DMatrix::from_fn(4, 36, |k, j| {
        f64::from([j / 6, j % 6][k % 2] == [1, 4][k / 2])
    })
}

/// Images with each feature half the time: without noise, and with it.
fn images(features: &DMatrix<f64>, rows: usize, seed: u64) -> [DMatrix<f64>; 2] {
    let mut rng = StdRng::seed_from_u64(seed);
    let clean = DMatrix::from_fn(rows, 4, |_, _| f64::from(rng.random::<bool>())) * features;
    let noisy = clean.map(|x| x + 0.5 * rng.sample::<f64, _>(StandardNormal));
    [clean, noisy]
}

#[test]
fn the_four_features_of_the_images_are_recovered() {
    for (truth, rows, discount) in [
        (shapes(), 1000, 0.0),
        (bars(), 1000, 0.5),
        (shapes(), 100, 0.0),
    ] {
        let model = LatentFeatures::new(BetaProcess::new(1.0, 1.0, discount).unwrap())
            .unwrap()
            .with_sweeps(10)
            .unwrap();
        let is_recovered = |&seed: &u64| {
            let fit = model
                .clone()
                .with_seed(seed)
                .fit(&images(&truth, rows, seed)[1])
                .unwrap();
            assert!((fit.noise() - 0.5).abs() < 0.03);
            let (found, margin) = (fit.features(), 15.0 / (rows as f64).sqrt());
            found.nrows() == 4
                && truth.row_iter().all(|real| {
                    found
                        .row_iter()
                        .any(|own| (own - real).norm() < margin.min(1.2))
                })
        };
        assert!(
            (0..10).filter(is_recovered).count() >= 9,
            "{rows} {discount}"
        );
    }
}

#[test]
fn missing_cells_are_predicted_in_any_units() {
    let [clean, mut data] = images(&shapes(), 500, 1);
    let mut rng = StdRng::seed_from_u64(2);
    data.apply(|x| {
        *x = if rng.random_bool(0.2) {
            f64::NAN
        } else {
            *x * 1e-30
        }
    });
    let fit = LatentFeatures::default().fit(&data).unwrap();
    let errors: Vec<f64> = (0..data.len())
        .filter(|&at| data[at].is_nan())
        .map(|at| (fit.fitted()[at] * 1e30 - clean[at]).powi(2))
        .collect();
    // Each column's mean alone would give 0.17.
    assert!(errors.iter().sum::<f64>() / (errors.len() as f64) < 0.03);
    assert!(
        fit.feature_count()[..4] == [0.0; 4]
            && fit.feature_count()[4] > 0.2
            && (0.3..1.2).contains(&fit.mass()),
        "{}",
        fit.mass()
    );
    assert_eq!(fit.assignments().shape(), (500, 4));
}

/// Of two rows, the features of only the first, only the second and both are independent Poisson counts.
#[test]
fn the_number_of_features_has_its_exact_posterior() {
    let (mass, alpha, d, [x, y]) = (1.5, 2.0, 0.3, [2.0, -0.7]);
    let [alone, shared] = [alpha + d, 1.0 - d].map(|share| mass * share / (alpha + 1.0));
    let ln_poisson =
        |count: usize, mean: f64| count as f64 * mean.ln() - ln_gamma(count as f64 + 1.0);
    let mut exact = [0.0; 45];
    for [a, b, c] in (0..15 * 15 * 15).map(|i| [i % 15, i / 15 % 15, i / 225]) {
        let ([first, second], both) = ([a, b].map(|own| 0.25 + (own + c) as f64), c as f64);
        let determinant = first * second - both * both;
        let square = (second * x * x - 2.0 * both * x * y + first * y * y) / determinant;
        exact[a + b + c] += (ln_poisson(a, alone) + ln_poisson(b, alone) + ln_poisson(c, shared)
            - 0.5 * square)
            .exp()
            / determinant.sqrt();
    }
    let model = LatentFeatures::new(BetaProcess::new(mass, alpha, d).unwrap())
        .unwrap()
        .with_fixed_mass();
    let model = model
        .with_standard_deviations(0.5, 1.0)
        .unwrap()
        .with_sweeps(100_000)
        .unwrap();
    let fit = model
        .fit(&DMatrix::from_column_slice(2, 1, &[x, y]))
        .unwrap();
    for (found, weight) in fit.feature_count().iter().zip(exact) {
        assert!(
            (found - weight / exact.iter().sum::<f64>()).abs() < 0.006,
            "{:?}",
            fit.feature_count()
        );
    }
}

#[test]
fn awkward_tables_get_an_answer_or_an_error() {
    let fit = |data: &DMatrix<f64>| LatentFeatures::default().fit(data);
    let clean = &images(&bars(), 200, 3)[0];
    assert!((fit(clean).unwrap().fitted() - clean).amax() < 0.01);
    assert_eq!(fit(&DMatrix::zeros(5, 3)).unwrap().features().nrows(), 0);
    assert!(
        fit(&DMatrix::repeat(1, 1, 3.0))
            .unwrap()
            .noise()
            .is_finite()
    );
    assert!(fit(&DMatrix::repeat(2, 2, f64::NAN)).is_err() && fit(&DMatrix::zeros(0, 2)).is_err());
    assert!(LatentFeatures::new(GammaProcess::new(1.0, 1.0, 0.0).unwrap()).is_err());
}
