//! The filter loop: predict, weigh, learn, merge.

use crm_math::vector::own_frame;
use crm_traits::family::{ConjugateFamily, Mask, Node, Real};

use super::weigh::Observation;
use super::{Chunk, Layout, Method, Model, Slot, Stream, fieldwise, merge};
use crate::filter::DEFAULT_NODES;

/// What one stage of a step hands to the next.
#[derive(Clone, Copy)]
pub(crate) struct Pass<R: Real> {
    pub(super) value: Observation<R>,
    /// Whether the value had to be used before it was predicted.
    pub(super) blind: R::Mask,
    pub(super) hazard: R,
    /// The part of their weights that the old nodes keep.
    pub(super) kept: R,
    /// The part of their change rates that they keep.
    pub(super) decay: R,
    pub(super) prior: Node<R>,
    pub(super) fresh: Slot<R>,
    pub(super) fresh_exponent: R,
    /// The greatest exponent, relative to which the weights sum to `total`.
    pub(super) greatest: R,
    pub(super) total: R,
    pub(super) lesson: [R; 3],
    /// The place of the pair to merge.
    pub(super) cheapest: R,
    pub(super) merged: Slot<R>,
}

impl<R: Real> Pass<R> {
    /// Working space, filled with `any` value.
    #[inline(always)]
    pub fn new(any: R) -> Self {
        let slot = fieldwise!(_field in Slot::<f64>::default() => any);
        Self {
            value: Observation::new(any),
            blind: any.is_less(any),
            hazard: any,
            kept: any,
            decay: any,
            prior: Node::new(any, any),
            fresh: slot,
            fresh_exponent: any,
            greatest: any,
            total: any,
            lesson: [any; 3],
            cheapest: any,
            merged: slot,
        }
    }
}

/// The stages of a step, and what they all need to know.
pub(super) struct Stages<'a, L, F> {
    pub layout: L,
    pub model: &'a Model<F>,
    pub method: &'a Method,
    pub any_missing: bool,
}

impl<L: Copy, F> Copy for Stages<'_, L, F> {}

impl<L: Copy, F> Clone for Stages<'_, L, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: ConjugateFamily> Model<F> {
    /// Steps each of `streams` by its value, which [`check`](Self::check) has accepted. They share
    /// `chunks` equally, and each needs one of `passes`.
    #[inline(always)]
    pub fn step<L: Layout>(
        &self,
        layout: L,
        streams: &mut [Stream<L::Cell>],
        chunks: &mut [Chunk<L::Cell>],
        values: &[L::Cell],
        passes: &mut [Pass<L::Streams>],
    ) {
        let mut any_missing = false;
        for (pass, &value) in passes.iter_mut().zip(values) {
            pass.value = Observation::new(layout.load(value));
            any_missing |= pass.value.any_missing();
        }
        let stages = Stages {
            layout,
            model: self,
            method: &self.method,
            any_missing,
        };
        // The default gets a copy of the loop in which all of this is known, and folds away.
        let is_usual = matches!(
            self.method,
            Method::Adaptive {
                nodes: DEFAULT_NODES
            }
        ) && !any_missing;
        if L::IS_TUNED && is_usual {
            let usual = Stages {
                method: &Method::Adaptive {
                    nodes: DEFAULT_NODES,
                },
                any_missing: false,
                ..stages
            };
            usual.run(streams, chunks, DEFAULT_NODES.div_ceil(4), passes);
        } else {
            let size = chunks.len() / streams.len();
            stages.run(streams, chunks, size, passes);
        }
    }
}

