//! The published filter over a block of values.
//!
//! Its rules do not depend on its weights. So the densities of four steps are computed at once, one
//! in each lane. The rules and the weights each wait for their last step, so they share a loop,
//! with the weights one tile behind. Exponentials and divisions would stall it, and get their own.

use crm_traits::family::{ConjugateFamily, Mask, Node, Real};
use fearless_simd::Simd;

use super::block_weights::{MOST_RULES, Round, Weights};
use super::lanes::{Lanes, four, transpose};
use super::layout::Fold;
use super::learn::grow_older;
use super::rules::{is_wild, settled};
use super::{Chunk, Layout, Method, Model, OneStream, Rules, Stream, fieldwise, with_simd};

/// The most values in a block. One that this path refuses is redone by the general step.
pub(crate) const BLOCK: usize = 512;
/// The rounds of four steps that go through each loop together. They fit in the first cache.
const TILE: usize = 16;

impl<F: ConjugateFamily> Model<F> {
    /// Runs a fixed filter that learns nothing over some rounds of four values, and returns their
    /// log likelihood. `None`, with the filter as it was, if they need the general step.
    pub fn run_rules(
        &self,
        stream: &mut Stream<f64>,
        chunks: &mut [Chunk<f64>],
        values: &[[f64; 4]],
        estimates: &mut [[f64; 4]],
    ) -> Option<f64> {
        let (Method::Fixed(rules), Some(hazard)) = (&self.method, self.hazard) else {
            return None;
        };
        if values.is_empty() || self.family.is_blind(&stream.memory) || self.learns_family(true) {
            return None;
        }
        let block = Block {
            family: &self.family,
            rules,
            hazard,
            values,
        };
        let sum = with_simd!(simd => block.run(simd, stream, chunks, estimates))?;
        grow_older(&mut stream.memory, 4.0 * values.len() as f64, hazard);
        Some(sum)
    }
}

struct Block<'a, F> {
    family: &'a F,
    rules: &'a Rules,
    hazard: f64,
    values: &'a [[f64; 4]],
}

impl<F: ConjugateFamily> Block<'_, F> {
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        stream: &mut Stream<f64>,
        chunks: &mut [Chunk<f64>],
        estimates: &mut [[f64; 4]],
    ) -> Option<f64> {
        if !OneStream::<S>::IS_TUNED {
            return None;
        }
        // With their number known, a few rules stay in registers.
        match self.rules.rates().len() {
            2 => self.run_with::<S, 1>(simd, 2, stream, chunks, estimates),
            3 => self.run_with::<S, 1>(simd, 3, stream, chunks, estimates),
            4 => self.run_with::<S, 1>(simd, 4, stream, chunks, estimates),
            count @ ..=MOST_RULES => self.run_with::<S, 3>(simd, count, stream, chunks, estimates),
            _ => None,
        }
    }

    #[inline(always)]
    fn run_with<S: Simd, const CHUNKS: usize>(
        &self,
        simd: S,
        count: usize,
        stream: &mut Stream<f64>,
        chunks: &mut [Chunk<f64>],
        estimates: &mut [[f64; 4]],
    ) -> Option<f64> {
        let (layout, family, used) = (OneStream(simd), self.family, count.div_ceil(4));
        let prior = family.prior(&fieldwise!(field in stream.memory => layout.load(field)));
        let mut nodes = [prior; CHUNKS];
        for index in 0..used {
            let node =
                fieldwise!(cells in chunks[index].slots.posterior => layout.load_nodes(cells));
            nodes[index] = family.refresh(node, prior);
            if is_wild(nodes[index].mean).any() {
                return None;
            }
        }
        let mut weights = Weights::new(layout, count, self.rules, self.hazard, chunks);
        let mut tile = [[Round::default(); CHUNKS]; TILE];
        let mut totals = [[0.0; 4]; TILE];
        let zero = layout.load(0.0);
        let (mut fastest, mut ln_fastest) = (family.density(prior, zero), zero);

        let mut behind: &mut [[f64; 4]] = &mut [];
        let tiles = self.values.chunks(TILE).zip(estimates.chunks_mut(TILE));
        for (values, estimates) in tiles.chain([Default::default()]) {
            for (time, rounds) in tile.iter_mut().enumerate() {
                if let Some(moments) = behind.get_mut(time) {
                    four!(step => (moments[step], totals[time][step]) = weights.step(count, rounds, step));
                    weights.end_round(count)?;
                }
                let Some(values) = values.get(time) else {
                    continue;
                };
                if is_wild(layout.load_nodes(*values)).any() {
                    return None;
                }
                for index in 0..used {
                    let round = &mut rounds[index];
                    let by_step = four!(step => {
                        let before = family.refresh(nodes[index], prior);
                        nodes[index] = family.update_rule(before, layout.load(values[step]));
                        round.estimates[step] = OneStream::store_nodes(family.estimate(nodes[index]).mean);
                        before
                    });
                    let by_rule = transpose_nodes(by_step);
                    four!(lane => if 4 * index + lane < count {
                        let node = fieldwise!(field in by_rule => field[lane]);
                        let density = family.density(node, layout.load_nodes(*values));
                        if 4 * index + lane == 0 {
                            fastest = density;
                            ln_fastest = ln_fastest + (density.factor.ln() + density.exponent);
                        } else {
                            round.factors[lane] = OneStream::store_nodes(density.factor / fastest.factor);
                            round.exponents[lane] = OneStream::store_nodes(density.exponent - fastest.exponent);
                        }
                    });
                }
            }
            for rounds in &mut tile[..values.len()] {
                for rule in 1..count {
                    weights.prepare(rule, rounds);
                }
            }
            for (moments, &totals) in behind.iter_mut().zip(&totals) {
                *moments =
                    OneStream::store_nodes(layout.load_nodes(*moments) / layout.load_nodes(totals));
            }
            behind = estimates;
        }

        // The last step is in the last lane.
        let (factor, exponent) = (
            OneStream::shift(fastest.factor, zero),
            OneStream::shift(fastest.exponent, zero),
        );
        stream.density_factor = OneStream::store(factor) * (weights.total / weights.previous_total);
        stream.density_exponent = OneStream::store(exponent);
        weights.normalize(count);
        let target = family.statistic(layout.load(self.values.last()?[3]));
        for index in 0..used {
            let node = settled(nodes[index], zero, target);
            chunks[index].slots.posterior =
                fieldwise!(field in node => OneStream::store_nodes(field));
        }
        for rule in 0..count {
            chunks[rule / 4].slots.weight[rule % 4] = OneStream::store(weights.each[rule]);
        }
        Some(OneStream::store(OneStream::fold(ln_fastest, Fold::Sum)) + weights.ln_removed)
    }
}

#[inline(always)]
fn transpose_nodes<S: Simd>([a, b, c, d]: [Node<Lanes<S>>; 4]) -> Node<[Lanes<S>; 4]> {
    let (first, second) = (
        fieldwise!(a in a, b in b => (a, b)),
        fieldwise!(c in c, d in d => (c, d)),
    );
    fieldwise!(x in first, y in second => transpose([x.0, x.1, y.0, y.1]))
}
