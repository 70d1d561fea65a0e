//! Thinning with a proposal of the user's choice.

use std::sync::Arc;

use crm_core::sampling::{Atoms, Source, Terms, WeightLaw, check_atoms};
use crm_core::{Approximation, Error, Process};
use crm_math::quadrature::ln_gamma_expectation;
use crm_math::random::Lanes;
use crm_math::roots;
use crm_math::special::ln_1m_exp;
use crm_traits::{Law, Leftover, Removal, RemovedShare, Representation, SeriesRemainder, Weight};

use crate::{BLOCK, TOLERANCE, blocks};

/// [`Thinning`](super::Thinning) with a given proposal. A draw costs by its level.
#[derive(Clone, Debug)]
pub struct ThinningWith {
    process: Process,
    proposal: Law,
}

impl ThinningWith {
    pub(super) fn new(process: Process, proposal: Law) -> Result<Self, Error> {
        if WeightLaw::check(proposal)? < process.support() {
            return Err(Error::OutsideSupport {
                what: "proposal",
                limit: 1.0,
            });
        }
        Ok(Self { process, proposal })
    }

    /// ln(ν/g): a proposal is kept at arrivals up to this.
    fn ln_ratio(&self, weight: Weight) -> f64 {
        self.process.ln_density(weight) - WeightLaw::ln_density(self.proposal, weight)
    }
}

impl RemovedShare for ThinningWith {
    fn ln_share(&self, weight: Weight, arrival: f64) -> f64 {
        ln_1m_exp((arrival.ln() - self.ln_ratio(weight)).min(0.0))
    }

    fn edge(&self, arrival: f64) -> Weight {
        let (support, start) = (self.process.support(), self.process.power_law_below());
        let root = roots::of_rising(
            |z| arrival.ln() - self.ln_ratio(support.weight(z)),
            start,
            1e-12,
        );
        support.weight(root.unwrap_or(start))
    }
}

impl Representation for ThinningWith {
    fn name(&self) -> &'static str {
        super::NAME
    }

    fn leftover(&self) -> Leftover {
        Source::from(self.process.clone()).leftover(Removal::Series(SeriesRemainder::Share(
            Arc::new(self.clone()),
        )))
    }
}

impl Approximation for ThinningWith {
    fn has_fixed_count(&self) -> bool {
        false
    }

    fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
        let ln_kept = |arrival: f64| {
            let edge = self.process.support().coordinate(self.edge(arrival));
            let ln_kept_share = |weight| (arrival.ln() - self.ln_ratio(weight)).min(0.0);
            self.process
                .ln_integral(ln_kept_share, &[edge], 1e-3 * TOLERANCE)
                .unwrap_or(f64::NAN)
        };
        Ok(ln_gamma_expectation(ln_kept, level as f64, &[], TOLERANCE)?
            .exp()
            .min(level as f64))
    }

    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        check_atoms(level as f64)?;
        Ok(Arc::new(self.clone()))
    }
}

impl Terms for ThinningWith {
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        for (first, count) in blocks(from, to) {
            let (mut arrivals, mut proposals) = ([0.0; BLOCK], [0.0; BLOCK]);
            atoms.clock = rng.arrivals(atoms.clock, 1.0, &mut arrivals[..count]);
            WeightLaw::Standard(self.proposal).add_ln_weights(rng, &mut proposals[..count]);
            for ((term, &ln_weight), arrival) in (first..).zip(&proposals[..count]).zip(arrivals) {
                if arrival.ln() <= self.ln_ratio(Weight::from_ln(ln_weight)) {
                    atoms.push(term, ln_weight);
                }
            }
        }
    }
}
