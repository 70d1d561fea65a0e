//! Every representation: its set-up, a draw of about 1,000 atoms, and a bound.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use crm_bounds::crm_core::*;
use crm_bounds::{Method, Prior};
use rand::SeedableRng;
use rand::rngs::SmallRng;

/// The same measure with no closed forms, as a user would define it.
#[derive(Debug)]
struct UserDefined(GammaProcess);

impl LevyMeasure for UserDefined {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.0.ln_density(weight)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }
}

fn priors() -> Result<[(&'static str, Prior); 8], Error> {
    let (gamma, discounted) = (
        GammaProcess::new(50.0, 1.0, 0.0)?,
        GammaProcess::new(2.0, 1.0, 0.5)?,
    );
    Ok([
        ("gamma", Prior::new(gamma, Poisson)?),
        ("user-gamma", Prior::new(UserDefined(gamma), Poisson)?),
        ("gamma-discount", Prior::new(discounted, Poisson)?),
        (
            "user-gamma-discount",
            Prior::new(UserDefined(discounted), Poisson)?,
        ),
        (
            "beta",
            Prior::new(BetaProcess::new(20.0, 2.5, 0.0)?, Bernoulli)?,
        ),
        (
            "beta-discount",
            Prior::new(BetaProcess::new(2.0, 2.5, 0.5)?, Bernoulli)?,
        ),
        ("dirichlet", Prior::pitman_yor(PitmanYor::dirichlet(50.0)?)),
        ("pitman-yor", Prior::pitman_yor(PitmanYor::new(1.0, 0.5)?)),
    ])
}

fn main() -> Result<(), Error> {
    let brief = Duration::from_millis(100);
    let mut criterion = Criterion::default()
        .warm_up_time(brief)
        .measurement_time(3 * brief)
        .sample_size(10)
        .nresamples(2000)
        .configure_from_args();
    let mut rng = SmallRng::seed_from_u64(1);
    for (name, prior) in priors()? {
        for method in Method::ALL {
            let Ok(approximation) = prior.approximation(method) else {
                continue;
            };
            let is_enough = |level| {
                approximation
                    .expected_atoms(level)
                    .map(|atoms| atoms >= 1000.0)
            };
            let level = crm_math::roots::first_true(is_enough, 0, MAX_COUNT)?;
            let mut group = criterion.benchmark_group(format!("{name}/{}", method.name()));
            group.bench_function("set-up", |b| {
                b.iter(|| prior.approximation(method)?.sampler(black_box(level)))
            });
            if prior.error_model(method).is_ok() {
                group.bench_function("bound", |b| {
                    b.iter(|| prior.bound(method, 1000, black_box(level)))
                });
            }
            let sampler = approximation.sampler(level)?;
            let mut draw = sampler.buffer();
            group.throughput(Throughput::Elements(1000));
            group.bench_function("draw", |b| {
                b.iter(|| sampler.fill(&mut rng, black_box(&mut draw)))
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
