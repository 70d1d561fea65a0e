//! The exact filter against sums over every segmentation, and the forecasts against what follows.

use std::f64::consts::TAU;

use crm_math::special::{ln_beta, ln_gamma};
use delta_mix::family::{AnyFamily, ConjugateFamily, Node, Poisson};
use delta_mix::{FamilyKind, Filter, FilterKind, Settings};

use crate::{after, assert_close, knowing, own_stream, truth, values_of};

/// The textbook log evidence of one segment under [`knowing`]'s prior, with Gaussian shape 4, and
/// the posterior mean of what is tracked.
fn segment(family: FamilyKind, values: &[f64]) -> (f64, f64) {
    let (n, sum) = (values.len() as f64, values.iter().sum::<f64>());
    let squares: f64 = values.iter().map(|x| (x - 10.0).powi(2)).sum();
    let (strength, shift) = (4.0 / 36.0, sum - 10.0 * n);
    let (residual, level) = (
        squares - shift * shift / (strength + n),
        10.0 + shift / (strength + n),
    );
    let ln_level = 0.5 * (strength / (strength + n)).ln() - 0.5 * n * TAU.ln();
    let gamma = |a: f64, b: f64, da: f64, db: f64| {
        ln_gamma(a + da) - ln_gamma(a) + a * b.ln() - (a + da) * (b + db).ln()
    };
    match family {
        FamilyKind::Mean => (ln_level - n * 2f64.ln() - residual / 8.0, level),
        FamilyKind::Gaussian => (ln_level + gamma(4.0, 16.0, 0.5 * n, 0.5 * residual), level),
        FamilyKind::Variance => {
            let count = 4.0 / (2.0 * 0.49);
            let evidence = gamma(0.5 * count + 1.0, 2.0 * count, 0.5 * n, 0.5 * squares);
            (
                evidence - 0.5 * n * TAU.ln(),
                ((4.0 * count + squares) / (count + n)).sqrt(),
            )
        }
        FamilyKind::Bernoulli => {
            let count = 0.24 / 0.09 - 1.0;
            let (a, b) = (0.4 * count, 0.6 * count);
            (
                ln_beta(a + sum, b + n - sum) - ln_beta(a, b),
                (a + sum) / (count + n),
            )
        }
        FamilyKind::Poisson => {
            let (a, b) = (64.0 / 25.0, 8.0 / 25.0);
            let factorials: f64 = values.iter().map(|x| ln_gamma(x + 1.0)).sum();
            (gamma(a, b, sum, n) - factorials, (a + sum) / (b + n))
        }
    }
}

#[test]
fn the_exact_filter_sums_over_every_segmentation() {
    const STEPS: usize = 11;
    let hazard: f64 = 0.2;
    for &kind in FamilyKind::ALL {
        let mut values = values_of(&own_stream(kind, hazard, STEPS, 3));
        values[2] = 0.0;
        let (mut evidence, mut estimate, mut run_length, mut recent) = (0.0, 0.0, 0.0, 0.0);
        for changes in 0..1u32 << (STEPS - 1) {
            let count = changes.count_ones() as i32;
            let mut weight = hazard.powi(count) * (1.0 - hazard).powi(STEPS as i32 - 1 - count);
            let mut start = 0;
            for end in (1..STEPS).filter(|end| changes >> (end - 1) & 1 == 1) {
                weight *= segment(kind, &values[start..end]).0.exp();
                start = end;
            }
            let (ln_last, last) = segment(kind, &values[start..]);
            weight *= ln_last.exp();
            evidence += weight;
            estimate += weight * last;
            run_length += weight * (STEPS - start) as f64;
            recent += weight * f64::from(STEPS - start <= 3);
        }
        let family = match *knowing(kind, hazard).build().unwrap().family() {
            AnyFamily::Gaussian(family) => AnyFamily::Gaussian(family.with_shape(4.0).unwrap()),
            family => family,
        };
        let mut filter = Filter::exact(family).with_hazard(hazard).unwrap();
        assert_close(
            filter.run(&values, &mut [0.0; STEPS]).unwrap(),
            evidence.ln(),
            1e-9,
        );
        assert_close(filter.estimate().unwrap(), estimate / evidence, 1e-9);
        assert_close(filter.run_length(), run_length / evidence, 1e-9);
        assert_close(filter.change_probability(3), recent / evidence, 1e-8);
    }
}

