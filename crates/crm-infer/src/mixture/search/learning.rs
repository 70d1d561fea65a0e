//! Steps that change the shared prior along with the components.

use super::ascent::{Problem, State};
use crate::mixture::model::{Base, Component};

/// A state, and the shared prior that its bound is under.
#[derive(Clone, Debug)]
pub struct Solution {
    pub base: Base,
    pub state: State,
}

impl Solution {
    /// `state`, under the prior that suits it best.
    pub fn learned(problem: &Problem, mut state: State) -> Self {
        let mut base = problem.base.clone();
        for _ in 0..20 {
            let next_base = base.learned_from(&state.components);
            let moments = state.components.iter().map(|c| c.moments.clone());
            let next = problem.under(&next_base).state(moments, state.entropy);
            let gain = next.bound - state.bound;
            if gain > 0.0 {
                (base, state) = (next_base, next);
            }
            if !(gain > 0.1 + problem.negligible()) {
                break;
            }
        }
        Self { base, state }
    }

    /// The best of the solutions met while merging pair after pair down to one component.
    ///
    /// A few narrow components teach the prior to expect narrow ones. Under that prior no merge
    /// gains, even where one wide component under its own prior would be far better.
    pub fn best_coarser(&self, problem: &Problem) -> Option<Self> {
        let path = std::iter::successors(Some(self.clone()), |last| last.coarser(problem));
        (path.skip(1)).max_by(|a, b| a.state.bound.total_cmp(&b.state.bound))
    }

    fn coarser(&self, problem: &Problem) -> Option<Self> {
        let components = &self.state.components;
        let merges = (1..components.len()).filter_map(|k| {
            let (gain, other, merged) = best_merge(components, k, 0..k, &self.base)?;
            Some((gain, [k, other], merged))
        });
        let (_, pair, merged) = merges.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let rest = (0..components.len()).filter(|k| !pair.contains(k));
        let moments = (rest.map(|k| components[k].moments.clone())).chain([merged.moments]);
        let problem = problem.under(&self.base);
        // The entropy is not known until a sweep, and does not bear on the prior.
        let start = Self::learned(&problem, problem.state(moments, 0.0));
        Some((0..4).fold(start, |last, _| {
            let problem = problem.under(&last.base);
            let state = problem.step(&last.state.components);
            Self::learned(&problem, problem.climb(state, f64::NEG_INFINITY, 2))
        }))
    }
}

/// The partner that component `k` merges with best: about the rise of the bound, but for the loss of
/// entropy; its index; and the merged component.
pub fn best_merge(
    components: &[Component],
    k: usize,
    partners: impl Iterator<Item = usize>,
    base: &Base,
) -> Option<(f64, usize, Component)> {
    let merges = partners.map(|at| {
        let (component, partner) = (&components[k], &components[at]);
        let merged = Component::new(partner.moments.merged(&component.moments), base);
        let (a, b) = (component.count(), partner.count());
        let mixing = a * (b / a).ln_1p() + b * (a / b).ln_1p();
        let gain = merged.ln_evidence - partner.ln_evidence - component.ln_evidence + mixing;
        (gain, at, merged)
    });
    merges.max_by(|a, b| a.0.total_cmp(&b.0))
}
