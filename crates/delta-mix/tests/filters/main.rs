//! The filters, the bank, the error analysis and the fits, as a user sees them.

mod analysis;
mod traces;

use delta_mix::family::Mean;
use delta_mix::simulate::{Draw, Generator, Step};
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
