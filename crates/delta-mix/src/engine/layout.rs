//! The two ways to fill vector lanes: with the nodes of one stream, or with four streams.
//!
//! Both do the same arithmetic in the same order, so they agree to the last bit.

use crm_traits::family::Real;
use fearless_simd::{f64x4, prelude::*};

use super::lanes::{Four, LaneMask, Lanes, four};

/// Runs `$body` with the best vector instructions. On x86-64 two versions are compiled instead of
/// four: vectors of four floats gain nothing from AVX-512 or SSE4.
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        let level = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = level.as_avx2() {
            fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
        } else {
            let $simd = level.as_sse2().expect("x86-64 has SSE2");
            fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
}
pub(crate) use with_simd;

/// Whether `S` is worth extra copies of a loop for special cases. On x86-64 without AVX2 they would
/// serve few machines, and double the time to compile.
const fn is_tuned<S: Simd>() -> bool {
    !cfg!(target_arch = "x86_64") || <S::f64s as SimdBase<S>>::LEN >= 4
}

/// How a number to reduce across nodes is combined.
#[derive(Clone, Copy)]
pub(crate) enum Fold {
    Sum,
    Min,
    Max,
}

impl Fold {
    #[inline(always)]
    fn of<R: Real>(self, a: R, b: R) -> R {
        match self {
            Self::Sum => a + b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

/// An arrangement of streams, and of four nodes of each, in vectors.
pub(crate) trait Layout: Copy {
    /// A number for each stream, in memory.
    type Cell: Copy;
    /// A number for each stream.
    type Streams: Real;
    /// A number for each of four nodes of each stream.
    type Nodes: Real;
    /// How many vectors that takes.
    const PARTS: usize;
    /// See [`is_tuned`].
    const IS_TUNED: bool;

    /// The instructions in use.
    fn simd(self) -> impl Simd;
    fn load(self, cell: Self::Cell) -> Self::Streams;
    fn store(value: Self::Streams) -> Self::Cell;
    fn load_nodes(self, cells: [Self::Cell; 4]) -> Self::Nodes;
    fn store_nodes(value: Self::Nodes) -> [Self::Cell; 4];
    /// One of the vectors of four nodes, which has the type of [`Self::Streams`].
    fn load_part(self, cells: &[Self::Cell; 4], part: usize) -> Self::Streams;
    fn store_part(value: Self::Streams, cells: &mut [Self::Cell; 4], part: usize);
    /// Numbers that differ between nodes, but not between streams.
    fn per_node(self, values: [f64; 4]) -> Self::Nodes;
    /// The same number for every node of a stream.
    fn spread(value: Self::Streams) -> Self::Nodes;
    fn fold(value: Self::Nodes, fold: Fold) -> Self::Streams;
    /// The least that must be computed on to get a result for the `chosen` node of each stream.
    /// [`spread`](Self::spread) puts that result back in its place, with anything in the others.
    fn narrow(value: Self::Nodes, chosen: <Self::Nodes as Real>::Mask) -> Self::Streams;
    /// The last node of `earlier`, then the first three of `value`.
    fn shift(earlier: Self::Nodes, value: Self::Nodes) -> Self::Nodes;
}

/// One stream, with a node in each lane. A number for the stream fills all four.
#[derive(Clone, Copy)]
pub(crate) struct OneStream<S>(pub S);

impl<S: Simd> Layout for OneStream<S> {
    type Cell = f64;
    type Streams = Lanes<S>;
    type Nodes = Lanes<S>;
    const PARTS: usize = 1;
    const IS_TUNED: bool = is_tuned::<S>();

    #[inline(always)]
    fn simd(self) -> impl Simd {
        self.0
    }

    #[inline(always)]
    fn load_part(self, cells: &[f64; 4], _part: usize) -> Lanes<S> {
        self.load_nodes(*cells)
    }

    #[inline(always)]
    fn store_part(value: Lanes<S>, cells: &mut [f64; 4], _part: usize) {
        *cells = Self::store_nodes(value);
    }

    #[inline(always)]
    fn load(self, cell: f64) -> Lanes<S> {
        Lanes(f64x4::splat(self.0, cell))
    }

    #[inline(always)]
    fn store(value: Lanes<S>) -> f64 {
        // Indexing the whole vector makes the compiler split it wherever it came from.
        value.0.split().0[0]
    }

    #[inline(always)]
    fn load_nodes(self, cells: [f64; 4]) -> Lanes<S> {
        Lanes(f64x4::load_array(self.0, cells))
    }

    #[inline(always)]
    fn store_nodes(value: Lanes<S>) -> [f64; 4] {
        value.0.to_array()
    }

    #[inline(always)]
    fn per_node(self, values: [f64; 4]) -> Lanes<S> {
        self.load_nodes(values)
    }

    #[inline(always)]
    fn spread(value: Lanes<S>) -> Lanes<S> {
        value
    }

    #[inline(always)]
    fn fold(value: Lanes<S>, fold: Fold) -> Lanes<S> {
        let pairs = fold.of(value, Lanes(value.0.slide_within_blocks::<1>(value.0)));
        fold.of(pairs, Lanes(pairs.0.slide::<2>(pairs.0)))
    }

    #[inline(always)]
    fn narrow(value: Lanes<S>, _chosen: LaneMask<S>) -> Lanes<S> {
        value
    }

    #[inline(always)]
    fn shift(earlier: Lanes<S>, value: Lanes<S>) -> Lanes<S> {
        Lanes(earlier.0.slide::<3>(value.0))
    }
}

/// Four streams, one in each lane.
#[derive(Clone, Copy)]
pub(crate) struct FourStreams<S>(pub S);

impl<S: Simd> Layout for FourStreams<S> {
    type Cell = [f64; 4];
    type Streams = Lanes<S>;
    type Nodes = Four<Lanes<S>>;
    const PARTS: usize = 4;
    const IS_TUNED: bool = is_tuned::<S>();

    #[inline(always)]
    fn simd(self) -> impl Simd {
        self.0
    }

    #[inline(always)]
    fn load_part(self, cells: &[[f64; 4]; 4], part: usize) -> Lanes<S> {
        self.load(cells[part])
    }

    #[inline(always)]
    fn store_part(value: Lanes<S>, cells: &mut [[f64; 4]; 4], part: usize) {
        cells[part] = Self::store(value);
    }

    #[inline(always)]
    fn load(self, cell: [f64; 4]) -> Lanes<S> {
        OneStream(self.0).load_nodes(cell)
    }

    #[inline(always)]
    fn store(value: Lanes<S>) -> [f64; 4] {
        OneStream::store_nodes(value)
    }

    #[inline(always)]
    fn load_nodes(self, cells: [[f64; 4]; 4]) -> Self::Nodes {
        Four(four!(i => self.load(cells[i])))
    }

    #[inline(always)]
    fn store_nodes(value: Self::Nodes) -> [[f64; 4]; 4] {
        four!(i => Self::store(value.0[i]))
    }

    #[inline(always)]
    fn per_node(self, values: [f64; 4]) -> Self::Nodes {
        Four(four!(i => OneStream(self.0).load(values[i])))
    }

    #[inline(always)]
    fn spread(value: Lanes<S>) -> Self::Nodes {
        Four([value; 4])
    }

    #[inline(always)]
    fn fold(Four([a, b, c, d]): Self::Nodes, fold: Fold) -> Lanes<S> {
        fold.of(fold.of(a, b), fold.of(c, d))
    }

    #[inline(always)]
    fn narrow(Four([a, b, c, d]): Self::Nodes, Four(chosen): Four<LaneMask<S>>) -> Lanes<S> {
        Lanes::select(
            chosen[0] | chosen[1],
            Lanes::select(chosen[0], a, b),
            Lanes::select(chosen[2], c, d),
        )
    }

    #[inline(always)]
    fn shift(earlier: Self::Nodes, Four([a, b, c, _]): Self::Nodes) -> Self::Nodes {
        Four([earlier.0[3], a, b, c])
    }
}
