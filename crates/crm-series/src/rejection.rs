//! The rejection series.

use std::sync::Arc;

use crm_core::sampling::{Atoms, Source, Terms, check_atoms};
use crm_core::{Approximation, Error, InverseTail, Process};
use crm_math::quadrature::ln_gamma_expectation;
use crm_math::random::Lanes;
use crm_traits::{Leftover, LevyMeasure, Removal, Representation, SeriesRemainder, Weight};
use rand::RngExt;
use rand_distr::{Beta, Poisson};

use crate::{BLOCK, TOLERANCE, blocks};

/// θₖ = μ⁻(Γₖ) for an envelope μ ≥ ν, kept with probability ν/μ there (Rosiński, 2001).
///
/// Level K has at most K atoms, heaviest first. The default envelope is [`Process::envelope`]: the
/// Lomax process for gamma at d = 0, and otherwise ν's leading term. Where that is not above ν, as
/// for the beta process with α + d < 1, ν is its own envelope and every term is kept.
///
/// ```
/// use crm_series::crm_core::GammaProcess;
/// use crm_series::{Approximation, Rejection};
///
/// let series = Rejection::new(GammaProcess::new(1.0, 1.0, 0.0)?)?;
/// // Of the first 100 terms, Euler's constant is the number rejected.
/// assert!((100.0 - series.expected_atoms(100)? - 0.5772).abs() < 1e-4);
/// # Ok::<(), crm_series::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rejection {
    process: Process,
    envelope: InverseTail,
}

const NAME: &str = "rejection";

impl Rejection {
    /// The series for `measure`, with the default envelope.
    ///
    /// # Errors
    /// As for [`Process::new`].
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        let process = Process::new(measure)?;
        Ok(Self {
            envelope: InverseTail::new(Process::new(process.envelope())?)?,
            process,
        })
    }

    /// The series with another envelope.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if the envelope is found below the measure.
    pub fn with_envelope(self, envelope: impl LevyMeasure) -> Result<Self, Error> {
        if !self.process.lies_below(&envelope) {
            return Err(Error::unavailable(
                "rejection with this envelope",
                "the envelope must never be below ν",
            ));
        }
        Ok(Self {
            envelope: InverseTail::new(Process::new(envelope)?)?,
            ..self
        })
    }

    fn ln_acceptance(&self, weight: Weight) -> f64 {
        self.process.ln_density(weight) - self.envelope.process().ln_density(weight)
    }
}

impl Representation for Rejection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn leftover(&self) -> Leftover {
        let envelope = self.envelope.process().measure().clone();
        Source::from(self.process.clone())
            .leftover(Removal::Series(SeriesRemainder::Below(envelope)))
    }
}

impl Approximation for Rejection {
    fn has_fixed_count(&self) -> bool {
        false
    }

    /// The tail mass of ν at the last term's weight, averaged over that term.
    fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
        let ln_kept = |arrival: f64| {
            let weight = self.envelope.weight(arrival)?;
            self.process
                .ln_tail_mass(self.process.support().coordinate(weight))
        };
        let ln_mean = ln_gamma_expectation(
            |g| ln_kept(g).unwrap_or(f64::NAN),
            level as f64,
            &[],
            TOLERANCE,
        )?;
        Ok(ln_mean.exp().min(level as f64))
    }

    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        let top = self.process.inverse_tail_mass(NEGLIGIBLE_ATOMS)?;
        let envelope = self
            .envelope
            .clone()
            .tabulated(crate::greatest_arrival(level))?;
        let start = envelope.process().tail_mass(top)?;
        // From there on a rejected term costs as much time as a kept one.
        check_atoms(level as f64 - start)?;
        Ok(Arc::new(Proposals {
            series: Self {
                process: self.process.clone(),
                envelope,
            },
            start,
        }))
    }
}

/// So few atoms are expected above the weight at which proposals begin to be tested.
const NEGLIGIBLE_ATOMS: f64 = 1e-15;

#[derive(Debug)]
struct Proposals {
    series: Rejection,
    /// Before this arrival every proposal is too heavy to keep. With a tiny discount that is billions.
    start: f64,
}

impl Proposals {
    /// Passes the terms before `start`, or at most `most` terms, and returns how many.
    fn skip(&self, rng: &mut Lanes, most: u64, clock: &mut f64) -> u64 {
        let length = self.start - *clock;
        if length < 4.0 * BLOCK as f64 {
            return 0;
        }
        let count = Poisson::new(length).map_or(length, |law| rng.sample(law));
        // If the level ends among them, its last point is an order statistic of uniforms.
        let share =
            Beta::new(most as f64, count + 1.0 - most as f64).map_or(1.0, |law| rng.sample(law));
        *clock += share * length;
        most.min(count as u64)
    }
}

impl Terms for Proposals {
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        let from = from + self.skip(rng, to - from, &mut atoms.clock);
        let (mut proposals, mut tests) = ([0.0; BLOCK], [0.0; BLOCK]);
        for (first, count) in blocks(from, to) {
            atoms.clock = rng.arrivals(atoms.clock, 1.0, &mut proposals[..count]);
            self.series
                .envelope
                .sorted_in_place(&mut proposals[..count]);
            rng.exponentials(&mut tests[..count]);
            for ((term, &ln_weight), test) in (first..).zip(&proposals[..count]).zip(tests) {
                if -test < self.series.ln_acceptance(Weight::from_ln(ln_weight)) {
                    atoms.push(term, ln_weight);
                }
            }
        }
    }
}
