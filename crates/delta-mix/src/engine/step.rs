//! The filter loop: predict, weigh, update, learn.

use crm_traits::family::{ConjugateFamily, Density, Learning, Mask, Node, Real};

use super::layout::Fold;
use super::{Chunk, Layout, Method, Model, Slot, Stream, fieldwise, merge, one_change};

/// Weights below this become 0, which keeps subnormal floats out of the arithmetic.
const LEAST_WEIGHT: f64 = 1e-100;
/// Values are cut off here, so that the difference of two is finite.
const LARGEST_VALUE: f64 = 1e307;
/// The exponent of a node that has no weight.
const NO_EXPONENT: f64 = -f64::MAX;
/// Learning stops slowing down after this many values, so that a stream can still drift.
pub(super) const MAX_AGE: f64 = 1e6;
/// The change rate forgets at this multiple of 1/age. A plain average would never forget the
/// guesses that it made while the hazard was still wrong.
const HAZARD_PACE: f64 = 3.0;
/// It also forgets within about this many changes. A hazard that is far too high hides the evidence
/// against it, and needs that many more rounds of EM to come down.
const HAZARD_WINDOW: f64 = 40.0;

/// A value for each stream.
#[derive(Clone, Copy)]
struct Observation<R: Real> {
    /// A placeholder where it is missing.
    x: R,
    /// 1 where it is present, else 0.
    presence: R,
    any_missing: bool,
}

impl<R: Real> Observation<R> {
    #[inline(always)]
    fn new(value: R) -> Self {
        let (present, one) = (value.is_equal(value), value.constant(1.0));
        let x = R::select(present, value, one);
        Self {
            x: x.at_least(-LARGEST_VALUE).at_most(LARGEST_VALUE),
            presence: R::select(present, one, value.constant(0.0)),
            any_missing: (!present).any(),
        }
    }

    #[inline(always)]
    fn is_present(self) -> R::Mask {
        self.presence.is_above(0.0)
    }

