//! The published filter's delta rules, and how weight passes between them.

use crm_traits::Interval;
use crm_traits::family::{Node, Real, TINY};

use super::{Chunk, Layout};
use crate::Error;

/// Fixed learning rates, fastest first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    rates: Vec<f64>,
    /// For each chunk, the chances that weight moves on to the next rule.
    advance: Vec<[f64; 4]>,
}

impl Rules {
    /// The rates that a rule may have.
    pub const RATES: Interval = Interval::at_least(1e-15).at_most(1.0);

    pub fn new(rates: &[f64]) -> Result<Self, Error> {
        crate::filter::check_nodes(rates.len())?;
        for &rate in rates {
            Self::RATES.check("rates", rate)?;
        }
        let mut rates = rates.to_vec();
        rates.sort_by(|a, b| b.total_cmp(a));
        let mut advance = vec![[0.0; 4]; rates.len().div_ceil(4)];
        for (chance, pair) in advance.as_flattened_mut().iter_mut().zip(rates.windows(2)) {
            *chance = (pair[1].recip() - pair[0].recip()).recip().min(1.0);
        }
        Ok(Self { rates, advance })
    }

    pub fn rates(&self) -> &[f64] {
        &self.rates
    }

    /// For each rule, the chance that weight moves on to the next if there is no change.
    pub fn advance(&self) -> &[[f64; 4]] {
        &self.advance
    }

    /// Moves the weights one step on: `fresh` goes to the first rule, and the fraction `kept` of
    /// each stays or advances. The change rates go with them, if they are learned.
    #[inline(always)]
    pub fn transition<L: Layout>(
        &self,
        layout: L,
        chunks: &mut [Chunk<L::Cell>],
        fresh: L::Streams,
        kept: L::Streams,
        learned: Option<(L::Streams, L::Streams)>,
    ) {
        let kept = L::spread(kept);
        let mut inflow = L::spread(fresh);
        let mut changes_inflow = inflow;
        if let Some((fresh_rate, _)) = learned {
            changes_inflow = L::spread(fresh * fresh_rate);
        }
        for (chunk, &advance) in chunks.iter_mut().zip(&self.advance) {
            let advance = layout.per_node(advance);
            let before = layout.load_nodes(chunk.slots.weight) * kept;
            let after = flow::<L>(before, advance, &mut inflow);
            chunk.slots.weight = L::store_nodes(after);
            if let Some((_, decay)) = learned {
                let changes = before * layout.load_nodes(chunk.slots.change_rate);
                let changes = flow::<L>(changes * L::spread(decay), advance, &mut changes_inflow);
                chunk.slots.change_rate = L::store_nodes(changes / (after + TINY));
            }
        }
    }
}

/// `amount` after each rule has passed a part to the next. `inflow` links the chunks.
#[inline(always)]
fn flow<L: Layout>(amount: L::Nodes, advance: L::Nodes, inflow: &mut L::Nodes) -> L::Nodes {
    let outflow = amount * advance;
    let arriving = L::shift(std::mem::replace(inflow, outflow), outflow);
    amount.mul_add(-advance + 1.0, arriving)
}

/// Where `value` is NaN, or so large that a slow rule would take too long to forget it.
#[inline(always)]
pub(super) fn is_wild<R: Real>(value: R) -> R::Mask {
    !value.abs().is_below(1e100)
}

/// A rule that has just stepped from the mean `before` toward `target`. It goes all the way from a
/// wild mean, and from within 1e-150, past which lie the slow subnormal floats.
#[inline(always)]
pub(super) fn settled<R: Real>(rule: Node<R>, before: R, target: R) -> Node<R> {
    let snaps = is_wild(before) | (target - rule.mean).abs().is_below(1e-150);
    Node {
        mean: R::select(snaps, target, rule.mean),
        ..rule
    }
}
