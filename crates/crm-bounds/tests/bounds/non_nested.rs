//! Independent weights: their densities, updates and true distances.

use crm_bounds::crm_core::*;
use crm_bounds::crm_finite::{AtomLaw, Conjugate, Dirichlet, NonNested, Thresholded};
use crm_bounds::{Method, Prior};
use crm_math::quadrature::ln_integral;
use crm_math::special::ln_gamma;
use rand::RngExt;

use crate::common::*;

/// The total variation distance between the numbers of atoms of two kinds: Poisson with these
/// `means`, or multinomial from `level` atoms with these `chances`.
fn true_distance(means: [f64; 2], chances: [f64; 2], level: u64) -> f64 {
    let k = level as f64;
    let mut overlap = 0.0;
    for (a, b) in (0..50)
        .flat_map(|a| (0..50).map(move |b| (f64::from(a), f64::from(b))))
        .filter(|(a, b)| a + b <= k)
    {
        let ln_orders = ln_gamma(a + 1.0) + ln_gamma(b + 1.0);
        let ln_poisson = a * means[0].ln() + b * means[1].ln() - means[0] - means[1];
        let ln_unused = (k - a - b) * (1.0 - chances[0] - chances[1]).ln();
        let ln_multinomial = ln_gamma(k + 1.0) - ln_gamma(k - a - b + 1.0)
            + a * chances[0].ln()
            + b * chances[1].ln()
            + ln_unused;
        overlap += (ln_poisson.min(ln_multinomial) - ln_orders).exp();
    }
    1.0 - overlap
}

#[test]
fn the_true_distance_for_two_bernoulli_observations_is_below_the_bound() {
    // The data are the numbers of features that one, and that both, of the observations have.
    let kinds = |first: f64, second: f64| [2.0 * (first - second), second];
    for (mass, alpha, level) in [
        (1.0, 1.0, 3),
        (3.0, 1.0, 40),
        (3.0, 2.0, 100),
        (0.5, 0.3, 10),
        (2.0, 1.0, 1000),
    ] {
        let (prior, k) = (
            Prior::new(beta(mass, alpha, 0.0), Bernoulli).unwrap(),
            level as f64,
        );
        let (means, a) = (kinds(mass, mass / (alpha + 1.0)), mass * alpha / k);
        let mut forms = vec![(
            Method::NonNested,
            kinds(
                a / (a + alpha),
                a * (a + 1.0) / ((a + alpha) * (a + alpha + 1.0)),
            ),
        )];
        if alpha == 1.0 {
            // ν = γ/θ above e^(−K/γ).
            forms.push((
                Method::Thresholded,
                kinds(-a * (-1.0 / a).exp_m1(), -0.5 * a * (-2.0 / a).exp_m1()),
            ));
        }
        for (method, chances) in forms {
            let (truth, bound) = (
                true_distance(means, chances, level),
                prior.bound(method, 2, level).unwrap().error,
            );
            assert!(
                truth < bound && bound < 10.0 * truth,
                "{method:?} at {level}: {truth} against {bound}"
            );
        }
    }
}

#[test]
fn the_true_distance_for_three_dirichlet_observations_is_below_the_bound() {
    for (alpha, level) in [(1.0, 2), (0.2, 10), (5.0, 100)] {
        // The chances of one cluster, of two, and of three, when each atom has shape `a`.
        let partitions = |a: f64| {
            [
                (1.0 + a) * (2.0 + a),
                3.0 * (1.0 + a) * (alpha - a),
                (alpha - a) * (alpha - 2.0 * a),
            ]
        };
        let gaps = partitions(0.0)
            .into_iter()
            .zip(partitions(alpha / level as f64))
            .map(|(whole, finite)| (whole - finite).abs());
        let truth = 0.5 * gaps.sum::<f64>() / ((alpha + 1.0) * (alpha + 2.0));
        let bound = Prior::pitman_yor(PitmanYor::dirichlet(alpha).unwrap())
            .bound(Method::NonNested, 3, level)
            .unwrap()
            .error;
        assert!(
            truth < bound && bound < 3.0 * truth,
            "{truth} against {bound}"
        );
    }
}

