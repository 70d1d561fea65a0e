use std::sync::Arc;

use crm_core::mappings::{Mapped, Odds, Power};
use crm_core::*;

use crate::DensityOnly;

/// Mass, rate or α + d, and discount.
pub fn corners() -> impl Iterator<Item = (f64, f64, f64)> {
    let sizes = [(1e-3, 2.5), (1.0, 0.2), (1e6, 1.0), (3.0, 400.0)];
    sizes
        .into_iter()
        .flat_map(|(mass, shape)| [0.0, 1e-9, 0.4, 0.95].map(|d| (mass, shape, d)))
}

fn measures() -> Vec<Arc<dyn LevyMeasure>> {
    let mut all: Vec<Arc<dyn LevyMeasure>> = Vec::new();
    for (mass, shape, d) in corners() {
        all.push(Arc::new(GammaProcess::new(mass, shape, d).unwrap()));
        all.push(Arc::new(BetaProcess::new(mass, shape - d, d).unwrap()));
        all.push(Arc::new(BetaPrimeProcess::new(mass, shape - d, d).unwrap()));
    }
    all.push(Arc::new(StableProcess::new(2.0, 0.6).unwrap()));
    all.push(Arc::new(LomaxProcess::new(2.0, 30.0).unwrap()));
    all
}

#[track_caller]
fn assert_close(ours: f64, other: f64, what: &dyn std::fmt::Debug) {
    assert!(
        (ours - other).abs() <= 1e-9 * other.abs(),
        "{what:?}: {ours:e} against {other:e}"
    );
}

#[test]
fn each_closed_form_agrees_with_the_generic_path() {
    for measure in measures() {
        let (known, generic) = (
            Process::new(measure.clone()).unwrap(),
            Process::new(DensityOnly(measure.clone())).unwrap(),
        );
        assert!((known.discount() - generic.discount()).abs() < 1e-13);
        for z in [-200.0, -20.0, -6.0, -1.0, 0.0] {
            assert_close(
                known.ln_tail_mass(z).unwrap().exp(),
                generic.ln_tail_mass(z).unwrap().exp(),
                &(&measure, z),
            );
        }
        let mut likelihoods: Vec<Arc<dyn Likelihood>> =
            vec![Arc::new(Poisson), Arc::new(OddsBernoulli)];
        if measure.support() == Support::UNIT {
            likelihoods.extend([
                Arc::new(Bernoulli) as _,
                Arc::new(NegativeBinomial::new(0.3).unwrap()) as _,
            ]);
        }
        for likelihood in &likelihoods {
            for (n, ln_scale) in [
                (1.0, 0.0),
                (1e12, 0.0),
                (7.0, -0.1),
                (7.0, -2.0),
                (1e4, -3.0),
                (1e4, -900.0),
            ] {
                let usage = Usage::new(likelihood, f64::ln(n));
                let [ours, other] = [&known, &generic]
                    .map(|process| process.ln_scaled_integral(&usage, ln_scale, 1e-12).unwrap());
                assert_close(
                    (ours - other).exp(),
                    1.0,
                    &(&measure, likelihood, n, ln_scale),
                );
            }
        }
        if let Some(ln_slope) = measure.closed_forms().ln_laplace_slope(1.0) {
            let integral = generic
                .ln_integral(
                    |weight| weight.ln() - (weight.ln() + 1.0).exp(),
                    &[-1.0],
                    1e-12,
                )
                .unwrap();
            assert_close(ln_slope.exp(), integral.exp(), &measure);
        }
        if let Some(mean) = known.mean_mass() {
            assert_close(
                mean,
                generic
                    .ln_integral(|weight| weight.ln(), &[], 1e-12)
                    .unwrap()
                    .exp(),
                &measure,
            );
        }
        assert!(
            known.lies_below(&known.envelope()) && generic.lies_below(&generic.envelope()),
            "{measure:?}"
        );
    }
}

#[test]
fn a_mapped_measure_has_the_image_density() {
    let beta = BetaProcess::new(2.0, 0.7, 0.3).unwrap();
    let (odds, prime) = (
        Mapped::measure(beta, Odds).unwrap(),
        BetaPrimeProcess::from(beta),
    );
    let squared = Mapped::measure(
        StableProcess::new(1.0, 0.5).unwrap(),
        Power::new(2.0).unwrap(),
    )
    .unwrap();
    for weight in [1e-5, 0.7, 1e9].map(Weight::new) {
        assert_close(odds.ln_density(weight), prime.ln_density(weight), &weight);
        // The tail mass θ^(−1/2)/√π becomes θ^(−1/4)/√π.
        assert_close(
            squared.ln_density(weight),
            (0.25 / std::f64::consts::PI.sqrt()).ln() - 1.25 * weight.ln(),
            &weight,
        );
    }
    assert_eq!(odds.support(), Support::POSITIVE);
    assert!(matches!(
        Mapped::measure(prime, Odds),
        Err(Error::OutsideSupport { .. })
    ));
}

#[test]
fn a_bad_parameter_is_named_with_its_value() {
    for bad in [f64::NAN, f64::INFINITY, -1.0, 0.0] {
        let error = GammaProcess::new(1.0, bad, 0.0).unwrap_err();
        assert_eq!((error.name, error.value.to_bits()), ("rate", bad.to_bits()));
    }
    assert_eq!(
        BetaProcess::new(1.0, -0.5, 0.5).unwrap_err().name,
        "concentration"
    );
    assert_eq!(StableProcess::new(1.0, 0.0).unwrap_err().name, "discount");
    assert_eq!(
        check_count("level", MAX_COUNT + 1).unwrap_err().name,
        "level"
    );
}

#[test]
fn a_density_with_finite_or_too_much_mass_is_refused() {
    #[derive(Debug)]
    struct PowerOf(f64);

    impl LevyMeasure for PowerOf {
        fn ln_density(&self, weight: Weight) -> f64 {
            self.0 * weight.ln()
        }

        fn support(&self) -> Support {
            Support::UNIT
        }
    }

    for power in [-0.5, -2.0, f64::NAN] {
        assert!(matches!(
            Process::new(PowerOf(power)),
            Err(Error::NotALevyMeasure { .. })
        ));
    }
}

#[cfg(feature = "serde")]
#[test]
fn stored_parameters_are_validated_again() {
    let gamma = GammaProcess::new(2.0, 3.0, 0.5).unwrap();
    let text = serde_json::to_string(&gamma).unwrap();
    assert_eq!(serde_json::from_str::<GammaProcess>(&text).unwrap(), gamma);
    assert!(serde_json::from_str::<GammaProcess>(&text.replace("0.5", "1.5")).is_err());
}
