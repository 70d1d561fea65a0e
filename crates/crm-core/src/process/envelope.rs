//! Simple measures that lie above a given one.

use std::sync::Arc;

use crm_traits::{LevyMeasure, Weight};

use super::Process;
use crate::mappings::{Mapped, Scale};
use crate::{BetaProcess, LomaxProcess, StableProcess};

impl Process {
    /// A measure μ ≥ ν with a simple tail mass, or ν itself if none of the usual ones lies above it.
    ///
    /// The usual ones are ν's leading term C θ^(−1−d) on its support, and a Lomax process where that
    /// term's tail mass is infinite.
    pub fn envelope(&self) -> Arc<dyn LevyMeasure> {
        let found = || {
            self.usual_envelope()
                .filter(|envelope| self.lies_below(envelope))
        };
        (self.measure().closed_forms().envelope().or_else(found))
            .unwrap_or_else(|| self.measure().clone())
    }

    /// Whether ν ≤ `envelope`, judged on a fine grid.
    pub fn lies_below(&self, envelope: &dyn LevyMeasure) -> bool {
        let is_below =
            |weight: Weight| !(self.ln_density(weight) > envelope.ln_density(weight) + 1e-9);
        let far_left = [-600.0, -200.0].map(|step| self.power_law_below() + step);
        let mut grid = far_left.into_iter().chain(self.0.outline.grid());
        self.support() <= envelope.support() && grid.all(|z| is_below(self.support().weight(z)))
    }

    fn usual_envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        let (ln_c, d) = (self.ln_coefficient(), self.discount());
        if self.support().is_bounded() {
            let ln_limit = self.support().limit().ln();
            let unit = BetaProcess::leading_term(ln_c - d * ln_limit, d);
            return Some(Arc::new(
                Mapped::measure(unit, Scale::from_ln(ln_limit)).ok()?,
            ));
        }
        if d > 0.0 {
            return Some(Arc::new(StableProcess::with_coefficient(ln_c, d)));
        }
        // The greatest λ with 1/(1 + λθ) above the taper, less a little for the gaps in the grid.
        let rates = self
            .0
            .outline
            .grid()
            .map(|z| ((-self.ln_taper(z)).exp_m1() + 1e-10) / z.exp());
        let rate = 0.99 * rates.fold(f64::INFINITY, f64::min);
        Some(Arc::new(LomaxProcess::new(ln_c.exp() / rate, rate).ok()?))
    }
}
