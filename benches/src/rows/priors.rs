//! Rows for the random measures: samplers, bounds and plans.
//!
//! Our samplers give log weights. Their rows include turning those into the weights that peers give.

use std::hint::black_box;

use changepoint::rv::dist::UnitPowerLaw;
use changepoint::rv::traits::InverseCdf;
use crm_bounds::crm_core::{
    Approximation, Bernoulli, BetaProcess, GammaProcess, LevyMeasure, PitmanYor, Poisson,
};
use crm_bounds::crm_finite::NonNested;
use crm_bounds::crm_series::{Bondesson, InverseLevy, StickBreaking};
use crm_bounds::{Error, Method, Prior};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Exp1};

use crate::{Scoreboard, Work};

const LEVEL: usize = 1000;
const REFERENCE_BOUNDS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/crm-bounds/tests/data/bounds.jsonl"
);

/// Times the rows.
///
/// # Errors
/// If a sampler cannot be set up, or the reference table cannot be read.
pub fn run(board: &mut Scoreboard) -> Result<(), Box<dyn std::error::Error>> {
    // With c = 10 no weight of the 1,000 underflows, which would slow the peers' `exp`.
    let (gamma, beta) = (
        GammaProcess::new(10.0, 1.0, 0.0)?,
        BetaProcess::new(4.0, 2.5, 0.0)?,
    );
    board.compare(
        "gamma-bondesson",
        [ours(&Bondesson::new(gamma)?)?],
        [("plain loop", series_loop(Exp1, 1.0))],
    );
    let marks = rand_distr::Beta::new(1.0, black_box(1.5)).expect("the shapes are positive");
    board.compare(
        "beta-bondesson",
        [ours(&Bondesson::new(beta)?)?],
        [("plain loop, Beta marks", series_loop(marks, 1.0))],
    );
    board.compare(
        "stick-breaking",
        [ours(&StickBreaking::new(PitmanYor::dirichlet(5.0)?))?],
        stick_peers(5.0),
    );

    let (mut warm, mut cold) = (Vec::new(), Vec::new());
    for d in [0.0, 0.5] {
        warm.push(ours(&InverseLevy::new(GammaProcess::new(2.0, 1.0, d)?)?)?);
        warm.push(ours(&InverseLevy::new(BetaProcess::new(2.0, 2.0, d)?)?)?);
        cold.push(from_scratch(move |mass| {
            Ok(GammaProcess::new(mass, 1.0, d)?)
        }));
        cold.push(from_scratch(move |mass| {
            Ok(BetaProcess::new(mass, 2.0, d)?)
        }));
    }
    board.compare(
        "inverse-levy",
        warm,
        [("plain loop", series_loop(Exp1, 1.0))],
    );
    board.compare(
        "inverse-levy-cold",
        cold,
        [("1,800 atoms of the plain loop", series_loop(Exp1, 1800.0))],
    );

    let law =
        rand_distr::Gamma::new(black_box(1.0 / LEVEL as f64), 1.0).expect("the shape is positive");
    let peer = filling(1.0, move |rng, weights| {
        weights.fill_with(|| law.sample(rng))
    });
    board.compare(
        "non-nested",
        [ours(&NonNested::new(GammaProcess::new(1.0, 1.0, 0.0)?)?)?],
        [("rand_distr::Gamma loop", peer)],
    );

    board.compare(
        "bound",
        std::fs::read_to_string(REFERENCE_BOUNDS)?
            .lines()
            .map(bound),
        [("120,000 atoms of the plain loop", series_loop(Exp1, 12e4))],
    );
    let plan = Work::new(1.0, || {
        Prior::new(GammaProcess::new(1.0, 1.0, black_box(0.3))?, Poisson)?.plan(10_000, 1e-3)
    });
    board.compare(
        "plan",
        [plan],
        [("2,500,000 atoms of the plain loop", series_loop(Exp1, 25e5))],
    );
    Ok(())
}

fn ours(approximation: &dyn Approximation) -> Result<Work<'static>, Error> {
    let sampler = approximation.sampler(LEVEL as u64)?;
    let mut draw = sampler.buffer();
    Ok(filling(1.0, move |rng, weights| {
        sampler.fill(rng, &mut draw);
        draw.weights_into(weights);
    }))
}

/// Work that fills a buffer of weights, timed per `atoms` of them.
fn filling(atoms: f64, mut fill: impl FnMut(&mut SmallRng, &mut [f64]) + 'static) -> Work<'static> {
    let (mut rng, mut weights) = (SmallRng::seed_from_u64(1), vec![0.0; LEVEL]);
    Work::new(LEVEL as f64 / atoms, move || {
        fill(&mut rng, &mut weights);
        black_box(&mut weights);
    })
}

/// Bondesson's series at c = 10, one atom at a time.
fn series_loop(marks: impl Distribution<f64> + 'static, atoms: f64) -> Work<'static> {
    let gap = black_box(0.1);
    filling(atoms, move |rng, weights| {
        let mut time = 0.0;
        for weight in weights {
            time += gap * rng.sample::<f64, _>(Exp1);
            *weight = marks.sample(rng) * (-time).exp();
        }
    })
}

fn stick_peers(alpha: f64) -> [(&'static str, Work<'static>); 2] {
    let power = black_box(alpha.recip());
    let law = UnitPowerLaw::new(black_box(alpha)).expect("the concentration is positive");
    // `rv` draws by this inverse, but takes the generators of an older `rand`.
    [
        ("loop on U^(1/α)", stick_loop(move |u| u.powf(power))),
        ("rv::dist::UnitPowerLaw", stick_loop(move |u| law.invcdf(u))),
    ]
}

fn stick_loop(share_left: impl Fn(f64) -> f64 + 'static) -> Work<'static> {
    filling(1.0, move |rng, weights| {
        let mut left = 1.0;
        for weight in weights {
            let share = share_left(rng.random());
            *weight = left * (1.0 - share);
            left *= share;
        }
    })
}

/// New parameters, then 100 weights.
fn from_scratch<M: LevyMeasure>(
    measure: impl Fn(f64) -> Result<M, Error> + 'static,
) -> Work<'static> {
    let (mut rng, mut weights) = (SmallRng::seed_from_u64(1), [0.0; 100]);
    Work::new(1.0, move || {
        let series = measure(rng.random_range(1.0..3.0)).and_then(InverseLevy::new);
        series
            .and_then(|series| series.fill_once(&mut rng, &mut weights))
            .expect("the parameters are valid");
        crm_math::vector::exp_in_place(&mut weights);
        black_box(&mut weights);
    })
}

/// One row of the reference table, from its parameters to its three bounds.
fn bound(line: &str) -> Work<'static> {
    let row: serde_json::Value = serde_json::from_str(line).expect("the table is JSON");
    let [mass, rate, alpha, d, n, k] = [
        "mass",
        "rate",
        "concentration",
        "discount",
        "observations",
        "level",
    ]
    .map(|key| row[key].as_f64().unwrap_or(0.0));
    let method = Method::ALL
        .into_iter()
        .find(|method| row["rep"] == method.name())
        .expect("the method exists");
    let prior = move || match row["process"].as_str() {
        Some("gamma") => Prior::new(GammaProcess::new(mass, rate, d)?, Poisson),
        Some("beta") => Prior::new(BetaProcess::new(mass, alpha, d)?, Bernoulli),
        _ => Ok(Prior::pitman_yor(PitmanYor::dirichlet(alpha)?)),
    };
    Work::new(1.0, move || {
        prior()
            .and_then(|prior| prior.bound(method, n as u64, k as u64))
            .expect("the row has a bound")
    })
}