#[test]
fn the_poisson_density_keeps_its_digits_at_huge_counts() {
    // The negative binomial's log probability, from mpmath at 60 digits.
    for (mean, rate, count, expected) in [
        (3.0, 0.5, 2.0, -1.5854927882617826),
        (1e-06, 1000.0, 1.0, -20.72426534418825),
        (1000000000.0, 1e-06, 1000050000.0, -12.530574868349714),
        (1000000000000.0, 0.25, 999999000000.0, -15.246020426825963),
        (5.0, 1e-12, 40.0, -50.94312321727488),
        (1000000.0, 0.1, 1.0, -953088.0778428705),
    ] {
        let density = Poisson::new().density(Node::new(mean, rate), count);
        assert_close(density.factor.ln() + density.exponent, expected, 1e-9);
    }
}

#[test]
fn intervals_and_spreads_are_calibrated() {
    for &family in FamilyKind::ALL {
        let steps = own_stream(family, 0.05, 4000, 4);
        let mut filter = knowing(family, 0.05).build().unwrap();
        let (mut covered, mut errors, mut variances, mut surprises, mut spreads) =
            (0.0, 0.0, 0.0, 0.0, 0.0);
        for step in &steps {
            let forecast = filter.forecast(0.8).unwrap();
            covered += f64::from((forecast.low..=forecast.high).contains(&step.value));
            surprises += (step.value - forecast.mean).powi(2);
            spreads += forecast.sd.powi(2);
            filter.step(step.value).unwrap();
            errors += (filter.estimate().unwrap() - truth(family, step)).powi(2);
            variances += filter.sd().unwrap().powi(2);
        }
        let most = match family {
            FamilyKind::Bernoulli => 1.0,
            FamilyKind::Poisson => 0.89,
            _ => 0.82,
        };
        assert!(
            (0.78..=most).contains(&(covered / 4000.0)),
            "{family}: {covered}"
        );
        assert_close(errors, variances, 0.25);
        assert_close(surprises, spreads, 0.15);
    }
}

#[test]
fn a_forecast_is_the_law_that_scores_the_next_value() {
    for &filter in FilterKind::ALL {
        let settings = Settings {
            filter,
            family: FamilyKind::Poisson,
            ..Settings::default()
        };
        let filter = after(
            &settings,
            &values_of(&own_stream(settings.family, 0.1, 60, 5)),
        );
        let (forecast, mut below, mut mean) = (filter.forecast(0.9).unwrap(), 0.0, 0.0);
        for count in (0..400).map(f64::from) {
            let mut next = filter.clone();
            next.step(count).unwrap();
            let chance = next.ln_predictive().unwrap().exp();
            (below, mean) = (below + chance, mean + chance * count);
            assert_eq!(
                (below >= 0.05, below >= 0.95),
                (count >= forecast.low, count >= forecast.high)
            );
        }
        assert_close(below, 1.0, 1e-9);
        assert_close(forecast.mean, mean, 1e-9);
    }
}

#[test]
fn the_learning_rate_is_how_far_the_estimate_follows_a_value() {
    let settings = Settings {
        filter: FilterKind::Fixed,
        rates: Some(vec![0.25]),
        ..Settings::default()
    };
    assert_eq!(after(&settings, &[1.0, 2.0]).learning_rate(), 0.25);
    let quiet = after(&knowing(FamilyKind::Mean, 0.0), &[9.0; 8]);
    assert_close(quiet.learning_rate(), 1.0 / (8.0 + 4.0 / 36.0), 1e-12);
    assert_eq!(quiet.change_probability(100), 0.0);
}
