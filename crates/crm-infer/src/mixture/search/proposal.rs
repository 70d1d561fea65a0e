//! What the moves come up with, and where they came up with nothing.

use nalgebra::DVector;

use crate::mixture::model::Component;

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Merge,
    Remove,
    Split,
}

/// Components to put in the place of some others.
#[derive(Debug)]
pub struct Proposal {
    pub replaced: Vec<usize>,
    pub components: Vec<Component>,
    /// The rise of the bound on the rows concerned.
    pub gain: f64,
}

/// The components after each proposal that does not clash with an earlier one.
pub fn apply(components: &[Component], proposals: &[Proposal], most: usize) -> Vec<Component> {
    let mut replaced = vec![false; components.len()];
    let (mut added, mut count) = (Vec::new(), components.len());
    for proposal in proposals {
        let after = (count + proposal.components.len()).saturating_sub(proposal.replaced.len());
        if after <= most && proposal.replaced.iter().all(|&k| !replaced[k]) {
            proposal.replaced.iter().for_each(|&k| replaced[k] = true);
            added.extend(&proposal.components);
            count = after;
        }
    }
    let kept = (components.iter().zip(replaced)).filter_map(|(c, gone)| (!gone).then_some(c));
    kept.chain(added).cloned().collect()
}

/// A component on which a move has failed. It is not tried again while the component stays much
/// the same.
pub struct Failure {
    kind: Move,
    count: f64,
    mean: DVector<f64>,
}

impl Failure {
    pub fn new(kind: Move, component: &Component) -> Self {
        Self {
            kind,
            count: component.count(),
            mean: component.mean.clone(),
        }
    }

    pub fn covers(&self, kind: Move, component: &Component) -> bool {
        let shift =
            || (&component.whitening.matrix * (&self.mean - &component.mean)).norm_squared();
        self.kind == kind
            && (self.count / component.count() - 1.0).abs() < 0.1
            && component.freedom * shift() < 0.05
    }
}
