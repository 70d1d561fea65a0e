//! The filters, the bank, the error analysis and the fits, as a user sees them.

mod accuracy;
mod analysis;
mod bad_input;
mod bank;
mod fit;
mod outputs;
mod settings;
mod stored;
mod traces;
mod units;

use delta_mix::family::{AnyFamily, Mean};
use delta_mix::simulate::{Draw, Generator, Step};
use delta_mix::{FamilyKind, Filter, FilterKind, Settings};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// The mean family with noise 1 and prior mean 0.
fn known_mean(prior_sd: f64) -> Mean {
    let family = Mean::new().with_noise(1.0).unwrap().with_prior_mean(0.0);
    family.unwrap().with_prior_sd(prior_sd).unwrap()
}

fn stream(family: impl Draw, hazard: f64, steps: usize, seed: u64) -> Vec<Step> {
    let generator = Generator::new(family, hazard, StdRng::seed_from_u64(seed));
    generator.unwrap().take(steps).collect()
}

/// The lines of a reference table. `reference/README.md` says how they were computed.
fn table<T: serde::de::DeserializeOwned>(text: &str) -> Vec<T> {
    let rows = text.lines().map(|line| serde_json::from_str(line).unwrap());
    rows.collect()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let error = (found - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{found:?} is not {expected:?}"
    );
}

fn values_of(steps: &[Step]) -> Vec<f64> {
    steps.iter().map(|step| step.value).collect()
}

/// Every filter with every family, and nothing else given.
fn every_kind() -> impl Iterator<Item = Settings> {
    FilterKind::ALL.iter().flat_map(|&filter| {
        FamilyKind::ALL.iter().map(move |&family| Settings {
            filter,
            family,
            ..Settings::default()
        })
    })
}

/// The settings that know the model behind [`own_stream`], apart from the Gaussian shape.
fn knowing(family: FamilyKind, hazard: f64) -> Settings {
    let (noise, centre, prior_mean, prior_sd) = match family {
        FamilyKind::Gaussian | FamilyKind::Mean => (Some(2.0), None, 10.0, 6.0),
        FamilyKind::Variance => (None, Some(10.0), 2.0, 0.7),
        FamilyKind::Bernoulli => (None, None, 0.4, 0.3),
        FamilyKind::Poisson => (None, None, 8.0, 5.0),
    };
    Settings {
        family,
        hazard: Some(hazard),
        noise,
        centre,
        prior_mean: Some(prior_mean),
        prior_sd: Some(prior_sd),
        ..Settings::default()
    }
}

fn own_stream(family: FamilyKind, hazard: f64, steps: usize, seed: u64) -> Vec<Step> {
    match *knowing(family, hazard).build().unwrap().family() {
        AnyFamily::Gaussian(family) => stream(family.with_shape(4.0).unwrap(), hazard, steps, seed),
        AnyFamily::Mean(family) => stream(family, hazard, steps, seed),
        AnyFamily::Variance(family) => stream(family, hazard, steps, seed),
        AnyFamily::Bernoulli(family) => stream(family, hazard, steps, seed),
        AnyFamily::Poisson(family) => stream(family, hazard, steps, seed),
        other => panic!("no stream for {other:?}"),
    }
}

/// What the family estimates at this step.
fn truth(family: FamilyKind, step: &Step) -> f64 {
    match family {
        FamilyKind::Variance => step.segment.sd,
        _ => step.segment.mean,
    }
}

/// The filter after `values`.
fn after(settings: &Settings, values: &[f64]) -> Filter {
    let mut filter = settings.build().unwrap();
    values.iter().for_each(|&value| filter.step(value).unwrap());
    filter
}

/// The filter's whole state.
fn json(filter: &Filter) -> String {
    serde_json::to_string(filter).unwrap()
}

/// The mean squared error and log density from step `from` on.
fn score(filter: &mut Filter, family: FamilyKind, steps: &[Step], from: usize) -> (f64, f64) {
    let (mut error, mut ln_density) = (0.0, 0.0);
    for (index, step) in steps.iter().enumerate() {
        filter.step(step.value).unwrap();
        if index >= from {
            error += (filter.estimate().unwrap() - truth(family, step)).powi(2);
            ln_density += filter.ln_predictive().unwrap();
        }
    }
    let count = (steps.len() - from) as f64;
    (error / count, ln_density / count)
}
