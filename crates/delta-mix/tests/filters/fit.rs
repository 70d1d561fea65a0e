//! Both fits recover the parameters behind their data.

use delta_mix::family::AnyFamily;
use delta_mix::{Error, FamilyKind, Filter, Settings, fit};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, Normal};

use crate::{assert_close, knowing, known_mean, own_stream, stream, values_of};

#[test]
fn marginal_likelihood_recovers_the_model() {
    for &family in FamilyKind::ALL {
        let values = values_of(&own_stream(family, 0.04, 6000, 1));
        let blank = Settings {
            family,
            ..Settings::default()
        };
        let fitted = fit::marginal_likelihood(&blank, &values).unwrap();
        let (found, known) = (&fitted.settings, knowing(family, 0.04));
        let at_truth = fit::marginal_likelihood(&known, &values).unwrap();
        assert_eq!(at_truth.settings, known);
        assert!(fitted.ln_likelihood >= at_truth.ln_likelihood, "{family}");
        for (found, known, tolerance) in [
            (found.hazard, known.hazard, 0.35),
            (found.noise, known.noise, 0.1),
            (found.centre, known.centre, 0.01),
            (found.prior_mean, known.prior_mean, 0.15),
            (found.prior_sd, known.prior_sd, 0.2),
        ] {
            assert_close(found.unwrap_or(0.0), known.unwrap_or(0.0), tolerance);
        }
    }
}

#[test]
fn a_fit_needs_values_that_differ() {
    for values in [&[][..], &[f64::NAN], &[2.0, f64::NAN, 2.0]] {
        let refused = fit::marginal_likelihood(&Settings::default(), values);
        assert!(matches!(refused, Err(Error::TooFewValues { .. })));
    }
}

#[test]
fn a_subjects_nodes_rates_and_hazard_are_recovered() {
    let values = values_of(&stream(known_mean(5.0), 0.08, 1500, 2));
    let family = AnyFamily::Mean(known_mean(5.0));
    let (slips, rng) = (
        Normal::new(0.0, 0.05).unwrap(),
        &mut StdRng::seed_from_u64(3),
    );
    for rates in [&[0.4][..], &[0.9, 0.2], &[0.95, 0.4, 0.05]] {
        let mut predictions = vec![0.0; values.len()];
        let mut subject = Filter::fixed(family, rates)
            .unwrap()
            .with_hazard(0.1)
            .unwrap();
        subject.run(&values, &mut predictions).unwrap();
        predictions
            .iter_mut()
            .for_each(|prediction| *prediction += slips.sample(rng));
        predictions[10..20].fill(f64::NAN);

        let best = fit::predictions(&family, &values, &predictions, 4)
            .unwrap()
            .best;
        assert_eq!(best.rates.len(), rates.len(), "{best:?}");
        for (&found, &rate) in best.rates.iter().zip(rates) {
            assert_close(found, rate, 0.1);
        }
        assert_eq!(best.hazard.is_some(), rates.len() > 1);
        assert_close(best.hazard.unwrap_or(0.1), 0.1, 0.1);
        assert_close(best.response_sd, 0.05, 0.1);
    }
}
