//! The exact filter's list of nodes, which grows and shrinks.

use crm_traits::family::ConjugateFamily;

use super::{Filter, MAX_EXACT_NODES};
use crate::Error;
use crate::engine::{Chunk, Slot};

/// Moving the remaining nodes up costs more than a step, so it is not done at each.
const PRUNING_PERIOD: u64 = 16;

impl<F: ConjugateFamily> Filter<F> {
    /// Makes room for one more node of the exact filter.
    pub(super) fn grow(&mut self) -> Result<(), Error> {
        if self.nodes >= MAX_EXACT_NODES {
            return Err(Error::TooManyNodes {
                limit: MAX_EXACT_NODES,
            });
        }
        if self.nodes == 4 * self.chunks.len() {
            let spare = Slot {
                weight: 0.0,
                ..self.slot(0)
            };
            self.chunks.push(Chunk::of(&[spare]));
        }
        self.nodes += 1;
        Ok(())
    }

    /// Drops the exact filter's light nodes, on every [`PRUNING_PERIOD`]th step.
    pub(super) fn prune(&mut self, pruning: f64) {
        if !self.steps.is_multiple_of(PRUNING_PERIOD) {
            return;
        }
        let least = pruning * self.slots().map(|slot| slot.weight).fold(0.0, f64::max);
        if self.slots().all(|slot| slot.weight > least) {
            return;
        }
        let mut slots: Vec<_> = self.slots().filter(|slot| slot.weight > least).collect();
        let scale = slots.iter().map(|slot| slot.weight).sum::<f64>().recip();
        slots.iter_mut().for_each(|slot| slot.weight *= scale);
        if !slots.is_empty() {
            self.nodes = slots.len();
            self.chunks.clear();
            self.chunks.extend(slots.chunks(4).map(Chunk::of));
        }
    }
}
