//! The two vector types that implement [`Real`].

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use crm_math::vector;
use crm_traits::family::{Mask, Real};
use fearless_simd::{f64x4, mask64x4, prelude::*};

/// Four floats in one vector.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd>(pub f64x4<S>);

/// A comparison of [`Lanes`].
#[derive(Clone, Copy)]
pub(crate) struct LaneMask<S: Simd>(mask64x4<S>);

/// Four values that go through each operation together, so that the processor overlaps them.
#[derive(Clone, Copy)]
pub(crate) struct Four<T>(pub [T; 4]);

/// An array of the expression for each index. Unlike `array::from_fn`, it is always inlined.
macro_rules! four {
    ($i:ident => $each:expr) => {
        [
            {
                let $i = 0;
                $each
            },
            {
                let $i = 1;
                $each
            },
            {
                let $i = 2;
                $each
            },
            {
                let $i = 3;
                $each
            },
        ]
    };
}
pub(crate) use four;

/// Rows become columns.
#[inline(always)]
pub(super) fn transpose<S: Simd>([a, b, c, d]: [Lanes<S>; 4]) -> [Lanes<S>; 4] {
    let (even, odd) = (a.0.interleave(c.0), b.0.interleave(d.0));
    let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    [Lanes(low.0), Lanes(low.1), Lanes(high.0), Lanes(high.1)]
}

macro_rules! binary_operators {
    ($lanes:ident: $($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for $lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<T: Copy + $operator<Output = T>> $operator for Four<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(four!(i => self.0[i].$method(other.0[i])))
            }
        }
    )*};
}

macro_rules! scalar_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator<f64> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self(self.0.$method(other))
            }
        }

        impl<T: Real> $operator<f64> for Four<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self(four!(i => self.0[i].$method(other)))
            }
        }
    )*};
}

macro_rules! unary_operator {
    ($lanes:ident: $operator:ident $method:ident) => {
        impl<S: Simd> $operator for $lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self) -> Self {
                Self(self.0.$method())
            }
        }

        impl<T: Copy + $operator<Output = T>> $operator for Four<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self) -> Self {
                Self(four!(i => self.0[i].$method()))
            }
        }
    };
}

binary_operators!(Lanes: Add add, Sub sub, Mul mul, Div div);
binary_operators!(LaneMask: BitAnd bitand, BitOr bitor);
scalar_operators!(Add add, Sub sub, Mul mul, Div div);
unary_operator!(Lanes: Neg neg);
unary_operator!(LaneMask: Not not);

impl<S: Simd> Mask for LaneMask<S> {
    #[inline(always)]
    fn any(self) -> bool {
        self.0.any_true()
    }
}

impl<M: Mask> Mask for Four<M> {
    #[inline(always)]
    fn any(self) -> bool {
        let [a, b, c, d] = self.0;
        (a | b | c | d).any()
    }
}

macro_rules! by_vector {
    ($($method:ident($($other:ident),*) = $function:path;)*) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)*) -> Self {
            Self($function(self.0 $(, $other.0)*))
        }
    )*};
}

impl<S: Simd> Real for Lanes<S> {
    type Mask = LaneMask<S>;

    by_vector! {
        mul_add(a, b) = SimdFloat::mul_add;
        abs() = SimdBase::abs;
        sqrt() = SimdFloat::sqrt;
        ln() = vector::ln_normal;
        ln_1p() = vector::ln_1p;
        exp() = vector::exp_normal;
        min(other) = SimdBase::min;
        max(other) = SimdBase::max;
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self(f64x4::splat(self.0.simd, value))
    }

    #[inline(always)]
    fn is_less(self, other: Self) -> LaneMask<S> {
        LaneMask(self.0.simd_lt(other.0))
    }

    #[inline(always)]
    fn is_equal(self, other: Self) -> LaneMask<S> {
        LaneMask(self.0.simd_eq(other.0))
    }

    #[inline(always)]
    fn select(mask: LaneMask<S>, yes: Self, no: Self) -> Self {
        Self(mask.0.select(yes.0, no.0))
    }
}

macro_rules! by_element {
    ($($method:ident($($other:ident),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)*) -> $output {
            Four(four!(i => self.0[i].$method($($other.0[i]),*)))
        }
    )*};
}

impl<R: Real> Real for Four<R> {
    type Mask = Four<R::Mask>;

    by_element! {
        mul_add(a, b) -> Self;
        abs() -> Self;
        sqrt() -> Self;
        ln() -> Self;
        ln_1p() -> Self;
        exp() -> Self;
        min(other) -> Self;
        max(other) -> Self;
        is_less(other) -> Self::Mask;
        is_equal(other) -> Self::Mask;
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self([self.0[0].constant(value); 4])
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(four!(i => R::select(mask.0[i], yes.0[i], no.0[i])))
    }
}
