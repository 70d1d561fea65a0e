//! What the model believes before it sees a series: every constant that the score, or the verdict on
//! a change, depends on. Costs are in nats. The constants of other files guide only the search.

use std::f64::consts::TAU;

use super::Model;
use crate::robust::median;

/// The fewest rows in a segment. Anything shorter is a spike.
pub const MIN_LENGTH: usize = 3;

/// The prior variances of a shock, in noise variances: of the level, and of the slope a step. Each
/// widens to the jump that is seen, which gives it tails as heavy as 1/size.
pub const LEVEL_VARIANCE: f64 = 9.0;
pub const SLOPE_VARIANCE: f64 = 0.03;
/// That of the first level, about the one that suits the first rows.
pub const START_VARIANCE: f64 = 5.0;
/// The shape of the gamma law on the noise's precision after a shock to it, which is worth two rows,
/// and at the start, where the scale was learned from the series.
pub const FRESH_SHAPE: f64 = 1.0;
pub const START_SHAPE: f64 = 4.0;
/// The variance of the season's amplitude at the start: its shape is shrunk, and so a little weak.
pub const START_SWING: f64 = 0.01;
/// What a shock costs for each part that it moves, besides the level.
pub const PART_COST: f64 = 1.0;

/// A value is wild, and says nothing of the level, with density `WILD / distance`: one value in
/// a thousand, spread over some four decades of size. The next is then wild one time in five.
pub const WILD: f64 = 1e-4;
pub const WILD_AGAIN: f64 = 0.02;
/// Under Gaussian noise, a value whose squared standard error is below this is never wild.
pub const TAME: f64 = 14.0;
/// Values from a component of the noise that is rarer than this are outliers too.
pub const RARE: f64 = 0.05;
/// No mode of the noise has less than this share of the variance that most values span. A sharper
/// one would make a change of every shift in the last digit.
pub const BLUR: f64 = 0.002;

/// The values of the dynamics that are on or off. More stickiness would let a regime that lasts pass
/// for a mode of the noise, and more volatility would let a jump pass for a louder noise.
pub const STICKINESS: f64 = 0.5;
pub const CARRY: f64 = 0.8;
pub const MAX_VOLATILITY: f64 = 0.1;
/// A random walk and a smooth curve can each stand in for changes, so they count as this many
/// parameters.
const WALK_PARAMETERS: f64 = 6.0;
const CURVE_PARAMETERS: f64 = 4.0;

/// A drift, or noise with several components, costs the first besides its parameters, and a slope
/// from the start the second. In a short series each could take the place of a plain step.
const FEATURE_COST: f64 = 5.0;
pub const START_SLOPE_COST: f64 = 6.0;

/// A change costs ln(rows between changes) and this, and the prior on their number falls as this
/// power of it. So a first change needs the most evidence.
const MARGIN: f64 = 2.0;
const COUNT_POWER: f64 = 3.0;
/// However frequent changes are, each needs this much evidence, unless the series is very short.
const MIN_EVIDENCE: f64 = 9.0;
/// What it needs more for each thing that the model had to learn, since none is learned exactly.
const DOUBT: f64 = 0.2;
/// However alike steps are, the squares of their logarithms about the median sum to this much more.
const LIKENESS: f64 = 0.1;
/// The model was chosen to fit, so only this share of a change's margin counts for its probability.
const TEMPER: f64 = 0.3;

/// Online, each stretch is looked at many times, under models that differ. So a change needs this many
/// more nats, and one more for each thing that the model had to learn.
pub const CAUTION: f64 = 1.5;
/// The first values say little of the noise, so it needs the square of this over their count besides.
pub const FIRST_CAUTION: f64 = 48.0;

/// Among several columns, a change with this many nats of evidence may add to that of others.
pub const HINT: f64 = 1.5;
/// The choice among sets of columns costs more than their number says, since hints are picked for
/// their evidence.
pub const SETS: f64 = 1.3;

/// An excursion is brief if it is back within this many rows, to less than this share of its size.
pub const BRIEF: usize = 20;
pub const BACK: f64 = 0.4;
/// Brief excursions are a habit once there have been this many.
pub const HABIT: usize = 2;
/// In a random walk, a jump must be this many times the largest moves that are no changes, and less
/// as it nears this much evidence, which an outage has.
pub const STANDS_OUT: f64 = 1.5;
pub const OVERWHELMING: f64 = 60.0;
/// In a smooth one, it must be this share of the range.
pub const SEEN: f64 = 0.03;

