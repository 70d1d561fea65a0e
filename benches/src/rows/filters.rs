//! Rows for the change-point filters.

use std::f64::consts::TAU;

use changepoint::rv::dist::NormalGamma;
use changepoint::{BocpdLike, BocpdTruncated};
use delta_mix::family::{Gaussian, Mean};
use delta_mix::simulate::Generator;
use delta_mix::{Bank, Error, Filter};
use nexus_stats_detection::detection::BocpdF64;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::{Scoreboard, Work};

const SEGMENT: usize = 200;
const HAZARD: f64 = 1.0 / SEGMENT as f64;
const PRIOR_SD: f64 = 3.0;
const STEPS: usize = 4000;
const STREAMS: usize = 1024;
const RATES: [f64; 3] = [0.8, 0.2, 0.025];

/// Times the rows.
pub fn run(board: &mut Scoreboard) {
    rows(board).expect("the settings and the values are valid");
}

fn known() -> Result<Mean, Error> {
    let known = Mean::new().with_noise(1.0)?.with_prior_mean(0.0)?;
    known.with_prior_sd(PRIOR_SD)
}

/// The values on which the filters are timed.
pub(super) fn jumping_levels() -> Vec<f64> {
    (known().and_then(|known| stream(known, 0))).expect("the settings are valid")
}

fn rows(board: &mut Scoreboard) -> Result<(), Error> {
    let (known, values) = (known()?, jumping_levels());
    // The hazard is given, and the prior is learned.
    let default = Filter::adaptive(Gaussian::new()).with_hazard(HAZARD)?;
    let ours = || stepping(default.clone(), &values);

    let prior = NormalGamma::new_unchecked(0.0, PRIOR_SD.powi(-2), 2.0, 2.0);
    let mut truncated = BocpdTruncated::new(SEGMENT as f64, prior);
    let peer = Work::new(STEPS as f64, || {
        values
            .iter()
            .map(|value| truncated.step(value)[0])
            .sum::<f64>()
    });
    board.compare("filter", [ours()], [("changepoint::BocpdTruncated", peer)]);

    let builder = BocpdF64::builder()
        .max_run_length(SEGMENT)
        .hazard_lambda(SEGMENT as f64);
    let mut windowed = builder.build().expect("the settings are valid");
    let peer = Work::new(STEPS as f64, || {
        values
            .iter()
            .filter(|&&value| windowed.update(value).is_ok())
            .count()
    });
    board.compare(
        "filter-windowed",
        [ours()],
        [("nexus-stats-detection, window 200", peer)],
    );

    board.compare(
        "filter-bank",
        [banked(&default, known)?],
        [("our filter", ours())],
    );

    let mut fixed = Filter::fixed(known, &RATES)?.with_hazard(HAZARD)?;
    let (mut estimates, mut plain_estimates) = (vec![0.0; STEPS], vec![0.0; STEPS]);
    fixed.run(&values, &mut estimates)?;
    plain_fixed(&values, &mut plain_estimates);
    let agree = estimates
        .iter()
        .zip(&plain_estimates)
        .all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(agree, "the plain loop is not the same filter");
    let sliced = Work::new(STEPS as f64, || fixed.run(&values, &mut estimates));
    let plain = Work::new(STEPS as f64, || plain_fixed(&values, &mut plain_estimates));
    board.compare("filter-fixed", [sliced], [("its plain loop", plain)]);

    // Learning should at most double the cost of a step: a ratio of 0.5 or more.
    let given = Gaussian::new().with_noise(1.0)?.with_shape(8.0)?;
    let given = Filter::adaptive(given.with_prior_mean(0.0)?.with_prior_sd(PRIOR_SD)?);
    let learning = stepping(Filter::adaptive(Gaussian::new()), &values);
    let given = stepping(given.with_hazard(HAZARD)?, &values);
    board.compare(
        "filter-learning",
        [learning],
        [("our filter, everything given", given)],
    );
    Ok(())
}

/// Values whose level changes every [`SEGMENT`] steps.
fn stream(family: Mean, seed: u64) -> Result<Vec<f64>, Error> {
    let mut rng = StdRng::seed_from_u64(seed);
    let mut values = Vec::with_capacity(STEPS);
    while values.len() < STEPS {
        values.extend(
            Generator::new(family, 0.0, &mut rng)?
                .take(SEGMENT)
                .map(|step| step.value),
        );
    }
    Ok(values)
}

fn stepping(mut filter: Filter<Gaussian>, values: &[f64]) -> Work<'_> {
    Work::new(values.len() as f64, move || {
        values.iter().try_for_each(|&value| filter.step(value))?;
        Ok::<_, Error>(filter.estimate())
    })
}

/// Each stream reads one long series from a place of its own.
fn banked(filter: &Filter<Gaussian>, family: Mean) -> Result<Work<'static>, Error> {
    let series = stream(family, 1)?.repeat(2);
    let mut bank = Bank::new(filter, STREAMS)?;
    let mut time = 0;
    Ok(Work::new(STREAMS as f64, move || {
        time = (time + 1) % STEPS;
        bank.step(&series[time..time + STREAMS])
    }))
}

/// The published filter as one would write it for three rules and noise 1.
fn plain_fixed(values: &[f64], estimates: &mut [f64]) -> f64 {
    let advance = [0, 1].map(|i| (RATES[i + 1].recip() - RATES[i].recip()).recip().min(1.0));
    let exponents = RATES.map(|rate| -0.5 / (1.0 + rate));
    let factors = RATES.map(|rate| (TAU * (1.0 + rate)).sqrt().recip());
    let (mut means, mut weights) = ([0.0; 3], [1.0, 0.0, 0.0]);
    let mut ln_likelihood = 0.0;
    for (&value, estimate) in values.iter().zip(estimates) {
        let [a, b, c] = weights.map(|weight| weight * (1.0 - HAZARD));
        weights = [
            HAZARD + a * (1.0 - advance[0]),
            a * advance[0] + b * (1.0 - advance[1]),
            b * advance[1] + c,
        ];
        for i in 0..3 {
            let error: f64 = value - means[i];
            weights[i] *= factors[i] * (exponents[i] * error * error).exp();
            means[i] += RATES[i] * error;
        }
        let total: f64 = weights.iter().sum();
        weights = weights.map(|weight| weight / total);
        *estimate = (0..3).map(|i| weights[i] * means[i]).sum();
        ln_likelihood += total.ln();
    }
    ln_likelihood
}
