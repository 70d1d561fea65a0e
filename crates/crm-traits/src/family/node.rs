//! The values that pass between a filter and its family.

/// One hypothesis about the current segment: a conjugate posterior.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Node<R> {
    /// The running mean m of the sufficient statistic.
    pub mean: R,
    /// The learning rate 1/c, where the count c is the run length plus the prior's strength.
    pub rate: R,
    /// The expected precision of the noise, in a family that has one.
    pub precision: R,
    /// The variance of that precision over its squared mean: 1/shape of its gamma law.
    pub dispersion: R,
}

impl<R> Node<R> {
    /// The node of a one-parameter family, which ignores the other fields.
    #[inline(always)]
    pub fn new(mean: R, rate: R) -> Self
    where
        R: Copy,
    {
        Self {
            mean,
            rate,
            precision: rate,
            dispersion: rate,
        }
    }

    /// `f` of each field and the same field of `other`.
    #[inline(always)]
    pub fn zip<T, U>(self, other: Node<T>, mut f: impl FnMut(R, T) -> U) -> Node<U> {
        Node {
            mean: f(self.mean, other.mean),
            rate: f(self.rate, other.rate),
            precision: f(self.precision, other.precision),
            dispersion: f(self.dispersion, other.dispersion),
        }
    }
}

/// What has been learned from a stream. Every field starts at 0. The filter keeps `age` and
/// `changes`; the family keeps the rest, and may set `age` back to learn afresh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Memory<R> {
    /// The number of values learned from, up to a limit. It is 0 only before the first.
    pub age: R,
    /// The number of changes expected in that many steps.
    pub changes: R,
    /// The mean of the segments' parameters.
    pub mean: R,
    /// How widely they are spread.
    pub spread: R,
    /// The variance of the noise.
    pub noise_variance: R,
    /// How much the noise differs between segments.
    pub dispersion: R,
    /// The latest value.
    pub last: R,
    /// How many values in a row were at odds with the above.
    pub misfits: R,
}

impl<R: Copy> Memory<R> {
    /// `f` of each field and the same field of `other`.
    #[inline(always)]
    pub fn zip<T, U>(self, other: Memory<T>, mut f: impl FnMut(R, T) -> U) -> Memory<U> {
        Memory {
            age: f(self.age, other.age),
            changes: f(self.changes, other.changes),
            mean: f(self.mean, other.mean),
            spread: f(self.spread, other.spread),
            noise_variance: f(self.noise_variance, other.noise_variance),
            dispersion: f(self.dispersion, other.dispersion),
            last: f(self.last, other.last),
            misfits: f(self.misfits, other.misfits),
        }
    }
}

/// A density, as `factor` · exp(`exponent`), which spares most families a logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Density<R> {
    /// From about 1e-100 to 1e100.
    pub factor: R,
    /// Any finite number.
    pub exponent: R,
}

/// A mean and a variance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments<R> {
    /// The mean.
    pub mean: R,
    /// The variance.
    pub variance: R,
}

/// How much of its model a family takes from the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Learning {
    /// Everything is given.
    Nothing,
    /// Some of the prior. Delta rules with fixed rates have no use for that.
    Prior,
    /// Something that the density of an observation depends on, such as the noise.
    Likelihood,
}
