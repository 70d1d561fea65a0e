//! Bayes' rule over the nodes.

use crm_traits::family::{ConjugateFamily, Density, Mask, Node, Real};

use super::layout::Fold;
use super::rules::settled;
use super::step::{Pass, Stages};
use super::{Chunk, Layout, Slot, Stream, fieldwise};

/// Weights below this become 0, which keeps subnormal floats out of the arithmetic.
const LEAST_WEIGHT: f64 = 1e-100;
/// A predicted weight below this cannot carry a step alone: the sum would underflow.
const NO_WEIGHT: f64 = 1e-140;
/// Values are cut off here, so that the difference of two is finite.
const LARGEST_VALUE: f64 = 1e307;
/// The exponent of a node that has no weight.
const NO_EXPONENT: f64 = -f64::MAX;

/// A value for each stream.
#[derive(Clone, Copy)]
pub(super) struct Observation<R> {
    /// A placeholder where it is missing.
    pub x: R,
    /// 1 where it is present, else 0.
    pub presence: R,
}

impl<R: Real> Observation<R> {
    #[inline(always)]
    pub fn new(value: R) -> Self {
        let (present, one) = (value.is_equal(value), value.constant(1.0));
        let x = R::select(present, value, one);
        Self {
            x: x.at_least(-LARGEST_VALUE).at_most(LARGEST_VALUE),
            presence: R::select(present, one, value.constant(0.0)),
        }
    }

    #[inline(always)]
    pub fn is_present(self) -> R::Mask {
        self.presence.is_above(0.0)
    }

    #[inline(always)]
    pub fn any_missing(self) -> bool {
        self.presence.is_below(1.0).any()
    }
}

/// exp(`exponent` − `greatest`), or next to nothing.
#[inline(always)]
fn relative<R: Real>(exponent: R, greatest: R) -> R {
    (exponent - greatest).at_least(-700.0).exp()
}

/// `weight` · `scale`, or 0 if that is negligible.
#[inline(always)]
pub(super) fn normalized<R: Real>(weight: R, scale: R) -> R {
    let weight = weight * scale;
    R::select(weight.is_above(LEAST_WEIGHT), weight, weight.constant(0.0))
}

impl<L: Layout, F: ConjugateFamily> Stages<'_, L, F> {
    /// Multiplies a slot's weight by its density's factor, makes its node `updated`, and returns
    /// the density's exponent. A missing value does neither.
    #[inline(always)]
    fn observe<R: Real>(
        self,
        value: Observation<R>,
        slot: &mut Slot<R>,
        mut density: Density<R>,
        mut updated: Node<R>,
    ) -> R {
        if self.any_missing {
            let present = value.is_present();
            density.factor = R::select(present, density.factor, value.x.constant(1.0));
            density.exponent = R::select(present, density.exponent, value.x.constant(0.0));
            updated =
                fieldwise!(new in updated, old in slot.posterior => R::select(present, new, old));
        }
        let has_weight = slot.weight.is_above(NO_WEIGHT);
        slot.weight = slot.weight * density.factor;
        slot.posterior = updated;
        R::select(has_weight, density.exponent, value.x.constant(NO_EXPONENT))
    }

    /// Weighs and updates the fresh node.
    #[inline(always)]
    pub fn weigh_fresh(self, pass: &mut Pass<L::Streams>) {
        let (family, prior, x) = (&self.model.family, pass.prior, pass.value.x);
        pass.fresh_exponent = if self.is_fixed() {
            x.constant(NO_EXPONENT)
        } else {
            self.observe(
                pass.value,
                &mut pass.fresh,
                family.density(prior, x),
                family.open(prior, x),
            )
        };
    }

    /// Weighs and updates the other nodes, leaving the exponents for [`Self::exponentiate`].
    #[inline(always)]
    pub fn weigh(self, pass: &mut Pass<L::Streams>, chunks: &mut [Chunk<L::Cell>]) {
        let (layout, family, value) = (self.layout, &self.model.family, pass.value);
        let mut greatest = pass.fresh_exponent;
        for chunk in chunks {
            // A vector at a time: four would not fit in the registers.
            for part in 0..L::PARTS {
                let mut slot =
                    fieldwise!(cells in chunk.slots.as_mut() => layout.load_part(cells, part));
                let node = family.refresh(slot.posterior, pass.prior);
                let density = family.density(node, value.x);
                let updated = if self.is_fixed() {
                    settled(
                        family.update_rule(node, value.x),
                        node.mean,
                        family.statistic(value.x),
                    )
                } else {
                    slot.weight = slot.weight * pass.kept;
                    slot.run_length = slot.run_length + 1.0;
                    slot.change_rate = slot.change_rate * pass.decay;
                    family.update(node, value.x)
                };
                let exponent = self.observe(value, &mut slot, density, updated);
                greatest = greatest.max(exponent);
                fieldwise!(field in slot, cells in chunk.slots.as_mut() => L::store_part(field, cells, part));
                L::store_part(exponent, &mut chunk.exponent, part);
            }
        }
        pass.greatest = L::fold(L::spread(greatest), Fold::Max);
    }

    /// Takes the exponents into the weights, and sums those.
    #[inline(always)]
    pub fn exponentiate(self, pass: &mut Pass<L::Streams>, chunks: &mut [Chunk<L::Cell>]) {
        let (layout, greatest) = (self.layout, L::spread(pass.greatest));
        let mut total = greatest.constant(0.0);
        for (index, chunk) in chunks.iter_mut().enumerate() {
            let weight = layout.load_nodes(chunk.slots.weight)
                * relative(layout.load_nodes(chunk.exponent), greatest);
            chunk.slots.weight = L::store_nodes(weight);
            total = if index == 0 { weight } else { total + weight };
        }
        pass.fresh.weight = pass.fresh.weight * relative(pass.fresh_exponent, pass.greatest);
        pass.total = L::fold(total, Fold::Sum) + pass.fresh.weight;
    }

    /// Makes the weights sum to 1. What they summed to is the value's predictive density.
    #[inline(always)]
    pub fn normalize(
        self,
        pass: &mut Pass<L::Streams>,
        stream: &mut Stream<L::Cell>,
        chunks: &mut [Chunk<L::Cell>],
    ) {
        let scale = pass.total.recip();
        pass.fresh.weight = normalized(pass.fresh.weight, scale);
        for chunk in chunks {
            let weight = normalized(self.layout.load_nodes(chunk.slots.weight), L::spread(scale));
            chunk.slots.weight = L::store_nodes(weight);
        }
        let factor = Real::select(pass.blind, scale.constant(1.0), pass.total);
        stream.density_factor = L::store(factor * pass.value.presence);
        stream.density_exponent =
            L::store(Real::select(pass.blind, scale.constant(0.0), pass.greatest));
    }
}
