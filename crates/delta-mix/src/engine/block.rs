//! The published filter over a block of values.
//!
//! Its rules do not depend on its weights. So the densities of a whole block are computed first, in
//! loops whose rounds overlap, and only a few operations a step wait for the step before.

use crm_traits::family::{ConjugateFamily, Real};

use super::lanes::Lanes;
use super::layout::Fold;
use super::rules::{Rules, flow};
use super::step::{MAX_AGE, normalized};
use super::{Chunk, Layout, Method, Model, OneStream, Stream, fieldwise, with_simd};
use fearless_simd::Simd;

/// The most values in a block.
pub(crate) const BLOCK: usize = 128;
/// Densities this far below a step's greatest count as 0.
const LEAST_EXPONENT: f64 = -230.0;
/// The weights are normalized only when their sum is about to leave 1/this to this.
const DRIFT: f64 = 1e30;
/// A step that shrinks the sum below this has lost digits to [`LEAST_EXPONENT`].
const LEAST_TOTAL: f64 = 1e-60;

impl<F: ConjugateFamily> Model<F> {
    /// Runs a fixed filter that learns nothing over `values`, and returns their log likelihood.
    /// `None`, with the filter as it was, if the block needs the general step.
    pub fn run_rules(
        &self,
        stream: &mut Stream<f64>,
        chunks: &mut [Chunk<f64>],
        values: &[f64],
        estimates: &mut [f64],
    ) -> Option<f64> {
        let (Method::Fixed(rules), Some(hazard)) = (&self.method, self.hazard) else {
            return None;
        };
        let is_tame = values
            .iter()
            .fold(true, |tame, value| tame & (value.abs() < 1e100));
        let is_started = stream.memory.age > 0.0 || !self.family.is_blind(&stream.memory);
        if !is_tame || !is_started || self.learns_family(true) {
            return None;
        }
        let block = Block {
            family: &self.family,
            rules,
            hazard,
            values,
        };
        let sum = match chunks.len() {
            1 => with_simd!(simd => block.run::<_, 1>(simd, stream, chunks, estimates)),
            2 => with_simd!(simd => block.run::<_, 2>(simd, stream, chunks, estimates)),
            3 => with_simd!(simd => block.run::<_, 3>(simd, stream, chunks, estimates)),
            _ => None,
        }?;
        stream.memory.age = (stream.memory.age + values.len() as f64).min(MAX_AGE);
        stream.memory.changes = stream.memory.age * hazard;
        Some(sum)
    }
}

struct Block<'a, F> {
    family: &'a F,
    rules: &'a Rules,
    hazard: f64,
    values: &'a [f64],
}

impl<F: ConjugateFamily> Block<'_, F> {
    #[inline(always)]
    fn run<S: Simd, const CHUNKS: usize>(
        &self,
        simd: S,
        stream: &mut Stream<f64>,
        chunks: &mut [Chunk<f64>],
        estimates: &mut [f64],
    ) -> Option<f64> {
        let (layout, family) = (OneStream(simd), self.family);
        let zero = layout.load(0.0);
        let steps = self.values.len().min(BLOCK);
        let prior = family.prior(&fieldwise!(field in stream.memory => layout.load(field)));
        let mut after: [Chunk<f64>; CHUNKS] = chunks.try_into().ok()?;

        // For each step and chunk: the density's factor and exponent, and the rules' estimates.
        let mut table = [[[zero; 3]; CHUNKS]; BLOCK];
        let table = &mut table[..steps];
        for (index, chunk) in after.iter_mut().enumerate() {
            let mut node = fieldwise!(cells in chunk.slots.posterior => layout.load_nodes(cells));
            for (row, &x) in table.iter_mut().zip(self.values) {
                node = family.refresh(node, prior);
                let density = family.density(node, layout.load(x));
                node = family.update_rule(node, layout.load(x));
                row[index] = [density.factor, density.exponent, family.estimate(node).mean];
            }
            chunk.slots.posterior = fieldwise!(field in node => OneStream::store_nodes(field));
        }

        let (mut greatest, mut exponents) = (zero, zero);
        for row in table.iter_mut() {
            greatest = row[0][1];
            for [_, exponent, _] in &row[1..] {
                greatest = greatest.max(*exponent);
            }
            greatest = OneStream::fold(greatest, Fold::Max);
            exponents = exponents + greatest;
            for [factor, exponent, _] in row {
                let below = *exponent - greatest;
                *factor =
                    Lanes::select(below.is_above(LEAST_EXPONENT), *factor * below.exp(), zero);
            }
        }

        let (mut weights, mut advance) = ([zero; CHUNKS], [zero; CHUNKS]);
        for index in 0..CHUNKS {
            weights[index] = layout.load_nodes(after[index].slots.weight);
            advance[index] = layout.per_node(self.rules.advance()[index]);
        }
        let (mut total, mut ratio) = (zero + 1.0, zero);
        let mut ln_likelihood = OneStream::store(exponents);
        for (row, estimate) in table.iter().zip(estimates) {
            let mut inflow = total * self.hazard;
            let (mut sum, mut moment) = (zero, zero);
            for (index, &[density, _, mean]) in row.iter().enumerate() {
                let kept = weights[index] * (1.0 - self.hazard);
                let weight = flow::<OneStream<S>>(kept, advance[index], &mut inflow) * density;
                weights[index] = weight;
                sum = if index == 0 { weight } else { sum + weight };
                moment = weight.mul_add(mean, moment);
            }
            let before = std::mem::replace(&mut total, OneStream::fold(sum, Fold::Sum));
            ratio = total / before;
            *estimate = OneStream::store(OneStream::fold(moment, Fold::Sum) / total);
            if !(DRIFT.recip()..DRIFT).contains(&OneStream::store(total)) {
                if !(OneStream::store(total) > LEAST_TOTAL * OneStream::store(before)) {
                    return None;
                }
                ln_likelihood += normalize(&mut weights, &mut total);
            }
        }
        ln_likelihood += normalize(&mut weights, &mut total);

        for (chunk, weight) in after.iter_mut().zip(weights) {
            chunk.slots.weight = OneStream::store_nodes(weight);
        }
        chunks.copy_from_slice(&after);
        stream.density_factor = OneStream::store(ratio);
        stream.density_exponent = OneStream::store(greatest);
        Some(ln_likelihood)
    }
}

/// Makes `total` 1, and returns its logarithm.
#[inline(always)]
fn normalize<S: Simd>(weights: &mut [Lanes<S>], total: &mut Lanes<S>) -> f64 {
    let before = std::mem::replace(total, total.constant(1.0));
    for weight in weights {
        *weight = normalized(*weight, before.recip());
    }
    OneStream::store(before.ln())
}
