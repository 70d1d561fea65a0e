//! The thinning series.

mod proposal;

use std::sync::Arc;

use crm_core::sampling::{Atoms, Source, Terms};
use crm_core::{Approximation, Error, Process};
use crm_math::quadrature::{Cumulative, ln_gamma_expectation};
use crm_math::random::Lanes;
use crm_math::special::{ln_1m_exp, ln_add_exp};
use crm_traits::{Law, Leftover, LevyMeasure, Removal, Representation, SeriesRemainder, Tilt};
use rand::RngExt;
use rand_distr::{Exp1, Gamma};

pub use proposal::ThinningWith;

/// θₖ = Vₖ ~ g, kept if ν(Vₖ)/g(Vₖ) ≥ Γₖ (Rosiński, 2001).
///
/// The proposal is g ∝ θν(θ), or θν(θ)/(1 + θ) if ν has a heavy tail. Nearly all late terms are
/// dropped, so the sampler jumps over them: a draw costs by its atoms, and a level of 10¹² is cheap.
///
/// ```
/// use crm_series::crm_core::GammaProcess;
/// use crm_series::{Approximation, Thinning};
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let sampler = Thinning::new(GammaProcess::new(1.0, 1.0, 0.0)?)?.sampler(1_000_000_000_000)?;
/// assert!(StdRng::seed_from_u64(1).sample(&sampler).len() < 60);
/// # Ok::<(), crm_series::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Thinning {
    process: Process,
    tilt: Tilt,
    /// ln ∫ qν, for the tilt q.
    ln_total: f64,
}

const NAME: &str = "thinning";

impl Thinning {
    /// The series for `measure`.
    ///
    /// # Errors
    /// As for [`Process::new`], or if the proposal cannot be normalised.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        let process = Process::new(measure)?;
        let tilt = process.tilt();
        let ln_total =
            process.ln_integral(|weight| tilt.ln_value(weight), &process.tilt_marks(), 1e-13)?;
        Ok(Self {
            process,
            tilt,
            ln_total,
        })
    }

    /// The series with `proposal` as g.
    ///
    /// # Errors
    /// If the law's parameters are not positive, or it cannot propose every weight of the process.
    pub fn with_proposal(self, proposal: Law) -> Result<ThinningWith, Error> {
        ThinningWith::new(self.process, proposal)
    }

    /// The z above which a proposal is dropped at this arrival.
    fn edge(&self, arrival: f64) -> f64 {
        self.process
            .support()
            .coordinate(self.tilt.invert(self.ln_total - arrival.ln()))
    }

    /// ∫ qν up to each z.
    fn proposal(&self, tolerance: f64) -> Result<Cumulative, Error> {
        Ok(self.process.cumulative(
            |weight| self.tilt.ln_value(weight),
            &self.process.tilt_marks(),
            tolerance,
        )?)
    }
}

impl Representation for Thinning {
    fn name(&self) -> &'static str {
        NAME
    }

    fn leftover(&self) -> Leftover {
        let remainder = SeriesRemainder::Thinned {
            tilt: self.tilt,
            ln_total: self.ln_total,
        };
        Source::from(self.process.clone()).leftover(Removal::Series(remainder))
    }
}

impl Approximation for Thinning {
    fn has_fixed_count(&self) -> bool {
        false
    }

    /// ∫ min(ν, Γ_K g), averaged over Γ_K.
    fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
        let proposal = self.proposal(0.01 * crate::TOLERANCE)?;
        let ln_kept = |arrival: f64| {
            let edge = self.edge(arrival);
            let ln_light = arrival.ln() + proposal.ln_value(edge) - self.ln_total;
            self.process
                .ln_tail_mass(edge)
                .map_or(f64::NAN, |ln_heavy| ln_add_exp(ln_light, ln_heavy))
        };
        let kink = self.ln_total.exp();
        Ok(
            ln_gamma_expectation(ln_kept, level as f64, &[kink], crate::TOLERANCE)?
                .exp()
                .min(level as f64),
        )
    }

    fn terms(&self, _: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(Jumps {
            series: self.clone(),
            proposal: self.proposal(1e-13)?,
        }))
    }
}

#[derive(Debug)]
struct Jumps {
    series: Thinning,
    proposal: Cumulative,
}

impl Terms for Jumps {
    /// The edge only falls, so a proposal above an earlier edge is sure to be dropped. The terms
    /// until the next one below that edge are a geometric number, and are passed in one step.
    fn append(&self, rng: &mut Lanes, mut term: u64, to: u64, atoms: &mut Atoms) {
        let ln_total = self.proposal.ln_total();
        let (mut ln_below, mut rate, mut refresh_at) = (ln_total, f64::INFINITY, 0.0);
        while term < to {
            if atoms.clock > refresh_at {
                ln_below = self
                    .proposal
                    .ln_value(self.series.edge(atoms.clock))
                    .min(ln_total);
                (rate, refresh_at) = (-ln_1m_exp(ln_below - ln_total), 1.1 * atoms.clock);
            }
            let dropped = (rng.sample::<f64, _>(Exp1) / rate.abs()) as u64;
            let step = dropped.saturating_add(1).min(to - term);
            atoms.clock += Gamma::new(step as f64, 1.0).map_or(0.0, |law| rng.sample(law));
            term += step;
            if step > dropped {
                let z = self.proposal.inverse(ln_below - rng.sample::<f64, _>(Exp1));
                let weight = self.series.process.support().weight(z);
                if self.series.tilt.ln_value(weight) + atoms.clock.ln() <= ln_total {
                    atoms.push(term, weight.ln());
                }
            }
        }
    }
}