/// ln ∫ exp(`ln_g`) over the law.
fn ln_average(law: &AtomLaw, support: Support, ln_g: impl Fn(Weight) -> f64) -> f64 {
    let integrand = |z| {
        let (weight, ln_slope) = support.weight_and_ln_slope(z);
        law.ln_density(weight) + ln_slope + ln_g(weight)
    };
    let start = support.coordinate(law.threshold());
    ln_integral(
        integrand,
        &[start, start.max(0.0), f64::INFINITY],
        1.0,
        1e-10,
    )
    .unwrap()
}

#[test]
fn each_density_has_mass_one_and_matches_its_draws() {
    let mut rng = rng();
    for measure in small_priors().iter().filter_map(Prior::measure) {
        for level in [2, 30, 1_000_000] {
            let thresholded = Thresholded::new(measure.clone())
                .unwrap()
                .law(level)
                .unwrap();
            for law in [
                Some(thresholded),
                NonNested::new(measure.clone())
                    .ok()
                    .map(|form| form.law(level).unwrap()),
            ]
            .into_iter()
            .flatten()
            {
                assert!(
                    ln_average(&law, measure.support(), |_| 0.0).abs() < 1e-7,
                    "{law:?}"
                );
                let weights: Vec<Weight> = (0..2000).map(|_| rng.sample(&law)).collect();
                assert!(
                    weights
                        .iter()
                        .all(|&weight| law.ln_density(weight).is_finite()),
                    "{law:?}"
                );
                let bounded = |weight: Weight| 2.0 + (weight.ln() / level as f64).atan();
                let (mean, error) =
                    mean_and_error(&weights.into_iter().map(bounded).collect::<Vec<_>>());
                let exact =
                    ln_average(&law, measure.support(), |weight| bounded(weight).ln()).exp();
                assert!(
                    (mean - exact).abs() < Z_LIMIT * error,
                    "{measure:?} at {level}: {mean} against {exact}"
                );
            }
        }
    }
}

#[test]
fn a_posterior_is_the_prior_times_the_likelihood() {
    fn assert_bayes(
        measure: impl LevyMeasure,
        likelihood: impl Conjugate,
        ln_likelihood: impl Fn(f64) -> f64,
    ) {
        let (support, prior) = (
            measure.support(),
            NonNested::new(measure).unwrap().law(10).unwrap(),
        );
        let posterior = prior.posterior(&likelihood, 5, 3).unwrap().unwrap();
        let ln_evidence = ln_average(&prior, support, |weight| {
            ln_likelihood(weight.value().min(1e300))
        });
        let weight = Weight::new(0.3);
        assert!(
            (prior.ln_density(weight) + ln_likelihood(0.3)
                - ln_evidence
                - posterior.ln_density(weight))
            .abs()
                < 1e-8
        );
    }
    let beta = beta(2.0, 1.5, 0.0);
    assert_bayes(gamma(2.0, 1.5, 0.0), Poisson, |x| 3.0 * x.ln() - 5.0 * x);
    assert_bayes(beta, Bernoulli, |x| 3.0 * x.ln() + 2.0 * (1.0 - x).ln());
    assert_bayes(beta, NegativeBinomial::new(0.5).unwrap(), |x| {
        3.0 * x.ln() + 2.5 * (1.0 - x).ln()
    });
    assert_bayes(BetaPrimeProcess::from(beta), OddsBernoulli, |x| {
        3.0 * x.ln() - 5.0 * x.ln_1p()
    });
    let prior = NonNested::new(beta).unwrap().law(10).unwrap();
    assert!(
        prior.posterior(&Bernoulli, 5, 6).is_err()
            && prior.posterior(&Poisson, 5, 3).unwrap().is_none()
    );
}

#[test]
fn a_dirichlet_posterior_has_its_density_and_mean() {
    let (posterior, mut rng) = (
        Dirichlet::new(2.0, 2).unwrap().posterior(&[2, 0]).unwrap(),
        rng(),
    );
    assert!(
        (posterior
            .ln_density(&[0.4f64.ln(), 0.6f64.ln()])
            .unwrap()
            .exp()
            - 3.0 * 0.16)
            .abs()
            < 1e-12
    );
    let (mean, error) = mean_and_error(
        &(0..5000)
            .map(|_| rng.sample(&posterior).weights()[0])
            .collect::<Vec<_>>(),
    );
    assert!((mean - 0.75).abs() < Z_LIMIT * error);
}
