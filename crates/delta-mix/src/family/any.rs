//! A family chosen at run time.

use crm_traits::family::{ConjugateFamily, Density, Learning, Memory, Moments, Node, Real};

use super::{Bernoulli, Gaussian, Mean, Poisson, Variance};

/// One of the built-in families, chosen at run time. [`Settings`](crate::Settings) builds it from
/// optional values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum AnyFamily {
    /// A level and a noise that change together.
    Gaussian(Gaussian),
    /// A level that changes.
    Mean(Mean),
    /// A noise that changes.
    Variance(Variance),
    /// A probability that changes.
    Bernoulli(Bernoulli),
    /// An expected count that changes.
    Poisson(Poisson),
}

macro_rules! delegate {
    ($(fn $method:ident $(<$real:ident>)? ($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        fn $method $(<$real: Real>)? (&self $(, $argument: $type)*) -> $output {
            match self {
                Self::Gaussian(family) => family.$method($($argument),*),
                Self::Mean(family) => family.$method($($argument),*),
                Self::Variance(family) => family.$method($($argument),*),
                Self::Bernoulli(family) => family.$method($($argument),*),
                Self::Poisson(family) => family.$method($($argument),*),
            }
        }
    )*};
}

impl ConjugateFamily for AnyFamily {
    delegate! {
        fn prior<R>(memory: &Memory<R>) -> Node<R>;
        fn density<R>(node: Node<R>, x: R) -> Density<R>;
        fn estimate<R>(node: Node<R>) -> Moments<R>;
        fn predict(node: Node<f64>) -> Moments<f64>;
        fn cdf(node: Node<f64>, x: f64) -> f64;
        fn is_discrete() -> bool;
        fn check(x: f64) -> Result<(), &'static str>;
        fn statistic<R>(x: R) -> R;
        fn update<R>(node: Node<R>, x: R) -> Node<R>;
        fn merge<R>(first: Node<R>, second: Node<R>, share: R) -> Node<R>;
        fn distance<R>(first: Node<R>, second: Node<R>) -> R;
        fn start_rule<R>(prior: Node<R>, rate: R) -> Node<R>;
        fn update_rule<R>(node: Node<R>, x: R) -> Node<R>;
        fn open<R>(prior: Node<R>, x: R) -> Node<R>;
        fn refresh<R>(node: Node<R>, prior: Node<R>) -> Node<R>;
        fn learning() -> Learning;
        fn is_blind<R>(memory: &Memory<R>) -> R::Mask;
        fn bootstrap<R>(memory: Memory<R>, x: R) -> Memory<R>;
        fn lesson<R>(prior: Node<R>, node: Node<R>, x: R) -> [R; 3];
        fn learn<R>(memory: Memory<R>, lesson: [R; 3], x: R) -> Memory<R>;
    }
}