impl<L: Layout, F: ConjugateFamily> Stages<'_, L, F> {
    #[inline(always)]
    pub fn is_fixed(self) -> bool {
        matches!(self.method, Method::Fixed(_))
    }

    /// Takes all streams through one stage before the next. Within a stream nearly everything waits
    /// for what came before; this gives the processor other streams to work on meanwhile.
    #[inline(always)]
    fn run(
        self,
        streams: &mut [Stream<L::Cell>],
        chunks: &mut [Chunk<L::Cell>],
        size: usize,
        passes: &mut [Pass<L::Streams>],
    ) {
        macro_rules! stages {
            ($pass:ident, $stream:ident, $chunks:ident: $($stage:expr;)*) => {$(
                for index in 0..streams.len() {
                    #[allow(unused_variables, reason = "not every stage needs all three")]
                    let ($pass, $stream, $chunks) =
                        (&mut passes[index], &mut streams[index], &mut chunks[index * size..][..size]);
                    own_frame(self.layout.simd(), #[inline(always)] || $stage);
                }
            )*};
        }
        let (layout, family) = (self.layout, &self.model.family);
        stages! { pass, stream, chunks:
            self.predict(pass, stream, chunks);
            self.weigh_fresh(pass);
            self.weigh(pass, chunks);
            self.exponentiate(pass, chunks);
            {
                self.normalize(pass, stream, chunks);
                self.expect(pass, stream, chunks);
            };
            if let Method::Adaptive { nodes } = *self.method {
                pass.cheapest = merge::cheapest(layout, family, nodes, chunks, pass.fresh);
            };
            if let Method::Adaptive { .. } = self.method {
                pass.merged = merge::merger(layout, family, chunks, pass.fresh, pass.cheapest);
            };
            self.learn(pass, stream);
            match self.method {
                Method::Adaptive { .. } => merge::replace(layout, chunks, &pass.fresh, &pass.merged, pass.cheapest),
                Method::Exact { .. } => merge::insert(layout, chunks, pass.fresh),
                Method::Fixed(_) => {}
            };
        }
    }

    /// Allows for a change: it puts weight on a fresh node, or on the fastest rule.
    #[inline(always)]
    fn predict(
        self,
        pass: &mut Pass<L::Streams>,
        stored: &mut Stream<L::Cell>,
        chunks: &mut [Chunk<L::Cell>],
    ) {
        let (layout, family) = (self.layout, &self.model.family);
        let mut stream = fieldwise!(cell in *stored => layout.load(cell));
        let one = pass.value.x.constant(1.0);
        let unseen = stream.memory.age.is_below(1.0);
        pass.hazard = self.model.hazard(&stream);
        pass.blind = family.is_blind(&stream.memory);
        let starting = (unseen | pass.blind).any();
        if starting {
            let taken = pass.blind & pass.value.is_present();
            let memory = family.bootstrap(stream.memory, pass.value.x);
            stream.memory =
                fieldwise!(a in memory, b in stream.memory => Real::select(taken, a, b));
            stored.memory = fieldwise!(field in stream.memory => L::store(field));
        }
        pass.prior = family.prior(&stream.memory);
        let forgetting = self.model.forgetting(&stream) * pass.value.presence;
        (pass.kept, pass.decay) = (one - pass.hazard, one - forgetting);
        pass.fresh = Slot {
            weight: pass.hazard,
            run_length: one,
            change_rate: stream.change_rate.mul_add(pass.decay, forgetting),
            posterior: pass.prior,
        };
        if let Method::Fixed(rules) = self.method {
            if starting {
                self.start_rules(chunks, pass.prior, stream.memory.age);
            }
            let learned = self
                .model
                .hazard
                .is_none()
                .then_some((pass.fresh.change_rate, pass.decay));
            rules.transition(layout, chunks, pass.hazard, pass.kept, learned);
            pass.fresh.weight = one.constant(0.0);
        } else if starting {
            // Until the first value, one node holds the prior and all the weight.
            let so_far = layout.load(chunks[0].slots.run_length[0]);
            pass.fresh.run_length = Real::select(unseen, so_far.mul_add(pass.kept, one), one);
            pass.fresh.weight = Real::select(unseen, one, pass.hazard);
            pass.kept = one - pass.fresh.weight;
        }
    }

    /// Starts the delta rules of the streams that have seen nothing from their priors.
    #[inline(always)]
    fn start_rules(self, chunks: &mut [Chunk<L::Cell>], prior: Node<L::Streams>, age: L::Streams) {
        let (prior, unseen) = (
            fieldwise!(field in prior => L::spread(field)),
            L::spread(age).is_below(1.0),
        );
        for chunk in chunks {
            let old = fieldwise!(cells in chunk.slots.posterior => self.layout.load_nodes(cells));
            let new = self.model.family.start_rule(prior, old.rate);
            chunk.slots.posterior =
                fieldwise!(a in new, b in old => L::store_nodes(Real::select(unseen, a, b)));
        }
    }
}
