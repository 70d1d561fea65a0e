//! The processes against reference values, their closed forms against the generic path, and data.

mod closed_forms;
mod data;
mod tail_mass;

use crm_core::{LevyMeasure, Support, Weight};

/// A measure stripped of its closed forms, as a user would define it.
#[derive(Clone, Debug)]
struct DensityOnly<M>(M);

impl<M: LevyMeasure> LevyMeasure for DensityOnly<M> {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.0.ln_density(weight)
    }

    fn support(&self) -> Support {
        self.0.support()
    }
}
