//! One step of a filter, written once for every filter, family and arrangement of vector lanes.

#[cfg(all(test, target_arch = "x86_64"))]
mod baseline_tests;
mod block;
mod block_weights;
mod lanes;
mod layout;
mod learn;
mod merge;
mod rules;
mod state;
mod step;
mod weigh;

use crm_traits::family::ConjugateFamily;
use num_traits::AsPrimitive;

pub(crate) use block::BLOCK;
pub(crate) use layout::{FourStreams, Layout, OneStream, with_simd};
pub(crate) use rules::Rules;
pub(crate) use state::{Chunk, Slot, Stream, fieldwise};
pub(crate) use step::Pass;

use crate::Error;

/// How the number of nodes is kept in hand.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Method {
    Adaptive { nodes: usize },
    Fixed(Rules),
    Exact { pruning: f64 },
}

/// Everything about a filter that does not change as it runs.
#[derive(Clone, Debug)]
pub(crate) struct Model<F> {
    pub family: F,
    pub method: Method,
    /// `None` if it is learned.
    pub hazard: Option<f64>,
}

impl<F: ConjugateFamily> Model<F> {
    /// Whether the stream has an estimate.
    pub fn is_informed(&self, stream: &Stream<f64>) -> bool {
        stream.memory.age > 0.0 || !self.family.is_blind(&stream.memory)
    }

    /// [`check`](Self::check) for each value.
    pub fn check_all<T: AsPrimitive<f64>>(&self, values: &[T]) -> Result<(), Error> {
        // With no early exit, the usual case runs in vectors.
        let all_good = (values.iter()).fold(true, |good, value| {
            let value = value.as_();
            good & (value.is_finite() && self.family.check(value).is_ok())
        });
        if all_good {
            return Ok(());
        }
        values.iter().try_for_each(|value| self.check(value.as_()))
    }

    /// Accepts a value that the family can produce, or NaN for a missing one.
    #[inline(always)]
    pub fn check(&self, value: f64) -> Result<(), Error> {
        let expected = if value.is_finite() {
            self.family.check(value).err()
        } else {
            value.is_infinite().then_some("a finite number")
        };
        expected.map_or(Ok(()), |expected| Err(Error::Value { value, expected }))
    }
}
