//! Parameters fitted to a whole recorded stream.
//!
//! [`marginal_likelihood`] finds the model under which the values are most probable.
//! [`predictions`] finds the fixed filter that best explains a subject's own predictions.

mod model;
mod subject;

pub use model::{ModelFit, marginal_likelihood};
pub use subject::{RulesFit, SubjectFit, predictions};

/// A rate or a hazard from any real number.
pub(crate) fn logistic(x: f64) -> f64 {
    (1.0 + (-x.max(-30.0)).exp()).recip()
}

pub(crate) fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

/// The rates at a point of a search, fastest first.
pub(crate) fn sorted_rates(point: &[f64]) -> Vec<f64> {
    let mut rates: Vec<_> = point.iter().map(|&x| logistic(x)).collect();
    rates.sort_by(|a, b| b.total_cmp(a));
    rates
}

/// `f` with a slight pull toward `start`, so that a parameter which the data leave open stays
/// finite. `f` is in nats.
fn anchored(start: &[f64], mut f: impl FnMut(&[f64]) -> f64) -> impl FnMut(&[f64]) -> f64 {
    move |point| {
        let distance: f64 = point.iter().zip(start).map(|(a, b)| (a - b).powi(2)).sum();
        f(point) + 1e-4 * distance
    }
}
