//! A filter's stored form. Every later release reads it, so fields may be added but never changed.

use crm_traits::family::ConjugateFamily;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Filter, MAX_EXACT_NODES};
use crate::Error;
use crate::engine::{Method, Slot, Stream, fieldwise};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredMethod {
    Adaptive { nodes: usize },
    Fixed { rates: Vec<f64> },
    Exact { pruning: f64 },
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Filter")]
struct Stored<F> {
    filter: StoredMethod,
    family: F,
    hazard: Option<f64>,
    steps: u64,
    stream: Stream<f64>,
    nodes: Vec<Slot<f64>>,
}

impl<F: ConjugateFamily + Serialize> Serialize for Filter<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let filter = match self.model.method {
            Method::Adaptive { nodes } => StoredMethod::Adaptive { nodes },
            Method::Exact { pruning } => StoredMethod::Exact { pruning },
            Method::Fixed(ref rules) => StoredMethod::Fixed {
                rates: rules.rates().to_vec(),
            },
        };
        let stored = Stored {
            filter,
            family: &self.model.family,
            hazard: self.model.hazard,
            steps: self.steps,
            stream: self.stream,
            nodes: self.slots().collect(),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: ConjugateFamily + Deserialize<'de>> Deserialize<'de> for Filter<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::<F>::deserialize(deserializer)?;
        let blank = stored.blank().map_err(de::Error::custom)?;
        if let Some(fault) = stored.fault(&blank) {
            return Err(de::Error::custom(format_args!(
                "the stored filter has {fault}"
            )));
        }
        Ok(Self::from_parts(
            blank.model,
            stored.stream,
            &stored.nodes,
            stored.steps,
        ))
    }
}

impl<F: ConjugateFamily> Stored<F> {
    /// A new filter with the stored settings.
    fn blank(&self) -> Result<Filter<F>, Error> {
        let family = self.family.clone();
        let filter = match self.filter {
            StoredMethod::Adaptive { nodes } => Filter::adaptive(family).with_nodes(nodes)?,
            StoredMethod::Fixed { ref rates } => Filter::fixed(family, rates)?,
            StoredMethod::Exact { pruning } => Filter::exact(family).with_pruning(pruning)?,
        };
        match self.hazard {
            Some(hazard) => filter.with_hazard(hazard),
            None => Ok(filter),
        }
    }

    /// What shows that no filter can have been in this state.
    fn fault(&self, blank: &Filter<F>) -> Option<&'static str> {
        let counts = match self.filter {
            StoredMethod::Exact { .. } => 1..=MAX_EXACT_NODES,
            _ => blank.nodes..=blank.nodes,
        };
        if !counts.contains(&self.nodes.len()) {
            return Some("the wrong number of nodes");
        }
        let total: f64 = self.nodes.iter().map(|slot| slot.weight).sum();
        if !((total - 1.0).abs() < 1e-6) {
            return Some("weights that do not sum to 1");
        }
        let chance = |value: f64| (0.0..=1.000_001).contains(&value);
        let size = |value: f64| (0.0..=1e200).contains(&value);
        let level = |value: f64| value.abs() <= 1.1e307;
        let node_is_sound = |slot: &Slot<f64>| {
            let node = slot.posterior;
            chance(slot.weight)
                && chance(slot.change_rate)
                && size(slot.run_length)
                && level(node.mean)
                && [node.rate, node.precision * 0.5, node.dispersion]
                    .into_iter()
                    .all(size)
                && node.rate > 0.0
        };
        let memory = self.stream.memory;
        let mut stream_is_sound = chance(self.stream.change_rate)
            && [
                memory.age,
                memory.changes,
                memory.spread,
                memory.noise_variance,
                memory.misfits,
            ]
            .into_iter()
            .all(size)
            && memory.dispersion.abs() <= 1.0;
        fieldwise!(value in self.stream => stream_is_sound &= level(value));
        if !(stream_is_sound && self.nodes.iter().all(node_is_sound)) {
            return Some("a number out of range");
        }
        // Only the family knows what its nodes may hold, so it is asked to use each.
        let prior = self.family.prior(&memory);
        let is_usable = |slot: &Slot<f64>| {
            let density = self
                .family
                .density(self.family.refresh(slot.posterior, prior), 1.0);
            let estimate = self.family.estimate(slot.posterior);
            density.factor > 0.0
                && (density.factor + density.exponent + estimate.mean).is_finite()
                && estimate.variance >= 0.0
        };
        (!self.nodes.iter().all(is_usable)).then_some("a node that its family cannot use")
    }
}
