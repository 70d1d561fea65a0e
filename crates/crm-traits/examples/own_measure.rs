//! Defines a Lévy measure with a validated parameter, ready for the other `crm-*` crates.

use crm_traits::{Interval, LevyMeasure, ParameterError, Support, Weight};

/// A power law with its weights kept below a cap: ν(θ) = θ^(−3/2) (cap − θ).
#[derive(Debug)]
struct Capped {
    cap: f64,
    support: Support,
}

impl Capped {
    fn new(cap: f64) -> Result<Self, ParameterError> {
        let cap = Interval::POSITIVE.at_most(1.0).check("cap", cap)?;
        Ok(Self {
            cap,
            support: Support::below(cap)?,
        })
    }
}

impl LevyMeasure for Capped {
    fn ln_density(&self, weight: Weight) -> f64 {
        -1.5 * weight.ln() + (self.cap - weight.value()).ln()
    }

    fn support(&self) -> Support {
        self.support
    }
}

fn main() -> Result<(), ParameterError> {
    let measure = Capped::new(0.5)?;
    for ln_weight in [-1.0, -10.0, -1000.0] {
        println!(
            "ln ν(e^{ln_weight}) = {:.3}",
            measure.ln_density(Weight::from_ln(ln_weight))
        );
    }
    if let Err(error) = Capped::new(2.0) {
        println!("refused: {error}");
    }
    Ok(())
}
