//! Many independent streams, stepped together.

use crm_traits::Interval;
use crm_traits::family::ConjugateFamily;
use num_traits::AsPrimitive;

use crate::engine::{
    Chunk, FourStreams, Layout, Method, Model, Pass, Slot, Stream, fieldwise, with_simd,
};
use crate::family::AnyFamily;
use crate::filter::weighted_mean;
use crate::{Error, Filter, check_length};

/// The most nodes that a bank may hold over all its streams, which take some 10 GB.
const MAX_BANK_NODES: usize = 1 << 26;
/// The groups of four streams that go through a step's stages together. They fit in the first cache.
const TILE: usize = 8;

/// Filters with the same settings for many independent streams, four to a vector.
///
/// Each stream gets the results of a single [`Filter`], to the last bit, several times faster.
///
/// ```
/// use delta_mix::{Bank, Filter, family::Poisson};
///
/// let mut bank = Bank::new(&Filter::adaptive(Poisson::new()), 3)?;
/// for _ in 0..50 {
///     bank.step(&[2.0, 40.0, f64::NAN])?;
/// }
/// let estimates: Vec<_> = bank.estimates().map(|rate| rate.map(f64::round)).collect();
/// assert_eq!(estimates, [Some(2.0), Some(40.0), None]);
/// # Ok::<(), delta_mix::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bank<F = AnyFamily> {
    model: Model<F>,
    /// Four streams each. Spare lanes in the last repeat another stream.
    groups: Vec<Stream<[f64; 4]>>,
    /// The chunks of each group in turn.
    chunks: Vec<Chunk<[f64; 4]>>,
    nodes: usize,
    streams: usize,
    steps: u64,
}

impl<F: ConjugateFamily> Bank<F> {
    /// A bank in which each of `streams` streams starts as a copy of `filter`.
    ///
    /// # Errors
    /// If it is the exact filter, whose streams would differ in size; or if there would be no
    /// stream, or over 2²⁶ nodes in all.
    pub fn new(filter: &Filter<F>, streams: usize) -> Result<Self, Error> {
        if let Method::Exact { .. } = filter.model.method {
            return Err(filter.not_applicable("a bank"));
        }
        let most = MAX_BANK_NODES / filter.nodes.next_multiple_of(4);
        Interval::at_least(1.0)
            .at_most(most as f64)
            .check("streams", streams as f64)?;
        let widen = |chunk: &Chunk<f64>| Chunk {
            slots: fieldwise!(values in chunk.slots => values.map(|value| [value; 4])),
            exponent: [[0.0; 4]; 4],
        };
        let groups = streams.div_ceil(4);
        Ok(Self {
            model: filter.model.clone(),
            groups: vec![fieldwise!(value in filter.stream => [value; 4]); groups],
            chunks: filter
                .chunks
                .iter()
                .map(widen)
                .collect::<Vec<_>>()
                .repeat(groups),
            nodes: filter.nodes,
            streams,
            steps: filter.steps,
        })
    }

    /// The number of streams.
    pub fn streams(&self) -> usize {
        self.streams
    }

    /// Observes the next value of each stream. NaN is a missing value.
    ///
    /// # Errors
    /// Unless there is one value for each stream, and the family allows them all. The bank is then
    /// as it was.
    pub fn step<T: AsPrimitive<f64>>(&mut self, values: &[T]) -> Result<(), Error> {
        self.admit(values)?;
        step_groups(&self.model, &mut self.groups, &mut self.chunks, values);
        Ok(())
    }

    /// [`step`](Self::step) on rayon's threads, with the same results. It pays from a few thousand
    /// streams up.
    ///
    /// # Errors
    /// As [`step`](Self::step).
    #[cfg(feature = "rayon")]
    pub fn par_step<T: AsPrimitive<f64> + Sync>(&mut self, values: &[T]) -> Result<(), Error> {
        use rayon::prelude::*;
        const GROUPS_PER_TASK: usize = 256;

        self.admit(values)?;
        (self.groups.par_chunks_mut(GROUPS_PER_TASK))
            .zip(
                self.chunks
                    .par_chunks_mut(GROUPS_PER_TASK * self.nodes.div_ceil(4)),
            )
            .zip(values.par_chunks(GROUPS_PER_TASK * 4))
            .for_each(|((groups, chunks), values)| {
                step_groups(&self.model, groups, chunks, values)
            });
        Ok(())
    }

    /// Checks the values of a step, and counts it.
    fn admit<T: AsPrimitive<f64>>(&mut self, values: &[T]) -> Result<(), Error> {
        check_length("values", values.len(), self.streams)?;
        self.model.check_all(values)?;
        self.steps = self.steps.saturating_add(1);
        Ok(())
    }

    /// Each stream's [`Filter::estimate`].
    pub fn estimates(&self) -> impl ExactSizeIterator<Item = Option<f64>> {
        (0..self.streams).map(|index| {
            let family = &self.model.family;
            let parts =
                (self.slots(index)).map(|slot| (slot.weight, family.estimate(slot.posterior).mean));
            self.model
                .is_informed(&self.stream(index))
                .then(|| weighted_mean(parts))
        })
    }

    /// Each stream's [`Filter::ln_predictive`].
    pub fn ln_predictives(&self) -> impl ExactSizeIterator<Item = Option<f64>> {
        (0..self.streams).map(|index| self.stream(index).ln_predictive())
    }

    /// A copy of one stream's filter, for all other outputs. `None` if there is no such stream.
    pub fn filter(&self, index: usize) -> Option<Filter<F>> {
        (index < self.streams).then(|| {
            let slots: Vec<_> = self.slots(index).collect();
            Filter::from_parts(self.model.clone(), self.stream(index), &slots, self.steps)
        })
    }

    #[inline]
    fn stream(&self, index: usize) -> Stream<f64> {
        fieldwise!(lanes in self.groups[index / 4] => lanes[index % 4])
    }

    #[inline]
    fn slots(&self, index: usize) -> impl Iterator<Item = Slot<f64>> + Clone {
        let chunks = &self.chunks[index / 4 * self.nodes.div_ceil(4)..];
        (0..self.nodes).map(
            move |node| fieldwise!(cells in chunks[node / 4].slots => cells[node % 4][index % 4]),
        )
    }
}

fn step_groups<F: ConjugateFamily, T: AsPrimitive<f64>>(
    model: &Model<F>,
    groups: &mut [Stream<[f64; 4]>],
    chunks: &mut [Chunk<[f64; 4]>],
    values: &[T],
) {
    let size = chunks.len() / groups.len();
    with_simd!(simd => {
        let layout = FourStreams(simd);
        let mut passes = [Pass::new(layout.load([0.0; 4])); TILE];
        let tiles = groups.chunks_mut(TILE).zip(chunks.chunks_mut(TILE * size));
        for ((groups, chunks), values) in tiles.zip(values.chunks(4 * TILE)) {
            let mut lanes = [[values[0].as_(); 4]; TILE];
            for (lane, value) in lanes.as_flattened_mut().iter_mut().zip(values) {
                *lane = value.as_();
            }
            model.step(layout, groups, chunks, &lanes, &mut passes);
        }
    });
}
