//! Prints the tables of `docs/tracking.md`: how close each filter comes to the exact one on the
//! model's own streams. Run it with `--release`.

use delta_mix::analysis::LevelModel;
use delta_mix::family::{AnyFamily, Bernoulli, Gaussian, Mean, Poisson, Variance};
use delta_mix::simulate::{Draw, Generator, Step};
use delta_mix::{Error, FamilyKind, Filter, Settings};
use rand::SeedableRng;
use rand::rngs::StdRng;

const HAZARDS: [f64; 3] = [0.001, 0.01, 0.1];

/// A stream with its truth, scored after its first hundred changes.
struct Trial {
    hazard: f64,
    steps: Vec<Step>,
    from: usize,
    truth: fn(&Step) -> f64,
}

/// The mean squared error of the estimates, and the mean log predictive density.
struct Score {
    error: f64,
    ln_density: f64,
}

impl Trial {
    fn new(family: impl Draw, hazard: f64) -> Result<Self, Error> {
        let from = (100.0 / hazard) as usize;
        let generator = Generator::new(family, hazard, StdRng::seed_from_u64(1))?;
        Ok(Self {
            hazard,
            steps: generator.take(from + (2 * from).max(50_000)).collect(),
            from,
            truth: |step| step.segment.mean,
        })
    }

    fn score(&self, mut filter: Filter) -> Result<Score, Error> {
        let (mut error, mut ln_density) = (0.0, 0.0);
        for (index, step) in self.steps.iter().enumerate() {
            filter.step(step.value)?;
            if index >= self.from
                && let (Some(estimate), Some(ln)) = (filter.estimate(), filter.ln_predictive())
            {
                error += (estimate - (self.truth)(step)).powi(2);
                ln_density += ln;
            }
        }
        let count = (self.steps.len() - self.from) as f64;
        Ok(Score {
            error: error / count,
            ln_density: ln_density / count,
        })
    }

    fn knowing(&self, filter: Filter) -> Result<Score, Error> {
        self.score(filter.with_hazard(self.hazard)?)
    }

    fn learning(&self, family: FamilyKind) -> Result<Score, Error> {
        self.score(
            Settings {
                family,
                ..Settings::default()
            }
            .build()?,
        )
    }

    /// Prints the cells that all tables share, and returns the exact filter's error.
    fn compare(&self, known: AnyFamily, kind: FamilyKind) -> Result<f64, Error> {
        let exact = self.knowing(Filter::exact(known).with_pruning(1e-9)?)?;
        let adaptive = self.knowing(Filter::adaptive(known))?;
        let (ratio, loss) = (
            adaptive.error / exact.error,
            exact.ln_density - adaptive.ln_density,
        );
        let learned = self.learning(kind)?.error / exact.error;
        print!(" {} | {ratio:.3} | {loss:.4} | {learned:.3} |", self.hazard);
        Ok(exact.error)
    }
}

fn levels() -> Result<(), Error> {
    println!(
        "| prior sd | hazard | adaptive | nats lost | `mean`, learning | `gaussian`, learning | fixed, 3 nodes |"
    );
    println!("|---|---|---|---|---|---|---|");
    for prior_sd in [1.0, 3.0, 10.0] {
        let family = Mean::new()
            .with_noise(1.0)?
            .with_prior_mean(0.0)?
            .with_prior_sd(prior_sd)?;
        for hazard in HAZARDS {
            let (trial, known) = (Trial::new(family, hazard)?, AnyFamily::Mean(family));
            print!("| {prior_sd} |");
            let exact = trial.compare(known, FamilyKind::Mean)?;
            let gaussian = trial.learning(FamilyKind::Gaussian)?.error / exact;
            let rates = LevelModel::new(hazard, 1.0, prior_sd)?.best_rates(3)?.rates;
            let fixed = trial.knowing(Filter::fixed(known, &rates)?)?.error / exact;
            println!(" {gaussian:.3} | {fixed:.2} |");
        }
    }
    Ok(())
}

fn families() -> Result<(), Error> {
    let gaussian = Gaussian::new().with_noise(1.0)?.with_shape(3.0)?;
    let gaussian = gaussian.with_prior_mean(0.0)?.with_prior_sd(3.0)?;
    let variance = Variance::new()
        .with_centre(0.0)?
        .with_prior_mean(1.0)?
        .with_prior_sd(0.3)?;
    let bernoulli = Bernoulli::new().with_prior_mean(0.5)?.with_prior_sd(0.25)?;
    let poisson = Poisson::new().with_prior_mean(10.0)?.with_prior_sd(5.0)?;
    println!("| family | hazard | adaptive | nats lost | learning |\n|---|---|---|---|---|");
    for hazard in HAZARDS {
        let spreads = Trial {
            truth: |step| step.segment.sd,
            ..Trial::new(variance, hazard)?
        };
        for (kind, known, trial) in [
            (
                FamilyKind::Gaussian,
                AnyFamily::Gaussian(gaussian),
                Trial::new(gaussian, hazard)?,
            ),
            (FamilyKind::Variance, AnyFamily::Variance(variance), spreads),
            (
                FamilyKind::Bernoulli,
                AnyFamily::Bernoulli(bernoulli),
                Trial::new(bernoulli, hazard)?,
            ),
            (
                FamilyKind::Poisson,
                AnyFamily::Poisson(poisson),
                Trial::new(poisson, hazard)?,
            ),
        ] {
            print!("| `{kind}` |");
            trial.compare(known, kind)?;
            println!();
        }
    }
    Ok(())
}

fn nodes() -> Result<(), Error> {
    let model = LevelModel::new(0.01, 1.0, 3.0)?;
    println!("| nodes | best rates | error | over the exact filter's |\n|---|---|---|---|");
    for nodes in 1..=6 {
        let best = model.best_rates(nodes)?;
        let rates: Vec<_> = best.rates.iter().map(|rate| format!("{rate:.3}")).collect();
        let error = best.mean_squared_error;
        let ratio = best
            .exact_mean_squared_error
            .map_or(f64::NAN, |exact| error / exact);
        println!(
            "| {nodes} | {} | {error:.3} | {ratio:.2} |",
            rates.join(", ")
        );
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    for table in [levels, families, nodes] {
        table()?;
        println!();
    }
    Ok(())
}