impl Model {
    /// The number of parameters of the drift and of the noise's memory.
    fn dynamic_parameters(&self) -> f64 {
        let dynamics = &self.dynamics;
        let drift = if dynamics.reversion > 0.0 {
            1.0
        } else {
            WALK_PARAMETERS
        };
        let parts = [
            (dynamics.drift, drift),
            (dynamics.curvature, CURVE_PARAMETERS),
            (dynamics.carry, 1.0),
            (dynamics.stickiness, 1.0),
            (dynamics.volatility, 1.0),
        ];
        parts
            .iter()
            .filter(|part| part.0 > 0.0)
            .map(|part| part.1)
            .sum()
    }

    /// How far the series is from Gaussian, independent noise: 0 if it is that.
    pub fn complexity(&self) -> f64 {
        self.dynamic_parameters().min(3.0) + (self.noise.0.len() - 1) as f64
    }

    /// What the model's freedom costs on `count` values.
    pub fn cost(&self, count: usize) -> f64 {
        let seasons: f64 = self.seasons.iter().map(|season| season.cost()).sum();
        let features = f64::from(!self.dynamics.is_still()) * FEATURE_COST
            + f64::from(self.noise.0.len() > 1) * FEATURE_COST;
        seasons
            + features
            + (self.dynamic_parameters() + self.noise.parameters()) * parameter_cost(count)
    }

    /// The cost of `changes` among `count` values. Beside a drift, being many makes them no cheaper.
    pub fn changes_cost(&self, changes: usize, count: usize) -> f64 {
        let changes = changes as f64;
        let sharing = if self.dynamics.is_still() {
            changes
        } else {
            changes.min(3.0)
        };
        changes * ((count as f64 / sharing.max(1.0)).ln() + MARGIN) + COUNT_POWER * changes.ln_1p()
    }

    /// The evidence that one change needs, given the `others`.
    pub fn change_cost(&self, others: usize, count: usize) -> f64 {
        let cost = self.changes_cost(others + 1, count) - self.changes_cost(others, count);
        cost.max(MIN_EVIDENCE.min((count as f64).ln() + 2.0 * MARGIN)) + DOUBT * self.complexity()
    }
}

/// What steps of these `sizes`, in noise widths, and `gaps` from the change before, gain by being
/// alike. Each of the two may have a lognormal law of its own in place of the wide one that the costs
/// assume. Without this, a long run of small steps would pass for a drift.
pub fn refund(jumps: &[f64], gaps: &[f64], cost: f64) -> f64 {
    let sizes: Vec<_> = jumps
        .iter()
        .map(|jump| jump.abs().max(f64::EPSILON))
        .collect();
    // Whether each goes the way of the last, by Laplace's rule of succession against a fair coin.
    let mut counts = [1.0; 2];
    let of_way = |pair: &[f64]| {
        let count = &mut counts[usize::from(pair[0] * pair[1] > 0.0)];
        let seen: f64 = std::mem::replace(count, *count + 1.0);
        (2.0 * seen / (counts[0] + counts[1] - 1.0)).ln()
    };
    let ways = jumps.windows(2).map(of_way).sum::<f64>().max(0.0);
    let of_size = |size: f64| {
        let variance = LEVEL_VARIANCE + 1.0 + size * size;
        2.0 * size * (-0.5 * size * size / variance).exp() / (TAU * variance).sqrt()
    };
    ways + gain_of_own_law(&sizes, &of_size) + gain_of_own_law(gaps, &|gap| gap * (-cost).exp())
}

/// The log Bayes factor for a lognormal law of `values`, against the density `wide` of their logarithms.
fn gain_of_own_law(values: &[f64], wide: &dyn Fn(f64) -> f64) -> f64 {
    let mut logs: Vec<_> = values.iter().map(|value| value.ln()).collect();
    let (centre, count) = (median(&mut logs), values.len() as f64);
    let squares: f64 = logs.iter().map(|log| (log - centre).powi(2).min(1.0)).sum();
    let variance = (squares + LIKENESS) / count;
    let gains = values.iter().map(|&value| {
        let own = (-0.5 * (value.ln() - centre).powi(2) / variance).exp() / (TAU * variance).sqrt();
        (0.95 * own / wide(value) + 0.05).ln()
    });
    (gains.sum::<f64>() - 2.0 * parameter_cost(values.len()) - 1.0).max(0.0)
}

/// What a part costs over [`PART_COST`] where `steps` changes move only the level and `others` more:
/// the log odds against it, by Laplace's rule of succession.
pub fn surcharge(steps: usize, others: usize) -> f64 {
    (((steps + 1) as f64 / (others + 1) as f64).ln() - PART_COST).max(0.0)
}

/// The probability of a change whose evidence exceeds its cost by `margin`.
pub fn probability(margin: f64) -> f64 {
    1.0 / (1.0 + (-TEMPER * margin).exp())
}

/// The cost of a parameter that `count` values must pin down, as in Schwarz's criterion.
pub fn parameter_cost(count: usize) -> f64 {
    0.5 * (count as f64 + 1.0).ln()
}