    /// Multiplies a slot's weight by its density's factor, makes its node `updated`, and returns
    /// the density's exponent. A missing value does neither.
    #[inline(always)]
    fn weigh(self, slot: &mut Slot<R>, mut density: Density<R>, mut updated: Node<R>) -> R {
        if self.any_missing {
            let present = self.is_present();
            density.factor = R::select(present, density.factor, self.x.constant(1.0));
            density.exponent = R::select(present, density.exponent, self.x.constant(0.0));
            updated =
                fieldwise!(new in updated, old in slot.posterior => R::select(present, new, old));
        }
        let has_weight = slot.weight.is_above(0.0);
        slot.weight = slot.weight * density.factor;
        slot.posterior = updated;
        R::select(has_weight, density.exponent, self.x.constant(NO_EXPONENT))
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

impl<F: ConjugateFamily> Model<F> {
    /// Steps each stream of a layout by its value, which [`check`](Self::check) has accepted.
    #[inline(always)]
    pub fn step<L: Layout>(
        &self,
        layout: L,
        stream: &mut Stream<L::Cell>,
        chunks: &mut [Chunk<L::Cell>],
        value: L::Cell,
    ) {
        let value = Observation::new(layout.load(value));
        // The default gets a copy of the loop in which all of this is known, and folds away.
        match (&self.method, chunks) {
            (Method::Adaptive { nodes: 4 }, chunks @ [_]) if !value.any_missing => {
                let value = Observation {
                    any_missing: false,
                    ..value
                };
                self.step_by(
                    &Method::Adaptive { nodes: 4 },
                    layout,
                    stream,
                    chunks,
                    value,
                );
            }
            (method, chunks) => self.step_by(method, layout, stream, chunks, value),
        }
    }

    #[inline(always)]
    fn step_by<L: Layout>(
        &self,
        method: &Method,
        layout: L,
        stored: &mut Stream<L::Cell>,
        chunks: &mut [Chunk<L::Cell>],
        value: Observation<L::Streams>,
    ) {
        let family = &self.family;
        let is_fixed = matches!(method, Method::Fixed(_));
        let mut stream = fieldwise!(cell in *stored => layout.load(cell));
        let (x, zero, one) = (value.x, value.x.constant(0.0), value.x.constant(1.0));
        let values = Observation {
            x: L::spread(x),
            presence: L::spread(value.presence),
            any_missing: value.any_missing,
        };

        // Predict: a change puts weight on a fresh node, or on the fastest rule.
        let mut hazard = self.hazard(&stream);
        let mut run_length = one;
        let unseen = stream.memory.age.is_below(1.0);
        let blind = family.is_blind(&stream.memory);
        let starting = (unseen | blind).any();
        if starting {
            let taken = blind & value.is_present();
            let memory = family.bootstrap(stream.memory, x);
            stream.memory =
                fieldwise!(a in memory, b in stream.memory => Real::select(taken, a, b));
        }
        let prior = family.prior(&stream.memory);
        let priors = fieldwise!(field in prior => L::spread(field));
        if starting && is_fixed {
            self.start_rules(layout, chunks, priors, L::spread(stream.memory.age));
        } else if starting {
            // Until the first value, one node holds the prior and all the weight.
            let so_far = layout.load(chunks[0].slots.run_length[0]);
            run_length = Real::select(unseen, so_far.mul_add(one - hazard, one), one);
            hazard = Real::select(unseen, one, hazard);
        }
        let forgetting = (one_change(&stream.memory) * HAZARD_PACE
            + stream.change_rate * HAZARD_WINDOW.recip())
            * value.presence;
        let (kept, decay) = (one - hazard, one - forgetting);
        let mut fresh = Slot {
            weight: hazard,
            run_length,
            change_rate: stream.change_rate.mul_add(decay, forgetting),
            posterior: prior,
        };
        let mut fresh_exponent = x.constant(NO_EXPONENT);
        if let Method::Fixed(rules) = method {
            let learned = self.hazard.is_none().then_some((fresh.change_rate, decay));
            rules.transition(layout, chunks, hazard, kept, learned);
            fresh.weight = zero;
        } else {
            let density = family.density(prior, x);
            fresh_exponent = value.weigh(&mut fresh, density, family.open(prior, x));
        }

        // Weigh each node by its density, and update it.
        let mut greatest = L::spread(fresh_exponent);
        for chunk in chunks.iter_mut() {
            let mut slot = fieldwise!(cells in chunk.slots => layout.load_nodes(cells));
            let node = family.refresh(slot.posterior, priors);
            let density = family.density(node, values.x);
            let updated = if is_fixed {
                family.update_rule(node, values.x)
            } else {
                slot.weight = slot.weight * L::spread(kept);
                slot.run_length = slot.run_length + 1.0;
                slot.change_rate = slot.change_rate * L::spread(decay);
                family.update(node, values.x)
            };
            let exponent = values.weigh(&mut slot, density, updated);
            greatest = greatest.max(exponent);
            chunk.slots = fieldwise!(field in slot => L::store_nodes(field));
            chunk.exponent = L::store_nodes(exponent);
        }
        let greatest = L::fold(greatest, Fold::Max);
        fresh.weight = fresh.weight * relative(fresh_exponent, greatest);
        let mut total = L::spread(zero);
        for (index, chunk) in chunks.iter_mut().enumerate() {
            let weight = layout.load_nodes(chunk.slots.weight)
                * relative(layout.load_nodes(chunk.exponent), L::spread(greatest));
            chunk.slots.weight = L::store_nodes(weight);
            total = if index == 0 { weight } else { total + weight };
        }
        let total = L::fold(total, Fold::Sum) + fresh.weight;
        let scale = total.recip();
        fresh.weight = normalized(fresh.weight, scale);
        for chunk in chunks.iter_mut() {
            let weight = normalized(layout.load_nodes(chunk.slots.weight), L::spread(scale));
            chunk.slots.weight = L::store_nodes(weight);
        }
        (stream.density_factor, stream.density_exponent) = (total, greatest);
        if starting {
            stream.density_factor = Real::select(blind, one, total);
            stream.density_exponent = Real::select(blind, zero, greatest);
        }
        stream.density_factor = stream.density_factor * value.presence;

        self.learn(is_fixed, layout, &mut stream, chunks, fresh, prior, value);
        *stored = fieldwise!(field in stream => L::store(field));

        match *method {
            Method::Adaptive { nodes } => {
                merge::insert_and_merge(layout, family, nodes, chunks, fresh)
            }
            Method::Exact { .. } => merge::insert(layout, chunks, fresh),
            Method::Fixed(_) => {}
        }
    }

    /// Starts the delta rules of the streams that have seen nothing from their priors.
    #[inline(always)]
    fn start_rules<L: Layout>(
        &self,
        layout: L,
        chunks: &mut [Chunk<L::Cell>],
        priors: Node<L::Nodes>,
        age: L::Nodes,
    ) {
        let unseen = age.is_below(1.0);
        for chunk in chunks {
            let old = fieldwise!(cells in chunk.slots.posterior => layout.load_nodes(cells));
            let new = self.family.start_rule(priors, old.rate);
            chunk.slots.posterior =
                fieldwise!(a in new, b in old => L::store_nodes(Real::select(unseen, a, b)));
        }
    }

    /// Learns the hazard and the prior from the weighted nodes: a step of online EM.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "a stage of the step")]
    fn learn<L: Layout>(
        &self,
        is_fixed: bool,
        layout: L,
        stream: &mut Stream<L::Streams>,
        chunks: &[Chunk<L::Cell>],
        fresh: Slot<L::Streams>,
        prior: Node<L::Streams>,
        value: Observation<L::Streams>,
    ) {
        let (family, x) = (&self.family, value.x);
        let zeros = L::spread(x.constant(0.0));
        let mut memory = stream.memory;
        memory.age = (memory.age + 1.0).at_most(MAX_AGE);
        memory.changes = memory.age * self.hazard(stream);
        if self.learns_family(is_fixed) {
            let priors = fieldwise!(field in prior => L::spread(field));
            let mut sums = [zeros; 3];
            for chunk in chunks {
                let slot = fieldwise!(cells in chunk.slots => layout.load_nodes(cells));
                let lesson = family.lesson(priors, slot.posterior, L::spread(x));
                for i in 0..3 {
                    sums[i] = lesson[i].mul_add(slot.weight, sums[i]);
                }
            }
            let mut lesson = family.lesson(prior, fresh.posterior, x);
            for i in 0..3 {
                lesson[i] = lesson[i].mul_add(fresh.weight, L::fold(sums[i], Fold::Sum));
            }
            memory = family.learn(memory, lesson, x);
        }
        if value.any_missing {
            let present = value.is_present();
            memory = fieldwise!(a in memory, b in stream.memory => Real::select(present, a, b));
        }
        stream.memory = memory;
        if self.hazard.is_none() {
            let mut sum = zeros;
            for chunk in chunks {
                let weight = layout.load_nodes(chunk.slots.weight);
                sum = weight.mul_add(layout.load_nodes(chunk.slots.change_rate), sum);
            }
            let mean = fresh
                .weight
                .mul_add(fresh.change_rate, L::fold(sum, Fold::Sum));
            stream.change_rate = Real::select(value.is_present(), mean, stream.change_rate);
        }
    }

    /// Whether the family learns anything that the filter uses.
    #[inline(always)]
    pub fn learns_family(&self, is_fixed: bool) -> bool {
        let unused = if is_fixed {
            Learning::Prior
        } else {
            Learning::Nothing
        };
        self.family.learning() > unused
    }
}
