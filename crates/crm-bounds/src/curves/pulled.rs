//! A likelihood for the weights before they are mapped.

use std::sync::Arc;

use crm_traits::{Likelihood, LikelihoodForm, Mapping, Support, Weight};
use rand::Rng;

/// A likelihood seen through mappings: π(f(θ)).
#[derive(Debug)]
pub struct Pulled {
    pub likelihood: Arc<dyn Likelihood>,
    pub mappings: Vec<Arc<dyn Mapping>>,
}

impl Pulled {
    pub fn image(&self, weight: Weight) -> Weight {
        self.mappings
            .iter()
            .fold(weight, |weight, mapping| mapping.apply(weight))
    }
}

impl Likelihood for Pulled {
    fn ln_rate(&self, weight: Weight) -> f64 {
        self.likelihood.ln_rate(self.image(weight))
    }

    fn support(&self) -> Support {
        let invert = |limit, mapping: &Arc<dyn Mapping>| mapping.invert(limit);
        Support::up_to(
            self.mappings
                .iter()
                .rev()
                .fold(self.likelihood.support().limit(), invert),
        )
    }

    fn sample_positive(&self, weight: Weight, rng: &mut dyn Rng) -> Option<u64> {
        self.likelihood.sample_positive(self.image(weight), rng)
    }

    fn form(&self) -> Option<LikelihoodForm> {
        self.mappings
            .iter()
            .rev()
            .try_fold(self.likelihood.form()?, |form, mapping| {
                mapping.pull_back(form)
            })
    }
}
