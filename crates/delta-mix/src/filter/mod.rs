//! A filter for one stream.

mod exact;
mod forecast;
mod readout;
mod slice;
#[cfg(feature = "serde")]
mod stored;

use crm_traits::Interval;
use crm_traits::family::{ConjugateFamily, Memory, Node};
use num_traits::AsPrimitive;

pub use forecast::Forecast;
pub use readout::NodeSummary;
pub(crate) use readout::weighted_mean;

use crate::Error;
use crate::engine::{
    Chunk, Layout, Method, Model, OneStream, Pass, Rules, Slot, Stream, with_simd,
};
use crate::family::AnyFamily;

/// The number of nodes of an adaptive filter, unless it is given.
pub const DEFAULT_NODES: usize = 4;
/// The most nodes that an adaptive or a fixed filter may have.
pub const MAX_NODES: usize = 1024;
/// The most nodes that the exact filter may grow to. They take 13 MB.
pub const MAX_EXACT_NODES: usize = 200_000;

pub(crate) fn check_nodes(nodes: usize) -> Result<usize, Error> {
    let allowed = Interval::at_least(1.0).at_most(MAX_NODES as f64);
    allowed.check("nodes", nodes as f64)?;
    Ok(nodes)
}

/// Follows a parameter that now and then jumps, from one noisy observation a step.
///
/// At each step the parameter is drawn afresh from the family's prior with probability h, the
/// hazard, and otherwise stays. A filter holds weighted *nodes*, each a posterior for one guess at
/// the time since the last change. The constructors differ in how many they keep:
///
/// | filter | nodes | a step costs |
/// |---|---|---|
/// | [`adaptive`](Self::adaptive) | a few, merged as needed | constant time, and no allocation |
/// | [`fixed`](Self::fixed) | one for each given learning rate | the same |
/// | [`exact`](Self::exact) | one for each run length | time and memory that grow with the stream |
///
/// [`step`](Self::step) only updates the nodes. Each output is computed when it is asked for.
///
/// ```
/// use delta_mix::{Filter, family::Gaussian};
///
/// let mut filter = Filter::adaptive(Gaussian::new());
/// for value in [10.2, 9.7, 10.1, 9.9, 10.3, f64::NAN, 9.8, 10.0, 14.9, 15.2, 15.0] {
///     filter.step(value)?;
/// }
/// assert!(filter.estimate().is_some_and(|level| (level - 15.0).abs() < 0.3));
/// assert!(filter.change_probability(4) > 0.9);
/// # Ok::<(), delta_mix::Error>(())
/// ```
///
/// With the `serde` feature a filter can be stored, and goes on exactly as it would have.
#[derive(Clone, Debug)]
pub struct Filter<F = AnyFamily> {
    pub(crate) model: Model<F>,
    pub(crate) stream: Stream<f64>,
    pub(crate) chunks: Vec<Chunk<f64>>,
    /// How many of the chunks' slots are in use.
    pub(crate) nodes: usize,
    pub(crate) steps: u64,
}

impl<F: ConjugateFamily> Filter<F> {
    /// The filter to use unless you have a reason not to. It runs the exact filter, but after each
    /// step merges the two neighbouring nodes that differ least, by matching their moments. Each
    /// node is a delta rule whose learning rate follows the data.
    pub fn adaptive(family: F) -> Self {
        let method = Method::Adaptive {
            nodes: DEFAULT_NODES,
        };
        Self::new(family, method, None)
    }

    /// The mixture of delta rules of Wilson, Nassar and Gold (2013), with their 2017 correction.
    ///
    /// The rule with rate α has the count c = 1/α. A change moves weight to the fastest rule;
    /// otherwise weight passes from a rule to the next slower one with probability
    /// min(1, 1/(c′ − c)). All weight starts on the fastest, and every rule starts at the prior's
    /// mean. The order of `rates` does not matter.
    ///
    /// # Errors
    /// Unless there are 1 to [`MAX_NODES`] rates, each from 1e-15 to 1.
    pub fn fixed(family: F, rates: &[f64]) -> Result<Self, Error> {
        Ok(Self::new(family, Method::Fixed(Rules::new(rates)?), None))
    }

    /// The exact posterior of Adams and MacKay (2007) and Fearnhead and Liu (2007): the yardstick.
    ///
    /// It gains a node at each step, and drops only those whose weight falls below 1e-100. So a
    /// step costs time in proportion to the length of the last few segments, up to
    /// [`MAX_EXACT_NODES`].
    pub fn exact(family: F) -> Self {
        Self::new(family, Method::Exact { pruning: 0.0 }, None)
    }

