//! What a filter keeps between steps.

use crm_traits::family::{Memory, Node};

/// `$f` of each field of `$first` and the same field of the others, always inlined.
macro_rules! fieldwise {
    ($a:ident in $first:expr => $f:expr) => {
        $first.zip::<(), _>(
            Default::default(),
            #[inline(always)]
            |$a, ()| $f,
        )
    };
    ($a:ident in $first:expr, $b:ident in $second:expr => $f:expr) => {
        $first.zip(
            $second,
            #[inline(always)]
            |$a, $b| $f,
        )
    };
}
pub(crate) use fieldwise;

/// A node with what the filter knows about it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Slot<T> {
    pub weight: T,
    pub run_length: T,
    /// The rate of changes so far, if this node is the true one.
    pub change_rate: T,
    pub posterior: Node<T>,
}

impl<T> Slot<T> {
    #[inline(always)]
    pub fn as_mut(&mut self) -> Slot<&mut T> {
        Slot {
            weight: &mut self.weight,
            run_length: &mut self.run_length,
            change_rate: &mut self.change_rate,
            posterior: Node {
                mean: &mut self.posterior.mean,
                rate: &mut self.posterior.rate,
                precision: &mut self.posterior.precision,
                dispersion: &mut self.posterior.dispersion,
            },
        }
    }

    #[inline(always)]
    pub fn zip<U, V>(self, other: Slot<U>, mut f: impl FnMut(T, U) -> V) -> Slot<V> {
        Slot {
            weight: f(self.weight, other.weight),
            run_length: f(self.run_length, other.run_length),
            change_rate: f(self.change_rate, other.change_rate),
            posterior: self.posterior.zip(other.posterior, f),
        }
    }
}

/// Four nodes, youngest first. Those past the filter's last have no weight.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct Chunk<T> {
    pub slots: Slot<[T; 4]>,
    /// The exponents of the densities, between two passes of a step.
    pub exponent: [T; 4],
}

impl Chunk<f64> {
    /// A chunk of `slots`, filled up with weightless copies of the first.
    pub fn of(slots: &[Slot<f64>]) -> Self {
        let spare = Slot {
            weight: 0.0,
            ..slots[0]
        };
        let mut chunk = Self {
            slots: fieldwise!(value in spare => [value; 4]),
            exponent: [0.0; 4],
        };
        for (index, &slot) in slots.iter().enumerate() {
            chunk.set(index, slot);
        }
        chunk
    }

    #[inline]
    pub fn get(&self, index: usize) -> Slot<f64> {
        fieldwise!(values in self.slots => values[index])
    }

    pub fn set(&mut self, index: usize, slot: Slot<f64>) {
        self.slots =
            fieldwise!(values in self.slots, value in slot => replaced(values, index, value));
    }
}

/// `values` with another at `index`.
fn replaced(mut values: [f64; 4], index: usize, value: f64) -> [f64; 4] {
    values[index] = value;
    values
}

/// What is known about a stream, apart from its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Stream<T> {
    pub memory: Memory<T>,
    /// The weighted mean of the nodes' change rates.
    pub change_rate: T,
    /// The latest value's predictive density is this times exp(`density_exponent`). It is 0 if
    /// that value was missing.
    pub density_factor: T,
    pub density_exponent: T,
}

impl<T: Copy> Stream<T> {
    #[inline(always)]
    pub fn zip<U, V>(self, other: Stream<U>, mut f: impl FnMut(T, U) -> V) -> Stream<V> {
        Stream {
            change_rate: f(self.change_rate, other.change_rate),
            density_factor: f(self.density_factor, other.density_factor),
            density_exponent: f(self.density_exponent, other.density_exponent),
            memory: self.memory.zip(other.memory, f),
        }
    }
}

impl Stream<f64> {
    pub fn ln_predictive(&self) -> Option<f64> {
        (self.density_factor > 0.0).then(|| self.density_factor.ln() + self.density_exponent)
    }
}
