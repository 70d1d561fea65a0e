//! Arithmetic that runs on one float or on several at once.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// The outcome of a comparison, in each lane.
pub trait Mask: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    /// Whether it holds in any lane.
    fn any(self) -> bool;
}

/// An `f64`, or several in vector lanes. Every operation acts on each lane alone.
///
/// An `f64` may stand on the right of an operator. There is no `if`: use [`Real::select`].
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// The outcome of a comparison.
    type Mask: Mask;

    /// `value` in every lane. `self` only shows which vector instructions may be used.
    fn constant(self, value: f64) -> Self;
    /// `self` · `a` + `b`.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The natural logarithm, for finite arguments from 1e-307 up.
    fn ln(self) -> Self;
    /// ln(1 + `self`), for finite arguments above −1.
    fn ln_1p(self) -> Self;
    /// The exponential, for arguments from −708 to 709.
    fn exp(self) -> Self;
    /// The lesser, if neither is NaN.
    fn min(self, other: Self) -> Self;
    /// The greater, if neither is NaN.
    fn max(self, other: Self) -> Self;
    /// `self` < `other`.
    fn is_less(self, other: Self) -> Self::Mask;
    /// `self` = `other`.
    fn is_equal(self, other: Self) -> Self::Mask;
    /// `yes` where `mask` holds, and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// `self`².
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// 1/`self`.
    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    /// The greater of `self` and `low`.
    #[inline(always)]
    fn at_least(self, low: f64) -> Self {
        self.max(self.constant(low))
    }

    /// The lesser of `self` and `high`.
    #[inline(always)]
    fn at_most(self, high: f64) -> Self {
        self.min(self.constant(high))
    }

    /// `self` > `low`.
    #[inline(always)]
    fn is_above(self, low: f64) -> Self::Mask {
        self.constant(low).is_less(self)
    }

    /// `self` < `high`.
    #[inline(always)]
    fn is_below(self, high: f64) -> Self::Mask {
        self.is_less(self.constant(high))
    }

    /// (1 − `share`) · `self` + `share` · `other`.
    #[inline(always)]
    fn blend(self, other: Self, share: Self) -> Self {
        other.mul_add(share, self * (self.constant(1.0) - share))
    }

    /// [`blend`](Self::blend), exact for equal values, and for a wild value that has no share.
    #[inline(always)]
    fn blend_wild(self, other: Self, share: Self) -> Self {
        let past_half = share.is_above(0.5);
        let from = Self::select(past_half, other, self);
        (other - self).mul_add(Self::select(past_half, share - 1.0, share), from)
    }

    /// A step of a delta rule: `self` + `rate` · (`target` − `self`).
    #[inline(always)]
    fn approach(self, target: Self, rate: Self) -> Self {
        (target - self).mul_add(rate, self)
    }

    /// Σ cᵢ `self`ⁱ.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        let mut sum = self.constant(coefficients[N - 1]);
        for i in (0..N - 1).rev() {
            sum = sum.mul_add(self, self.constant(coefficients[i]));
        }
        sum
    }
}

impl Mask for bool {
    #[inline]
    fn any(self) -> bool {
        self
    }
}

macro_rules! as_in_std {
    ($($name:ident($($other:ident)?)),*) => {$(
        #[inline]
        fn $name(self $(, $other: Self)?) -> Self {
            f64::$name(self $(, $other)?)
        }
    )*};
}

impl Real for f64 {
    type Mask = bool;

    as_in_std!(abs(), sqrt(), ln(), ln_1p(), exp(), min(other), max(other));

    #[inline]
    fn constant(self, value: f64) -> Self {
        value
    }

    // `f64::mul_add` is a slow library call in a build without FMA.
    #[inline]
    fn mul_add(self, a: Self, b: Self) -> Self {
        self * a + b
    }

    #[inline]
    fn is_less(self, other: Self) -> bool {
        self < other
    }

    #[inline]
    fn is_equal(self, other: Self) -> bool {
        self == other
    }

    #[inline]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }
}
