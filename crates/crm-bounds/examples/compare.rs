//! Prints, as Markdown, the level and atoms that each representation needs for several priors.

use crm_bounds::crm_core::{Bernoulli, BetaProcess, GammaProcess, PitmanYor, Poisson};
use crm_bounds::{Error, Method, Prior};

const OBSERVATIONS: u64 = 10_000;
const TOLERANCE: f64 = 1e-3;

fn main() -> Result<(), Error> {
    let priors = [
        (
            "gamma",
            Prior::new(GammaProcess::new(3.0, 1.0, 0.0)?, Poisson)?,
        ),
        (
            "beta",
            Prior::new(BetaProcess::new(3.0, 2.0, 0.0)?, Bernoulli)?,
        ),
        ("Dirichlet", Prior::pitman_yor(PitmanYor::dirichlet(3.0)?)),
        (
            "gamma, d = 0.3",
            Prior::new(GammaProcess::new(3.0, 1.0, 0.3)?, Poisson)?,
        ),
        (
            "beta, d = 0.5",
            Prior::new(BetaProcess::new(3.0, 2.0, 0.5)?, Bernoulli)?,
        ),
    ];
    println!(
        "| | {} |",
        priors.each_ref().map(|(name, _)| *name).join(" | ")
    );
    println!("|---|{}", "--:|".repeat(priors.len()));
    for method in Method::ALL {
        let cell = |(_, prior): &(_, Prior)| match prior.choose(method, OBSERVATIONS, TOLERANCE) {
            Ok(choice) if choice.approximation.has_fixed_count() => {
                Ok(short(choice.expected_atoms))
            }
            Ok(choice) => Ok(format!(
                "{} (K = {})",
                short(choice.expected_atoms),
                short(choice.level as f64)
            )),
            Err(Error::OutOfReach { .. }) => Ok("out of reach".into()),
            Err(Error::NoBound(_)) => Ok("no bound".into()),
            Err(Error::Unavailable { .. }) => Ok("-".into()),
            Err(error) => Err(error),
        };
        let cells: Vec<String> = priors.iter().map(cell).collect::<Result<_, _>>()?;
        println!("| {} | {} |", method.name(), cells.join(" | "));
    }
    Ok(())
}

fn short(count: f64) -> String {
    if count < 1e6 {
        format!("{count:.0}")
    } else {
        format!("{count:.1e}")
    }
}