    fn new(family: F, method: Method, hazard: Option<f64>) -> Self {
        let prior = family.prior(&Memory::<f64>::default());
        let slot = |posterior: Node<f64>, run_length| Slot {
            posterior,
            run_length,
            ..Slot::default()
        };
        let mut slots = match &method {
            Method::Adaptive { nodes } => vec![slot(prior, 0.0); *nodes],
            Method::Exact { .. } => vec![slot(prior, 0.0)],
            Method::Fixed(rules) => (rules.rates().iter())
                .map(|&rate| slot(family.start_rule(prior, rate), rate.recip()))
                .collect(),
        };
        slots[0].weight = 1.0;
        let model = Model {
            family,
            method,
            hazard,
        };
        Self::from_parts(model, Stream::default(), &slots, 0)
    }

    pub(crate) fn from_parts(
        model: Model<F>,
        stream: Stream<f64>,
        slots: &[Slot<f64>],
        steps: u64,
    ) -> Self {
        Self {
            model,
            stream,
            chunks: slots.chunks(4).map(Chunk::of).collect(),
            nodes: slots.len(),
            steps,
        }
    }

    /// Gives the hazard: the probability of a change at each step. Otherwise it is learned.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn with_hazard(mut self, hazard: f64) -> Result<Self, Error> {
        self.model.hazard = Some(Interval::PROBABILITY.check("hazard", hazard)?);
        Ok(self)
    }

    /// An adaptive filter with this many nodes, at the start of a stream.
    ///
    /// # Errors
    /// If this is not an adaptive filter, or `nodes` is not from 1 to [`MAX_NODES`].
    pub fn with_nodes(self, nodes: usize) -> Result<Self, Error> {
        let Method::Adaptive { .. } = self.model.method else {
            return Err(self.not_applicable("nodes"));
        };
        let method = Method::Adaptive {
            nodes: check_nodes(nodes)?,
        };
        Ok(Self::new(self.model.family, method, self.model.hazard))
    }

    /// Lets the exact filter drop, every few steps, each node whose weight is at most `pruning`
    /// times the largest.
    ///
    /// # Errors
    /// If this is not the exact filter, or `pruning` is not from 0 to below 1.
    pub fn with_pruning(mut self, pruning: f64) -> Result<Self, Error> {
        let Method::Exact { .. } = self.model.method else {
            return Err(self.not_applicable("pruning"));
        };
        let pruning = Interval::at_least(0.0)
            .below(1.0)
            .check("pruning", pruning)?;
        self.model.method = Method::Exact { pruning };
        Ok(self)
    }

    pub(crate) fn not_applicable(&self, name: &'static str) -> Error {
        let to = match self.model.method {
            Method::Adaptive { .. } => "the adaptive filter",
            Method::Fixed(_) => "the fixed filter",
            Method::Exact { .. } => "the exact filter",
        };
        Error::NotApplicable { name, to }
    }

    /// Observes the next value. NaN is a missing value: time passes, and nothing is learned.
    ///
    /// # Errors
    /// If the value is infinite or impossible in the family, or the exact filter is full. The
    /// filter is then as it was.
    #[inline]
    pub fn step(&mut self, value: impl AsPrimitive<f64>) -> Result<(), Error> {
        self.step_f64(value.as_())
    }

    fn step_f64(&mut self, value: f64) -> Result<(), Error> {
        self.model.check(value)?;
        if let Method::Exact { .. } = self.model.method {
            self.grow()?;
        }
        with_simd!(simd => {
            let (layout, stream) = (OneStream(simd), std::slice::from_mut(&mut self.stream));
            let pass = Pass::new(layout.load(0.0));
            self.model.step(layout, stream, &mut self.chunks, &[value], &mut [pass]);
        });
        if let Method::Exact { pruning } = self.model.method {
            self.prune(pruning);
        }
        self.steps = self.steps.saturating_add(1);
        Ok(())
    }

    #[inline]
    fn slot(&self, index: usize) -> Slot<f64> {
        self.chunks[index / 4].get(index % 4)
    }

    #[inline]
    pub(crate) fn slots(&self) -> impl ExactSizeIterator<Item = Slot<f64>> + Clone {
        (0..self.nodes).map(|index| self.slot(index))
    }
}
