//! A Lévy measure as marks V, each scaled by e^(−t) at a point t of a Poisson process.

use super::{Source, WeightLaw};
use crate::{Error, Process};

/// What the Bondesson and decoupled Bondesson representations share.
///
/// If θν(θ) falls from a finite c at 0, then ν is the intensity of V e^(−t), where the t are a
/// Poisson process of rate c and P(V > θ) = θν(θ)/c (Bondesson, 1982).
#[derive(Clone, Debug)]
pub struct BondessonForm {
    /// The process that has this form.
    pub source: Source,
    /// c.
    pub rate: f64,
    /// The law of V.
    pub mark: WeightLaw,
}

impl BondessonForm {
    /// The form of `process`, or of one that maps to it. `name` is for the error.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if there is a discount, or θν(θ) rises anywhere.
    pub fn new(process: &Process, name: &'static str) -> Result<Self, Error> {
        if process.discount() > 0.0 {
            return Err(Error::unavailable(
                name,
                "with a discount, θν(θ) has no finite limit at 0",
            ));
        }
        let (source, mark) = match Source::find(process, |process| {
            process.measure().closed_forms().bondesson_mark()
        }) {
            Some((source, law)) => (source, WeightLaw::Standard(law)),
            None if process.tapers() => {
                let cdf = |z: f64| -process.ln_taper(z).exp_m1();
                (
                    process.clone().into(),
                    WeightLaw::from_cdf(cdf, process.taper_range(), process.support())?,
                )
            }
            None => return Err(Error::unavailable(name, "θν(θ) must fall as θ rises")),
        };
        Ok(Self {
            rate: source.process().ln_coefficient().exp(),
            source,
            mark,
        })
    }
}
