//! The sufficient statistics of a stretch of values.

use std::ops::{Add, Div, Mul, Range, Sub};

use fearless_simd::{f64x4, prelude::*};

/// The vector of all kernels here. Its lanes hold rival segments, or neighbouring rows.
pub type Lanes<S> = f64x4<S>;
pub const LANES: usize = 4;

/// Added to a divisor, so that 0/0 is 0.
pub const TINY: f64 = 1e-200;

/// Moments of rows t and values y. They are central, so a large offset or step costs no digits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments<T = f64> {
    pub count: T,
    pub mean_t: T,
    pub mean_y: T,
    pub tt: T,
    pub ty: T,
    pub yy: T,
}

impl<T> Moments<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
    T: Add<f64, Output = T>,
{
    /// The moments of both stretches together. Either may be empty.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        let count = self.count + other.count;
        let share = other.count / (count + TINY);
        let (dt, dy) = (other.mean_t - self.mean_t, other.mean_y - self.mean_y);
        let weight = self.count * share;
        Self {
            count,
            mean_t: self.mean_t + dt * share,
            mean_y: self.mean_y + dy * share,
            tt: self.tt + other.tt + weight * dt * dt,
            ty: self.ty + other.ty + weight * dt * dy,
            yy: self.yy + other.yy + weight * dy * dy,
        }
    }

    /// The least-squares slope.
    #[inline(always)]
    pub fn slope(&self) -> T {
        self.ty / (self.tt + TINY)
    }
}

impl Moments {
    /// The moments of one row.
    #[inline(always)]
    pub fn of_row(values: &[f64], row: usize) -> Self {
        if values[row].is_nan() {
            return Self::default();
        }
        Self {
            count: 1.0,
            mean_t: row as f64,
            mean_y: values[row],
            ..Self::default()
        }
    }

    /// The moments of `values[rows]`.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, values: &[f64], rows: Range<usize>) -> Self {
        // Plain sums lose digits as they grow, so they are taken a block at a time.
        const BLOCK: usize = 1024;
        let mut total = Self::default();
        for start in rows.clone().step_by(BLOCK) {
            let block = &values[start..rows.end.min(start + BLOCK)];
            total = total.join(Self::of_block(simd, block, start));
        }
        total
    }

    #[inline(always)]
    fn of_block<S: Simd>(simd: S, block: &[f64], start: usize) -> Self {
        let Some(&origin) = block.iter().find(|y| !y.is_nan()) else {
            return Self::default();
        };
        let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        let mut row = Lanes::from_fn(simd, |lane| lane as f64);
        let mut sums = [zero; 6];
        for at in (0..block.len()).step_by(LANES) {
            let y = load(simd, block, at) - origin;
            let seen = y.simd_eq(y);
            let (t, y) = (seen.select(row, zero), seen.select(y, zero));
            let terms = [seen.select(one, zero), t, y, t * t, t * y, y * y];
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += term;
            }
            row += LANES as f64;
        }
        let [count, t, y, tt, ty, yy] = sums;
        let (count, t, y) = (count.reduce_sum(), t.reduce_sum(), y.reduce_sum());
        let (mean_t, mean_y) = (t / count, y / count);
        Self {
            count,
            mean_t: mean_t + start as f64,
            mean_y: mean_y + origin,
            tt: tt.reduce_sum() - t * mean_t,
            ty: ty.reduce_sum() - t * mean_y,
            yy: (yy.reduce_sum() - y * mean_y).max(0.0),
        }
    }

    /// The same moments in every lane.
    #[inline(always)]
    pub fn splat<S: Simd>(&self, simd: S) -> Moments<Lanes<S>> {
        Self::gather(simd, &[*self; LANES])
    }

    /// Four moments, one to a lane.
    #[inline(always)]
    pub fn gather<S: Simd>(simd: S, each: &[Self; LANES]) -> Moments<Lanes<S>> {
        Moments {
            count: Lanes::from_fn(simd, |lane| each[lane].count),
            mean_t: Lanes::from_fn(simd, |lane| each[lane].mean_t),
            mean_y: Lanes::from_fn(simd, |lane| each[lane].mean_y),
            tt: Lanes::from_fn(simd, |lane| each[lane].tt),
            ty: Lanes::from_fn(simd, |lane| each[lane].ty),
            yy: Lanes::from_fn(simd, |lane| each[lane].yy),
        }
    }
}

impl<S: Simd> Moments<Lanes<S>> {
    /// Empties the lanes where `keep` is 0. It is 1 in the others.
    #[inline(always)]
    pub fn retain(self, keep: Lanes<S>) -> Self {
        Self {
            count: self.count * keep,
            mean_t: self.mean_t * keep,
            mean_y: self.mean_y * keep,
            tt: self.tt * keep,
            ty: self.ty * keep,
            yy: self.yy * keep,
        }
    }
}

/// The values from `at` on, with NaN past the end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> Lanes<S> {
    match values.get(at..at + LANES) {
        Some(whole) => Lanes::from_slice(simd, whole),
        None => Lanes::from_fn(simd, |lane| *values.get(at + lane).unwrap_or(&f64::NAN)),
    }
}
