//! What the model believes before it sees a series: every constant that the score depends on.
//! Costs are in nats. The constants of other files set only how hard the search tries.

use super::Model;

/// The fewest rows in a segment. Anything shorter is a spike.
pub const MIN_LENGTH: usize = 3;

/// The prior variances of a shock, in noise variances: of the level, and of the slope a step. Each
/// widens to the jump that is seen, which gives it tails as heavy as 1/size.
pub const LEVEL_VARIANCE: f64 = 9.0;
pub const SLOPE_VARIANCE: f64 = 0.03;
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
/// Clear changes teach their own size and spacing, which the cost ignores. In a series that is still
/// between them, each gets this much back, or half of it while there are this few. A change is
/// clear with twice this margin over its cost, and counts against the others with none.
pub const REFUND: f64 = 6.0;
const REFUND_FEW: f64 = 2.0;
const CLEAR: f64 = 7.0;
/// Nor is it clear unless the log of the number of rows that it may be at is well under this.
const SHARP: f64 = 2.0;
/// The model was chosen to fit, so only this share of a change's margin counts for its probability.
const TEMPER: f64 = 0.5;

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

    /// What is given back to `changes` of level , of which `steps` has the evidence and the latitude.
    pub fn refund(
        &self,
        steps: impl Iterator<Item = (f64, f64)>,
        changes: usize,
        count: usize,
    ) -> f64 {
        let cost = self.changes_cost(changes + 1, count) - self.changes_cost(changes, count);
        let clear: f64 = steps
            .map(|(evidence, latitude)| {
                ((evidence - cost) / CLEAR - 1.0)
                    .min(SHARP - latitude)
                    .clamp(-1.0, 1.0)
            })
            .sum();
        if self.dynamics.is_still() && clear > 0.0 {
            REFUND * clear * clear / (clear + REFUND_FEW)
        } else {
            0.0
        }
    }
}

/// The probability of a change whose evidence exceeds its cost by `margin`.
pub fn probability(margin: f64) -> f64 {
    1.0 / (1.0 + (-TEMPER * margin).exp())
}

/// The cost of a parameter that `count` values must pin down, as in Schwarz's criterion.
pub fn parameter_cost(count: usize) -> f64 {
    0.5 * (count as f64 + 1.0).ln()
}
