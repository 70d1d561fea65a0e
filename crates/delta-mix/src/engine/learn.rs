//! Online EM for the hazard and the prior.
//!
//! Each node carries the rate of changes so far, given that it is the true one. Their weighted mean
//! looks back over the whole stream, with all the hindsight that there is.

use crm_traits::family::{ConjugateFamily, Learning, Memory, Real};

use super::layout::Fold;
use super::step::{Pass, Stages};
use super::{Chunk, Layout, Model, Stream, fieldwise};

/// Learning stops slowing down after this many values, so that a stream can still drift.
const MAX_AGE: f64 = 1e6;
/// A learned hazard starts as if one change had been seen in this many steps.
const FIRST_SEGMENT: f64 = 50.0;
/// It may rise by this much a step, so that it is not blamed for a prior that is still wrong.
const HAZARD_RAMP: f64 = 5e-4;
/// Above this, it would explain noise as change.
const MAX_LEARNED_HAZARD: f64 = 0.5;
/// The change rate forgets at this multiple of 1/age. A plain average would never forget the
/// guesses that it made while the hazard was still wrong.
const HAZARD_PACE: f64 = 3.0;
/// It also forgets within about this many changes. A hazard that is far too high hides the evidence
/// against it, and needs that many more rounds of EM to come down.
const HAZARD_WINDOW: f64 = 40.0;

/// The rate of one change in all that has been seen. It keeps a learned hazard away from 0.
#[inline(always)]
fn one_change<R: Real>(memory: &Memory<R>) -> R {
    (memory.age + FIRST_SEGMENT).recip()
}

/// Counts `values` more, seen under `hazard`.
#[inline(always)]
pub(super) fn grow_older<R: Real>(memory: &mut Memory<R>, values: f64, hazard: R) {
    memory.age = (memory.age + values).at_most(MAX_AGE);
    memory.changes = memory.age * hazard;
}

impl<F: ConjugateFamily> Model<F> {
    /// The hazard for the next step of a stream.
    #[inline(always)]
    pub fn hazard<R: Real>(&self, stream: &Stream<R>) -> R {
        if let Some(hazard) = self.hazard {
            return stream.change_rate.constant(hazard);
        }
        let limit =
            (stream.memory.age * HAZARD_RAMP + FIRST_SEGMENT.recip()).at_most(MAX_LEARNED_HAZARD);
        (stream.change_rate + one_change(&stream.memory)).min(limit)
    }

    /// The part of the change rates that the next value replaces.
    #[inline(always)]
    pub(super) fn forgetting<R: Real>(&self, stream: &Stream<R>) -> R {
        match self.hazard {
            Some(_) => stream.change_rate.constant(0.0),
            None => {
                one_change(&stream.memory) * HAZARD_PACE
                    + stream.change_rate * HAZARD_WINDOW.recip()
            }
        }
    }

    /// Whether the family learns anything that the filter uses.
    #[inline(always)]
    pub(super) fn learns_family(&self, is_fixed: bool) -> bool {
        let unused = if is_fixed {
            Learning::Prior
        } else {
            Learning::Nothing
        };
        self.family.learning() > unused
    }
}

impl<L: Layout, F: ConjugateFamily> Stages<'_, L, F> {
    /// The E step: averages over the weighted nodes.
    #[inline(always)]
    pub fn expect(
        self,
        pass: &mut Pass<L::Streams>,
        stream: &mut Stream<L::Cell>,
        chunks: &[Chunk<L::Cell>],
    ) {
        let (layout, family) = (self.layout, &self.model.family);
        let (x, fresh) = (pass.value.x, pass.fresh);
        let zero = L::spread(x.constant(0.0));
        if self.model.learns_family(self.is_fixed()) {
            let prior = fieldwise!(field in pass.prior => L::spread(field));
            let mut sums = [zero; 3];
            for chunk in chunks {
                let slot = fieldwise!(cells in chunk.slots => layout.load_nodes(cells));
                let lesson = family.lesson(prior, slot.posterior, L::spread(x));
                for i in 0..3 {
                    sums[i] = lesson[i].mul_add(slot.weight, sums[i]);
                }
            }
            let lesson = family.lesson(pass.prior, fresh.posterior, x);
            for i in 0..3 {
                pass.lesson[i] = lesson[i].mul_add(fresh.weight, L::fold(sums[i], Fold::Sum));
            }
        }
        if self.model.hazard.is_none() {
            let mut sum = zero;
            for chunk in chunks {
                let weight = layout.load_nodes(chunk.slots.weight);
                sum = weight.mul_add(layout.load_nodes(chunk.slots.change_rate), sum);
            }
            let mean = fresh
                .weight
                .mul_add(fresh.change_rate, L::fold(sum, Fold::Sum));
            let before = layout.load(stream.change_rate);
            stream.change_rate = L::store(Real::select(pass.value.is_present(), mean, before));
        }
    }

    /// The M step: moves the prior toward what the nodes say.
    #[inline(always)]
    pub fn learn(self, pass: &Pass<L::Streams>, stream: &mut Stream<L::Cell>) {
        let before = fieldwise!(cell in stream.memory => self.layout.load(cell));
        let mut memory = before;
        grow_older(&mut memory, 1.0, pass.hazard);
        if self.model.learns_family(self.is_fixed()) {
            memory = self.model.family.learn(memory, pass.lesson, pass.value.x);
        }
        if self.any_missing {
            let present = pass.value.is_present();
            memory = fieldwise!(a in memory, b in before => Real::select(present, a, b));
        }
        stream.memory = fieldwise!(field in memory => L::store(field));
    }
}
