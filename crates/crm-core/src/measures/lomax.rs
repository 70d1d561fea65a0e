//! The Lomax process.

use std::sync::Arc;

use crm_math::special::ln_1p_exp;
use crm_traits::{ClosedForms, Expansion, LevyMeasure, Mapping, ParameterError, Support, Weight};

use super::{BetaPrimeProcess, BetaProcess, check_positive, expansion};
use crate::mappings::Scale;

/// The Lomax process: ν(θ) = γλ / (θ (1 + λθ)), with tail mass γλ ln(1 + 1/(λθ)).
///
/// It lies just above the gamma process with the same parameters, and serves as its envelope
/// (Campbell, Huggins, How and Broderick, 2019).
///
/// ```
/// use crm_core::{LomaxProcess, Process, Weight};
///
/// let process = Process::new(LomaxProcess::new(1.0, 1.0)?)?;
/// assert!((process.tail_mass(Weight::new(1.0))? - 2f64.ln()).abs() < 1e-15);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LomaxProcess {
    mass: f64,
    rate: f64,
    ln_rate: f64,
    ln_coefficient: f64,
}

parameters!(LomaxProcess { mass, rate });

impl LomaxProcess {
    /// The process with mass γ > 0 and rate λ > 0.
    ///
    /// # Errors
    /// Unless both lie between 1e-100 and 1e100.
    pub fn new(mass: f64, rate: f64) -> Result<Self, ParameterError> {
        let (mass, rate) = (check_positive("mass", mass)?, check_positive("rate", rate)?);
        Ok(Self {
            mass,
            rate,
            ln_rate: rate.ln(),
            ln_coefficient: (mass * rate).ln(),
        })
    }
}

impl LevyMeasure for LomaxProcess {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.ln_coefficient - weight.ln() - ln_1p_exp(weight.ln() + self.ln_rate)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        self
    }
}

impl ClosedForms for LomaxProcess {
    fn expansion(&self) -> Option<Expansion> {
        Some(expansion(self.ln_coefficient, 0.0, -self.ln_rate, |_| -1.0))
    }

    fn ln_tail_mass(&self, weight: Weight) -> Option<f64> {
        let ln_inverse = -weight.ln() - self.ln_rate;
        Some(
            self.ln_coefficient
                + if ln_inverse < -40.0 {
                    ln_inverse
                } else {
                    ln_1p_exp(ln_inverse).ln()
                },
        )
    }

    fn mean_mass(&self) -> Option<f64> {
        Some(f64::INFINITY)
    }

    fn envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        Some(Arc::new(*self))
    }

    fn preimage(&self) -> Option<(Arc<dyn LevyMeasure>, Arc<dyn Mapping>)> {
        let unscaled = BetaPrimeProcess::from(BetaProcess::leading_term(self.ln_coefficient, 0.0));
        Some((Arc::new(unscaled), Arc::new(Scale::from_ln(-self.ln_rate))))
    }
}
