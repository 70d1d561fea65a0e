//! One guess at the changes so far, and the state that follows from it.

use crate::changes::model::prior::{
    FRESH_SHAPE, LEVEL_VARIANCE, PART_COST, SLOPE_VARIANCE, START_SHAPE, START_SLOPE_COST,
    START_SWING, START_VARIANCE,
};
use crate::changes::model::{Component, Dynamics, Link, MAX_COMPONENTS, Model, Row};
use crate::robust::median;

// Where each number of a node lies. The first four are the mean of the state.
pub const LEVEL: usize = 0;
pub const SLOPE: usize = 1;
pub const DRIFT: usize = 2;
pub const AMPLITUDE: usize = 3;
/// The covariance of two parts of the state.
#[inline(always)]
pub const fn covariance(a: usize, b: usize) -> usize {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    4 + high * (high + 1) / 2 + low
}
pub const SCALE: usize = 14;
/// Half the number of values that the scale rests on.
pub const SHAPE: usize = 15;
pub const LN_WEIGHT: usize = 16;
/// The chance that the last value was wild, and then that it came from each component.
pub const WILD: usize = 17;
pub const SHARES: usize = 18;
// The dynamics, which differ between nodes while they are being learned.
pub const DRIFT_SHARE: usize = SHARES + MAX_COMPONENTS;
pub const REVERSION: usize = DRIFT_SHARE + 1;
pub const DECAY: usize = DRIFT_SHARE + 2;
pub const CURVATURE: usize = DRIFT_SHARE + 3;
pub const CARRY: usize = DRIFT_SHARE + 4;
pub const STICKINESS: usize = DRIFT_SHARE + 5;
pub const VOLATILITY: usize = DRIFT_SHARE + 6;
/// In a mixture, the node's share of the weight.
pub const WEIGHT: usize = DRIFT_SHARE + 7;
pub const FIELDS: usize = DRIFT_SHARE + 8;

/// A larger jump, in noise widths, is taken directly: its variance would cancel the others' digits.
const MAX_JUMP: f64 = 100.0;

/// The parts of the state that a change moves, as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parts(u8);

impl Parts {
    pub const NONE: Self = Self(0);
    pub const LEVEL: Self = Self(1);
    pub const SLOPE: Self = Self(2);
    pub const SCALE: Self = Self(4);
    pub const AMPLITUDE: Self = Self(8);
    pub const ALL: Self = Self(15);
    /// The slope ends: it is 0 from here on. Without this, a slope that has begun would stay in
    /// doubt for ever, and could take the place of later steps.
    pub const FLAT: Self = Self(16);
    const TREND: Self = Self::SLOPE.with(Self::FLAT);

    pub const fn has(self, part: Self) -> bool {
        self.0 & part.0 != 0
    }

    pub const fn toggled(self, part: Self) -> Self {
        Self(self.0 ^ part.0)
    }

    pub const fn with(self, part: Self) -> Self {
        Self(self.0 | part.0)
    }

    pub const fn only(self, part: Self) -> Self {
        Self(self.0 & part.0)
    }

    pub const fn without(self, part: Self) -> Self {
        Self(self.0 & !part.0)
    }

    pub const fn bends(self) -> bool {
        self.has(Self::TREND)
    }

    /// The changes that move one of the `movable` parts more or less than these, at `node`.
    pub fn neighbours(self, movable: Self, node: &Node) -> impl Iterator<Item = Self> {
        let may_end = self.has(Self::FLAT) || movable.has(Self::SLOPE) && node.is_sloped();
        let movable = movable.with(if may_end { Self::FLAT } else { Self::NONE });
        let toggled = move |part: Self| {
            let rival = if part.bends() {
                Self::TREND.without(part)
            } else {
                Self::NONE
            };
            self.without(rival).toggled(part)
        };
        // A season's amplitude moves only with the level.
        let is_change = |parts: &Self| {
            *parts != Self::NONE && (parts.has(Self::LEVEL) || !parts.has(Self::AMPLITUDE))
        };
        [
            Self::LEVEL,
            Self::SLOPE,
            Self::SCALE,
            Self::AMPLITUDE,
            Self::FLAT,
        ]
        .into_iter()
        .filter(move |&part| movable.has(part))
        .map(toggled)
        .filter(is_change)
    }

    /// How many besides the level become uncertain.
    pub fn extras(self) -> f64 {
        f64::from(self.without(Self::LEVEL.with(Self::FLAT)).0.count_ones())
    }
}

/// A change, at a position among the values that are present.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Shock {
    pub at: usize,
    pub parts: Parts,
}

impl Shock {
    pub fn moved_to(self, at: usize) -> Self {
        Self { at, ..self }
    }
}

/// A Kalman filter's state, with the scale of its noise and the log of its weight.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Node(pub [f64; FIELDS]);

impl Node {
    /// The state before the first of `rows`, where a level begins and perhaps a slope.
    pub fn start(model: &Model, parts: Parts, rows: &[Row]) -> Self {
        let mut node = [0.0; FIELDS];
        node[AMPLITUDE] = 1.0;
        node[SCALE] = model.scale;
        // The season may be weaker or stronger at the start, where the first value is what it is.
        let (swing, season) = (
            if model.seasons.is_empty() {
                0.0
            } else {
                START_SWING
            },
            rows[0].season,
        );
        node[covariance(AMPLITUDE, AMPLITUDE)] = swing;
        node[covariance(LEVEL, AMPLITUDE)] = -swing * season;
        node[covariance(LEVEL, LEVEL)] = swing * season * season;
        node[SHAPE] = START_SHAPE;
        for (share, part) in node[SHARES..].iter_mut().zip(&model.noise.0) {
            *share = part.weight;
        }
        (node[LEVEL], node[SLOPE]) = if model.transform.link.is_discrete() {
            (model.scale, 0.0)
        } else {
            first_line(model, parts, &rows[..rows.len().min(12)])
        };
        node[covariance(SLOPE, SLOPE)] =
            node[SLOPE].powi(2).min(model.scale * model.noise.typical());
        let start = Self(node).with_dynamics(&model.dynamics);
        let value = start.forecast(rows[0].gap, rows[0].season);
        let mut start = start.shocked(model, parts, &Row { value, ..rows[0] });
        start.0[LN_WEIGHT] -= f64::from(parts.has(Parts::SLOPE)) * START_SLOPE_COST;
        // The level is known better than after a change, so a first value can be a spike.
        if !model.transform.link.is_discrete() {
            start.0[covariance(LEVEL, LEVEL)] -=
                (LEVEL_VARIANCE - START_VARIANCE) * model.scale * model.noise.typical();
        }
        start
    }

    /// A starting node with these dynamics.
    pub fn with_dynamics(mut self, dynamics: &Dynamics) -> Self {
        let node = &mut self.0;
        node[DRIFT_SHARE] = dynamics.drift / (1.0 + dynamics.drift);
        node[REVERSION] = dynamics.reversion.max(1e-12);
        node[DECAY] = (-dynamics.reversion).exp();
        node[CURVATURE] = dynamics.curvature;
        node[CARRY] = dynamics.carry;
        node[STICKINESS] = dynamics.stickiness;
        node[VOLATILITY] = dynamics.volatility;
        // The drift's stationary variance. Where a random walk starts is the level's business.
        let memory = 1.0 / (1.0 - node[DECAY].powi(2)).max(0.02);
        node[covariance(DRIFT, DRIFT)] = node[SCALE] * node[DRIFT_SHARE] * memory;
        self
    }

    #[cfg(feature = "serde")]
    pub fn is_finite(&self) -> bool {
        self.0.iter().all(|field| field.is_finite())
    }

    pub fn is_sloped(&self) -> bool {
        self.0[covariance(SLOPE, SLOPE)] > 0.0
    }

    pub fn ln_weight(&self) -> f64 {
        self.0[LN_WEIGHT]
    }

    pub fn with_ln_weight(mut self, ln_weight: f64) -> Self {
        self.0[LN_WEIGHT] = ln_weight;
        self
    }

    /// The mean of the signal `gap` steps on, where the season is `season`.
    pub fn forecast(&self, gap: f64, season: f64) -> f64 {
        let node = &self.0;
        let decay = if gap == 1.0 {
            node[DECAY]
        } else {
            node[DECAY].powf(gap)
        };
        node[LEVEL] + gap * node[SLOPE] + decay * node[DRIFT] + season * node[AMPLITUDE]
    }

    /// The variance of the signal, seasons aside.
    pub fn uncertainty(&self) -> f64 {
        let entry = |a, b| self.0[covariance(a, b)];
        (entry(LEVEL, LEVEL) + 2.0 * entry(LEVEL, DRIFT) + entry(DRIFT, DRIFT)).abs()
    }

    /// This node if `parts` change just before `row`. Its weight pays for the parts.
    pub fn shocked(mut self, model: &Model, parts: Parts, row: &Row) -> Self {
        let expected = self.forecast(row.gap, row.season);
        let node = &mut self.0;
        node[LN_WEIGHT] -= PART_COST * parts.extras();
        if parts.has(Parts::FLAT) {
            node[LN_WEIGHT] -= PART_COST;
            node[SLOPE] = 0.0;
            (LEVEL..=AMPLITUDE).for_each(|other| node[covariance(SLOPE, other)] = 0.0);
        }
        let (level_variance, slope_variance);
        if model.transform.link.is_discrete() {
            let rate = 0.5 * (expected.max(0.0) + row.value);
            let rate = rate.max(1e-3);
            level_variance = match model.transform.link {
                Link::Binary => (2.0 * rate.min(1.0 - rate).powi(2)).clamp(1e-6, 0.125),
                _ => rate * rate,
            };
            slope_variance = 1e-4 * level_variance;
            if parts.has(Parts::LEVEL) {
                node[LEVEL] += rate - expected;
            }
        } else {
            // The jump is measured from the component that explains it most narrowly.
            let error = row.value - expected;
            let doubt = |part: &Component| {
                let variance = node[SCALE] * (1.0 + part.excess) + row.rounding + model.blur;
                ((error - part.mean).powi(2) + variance) * variance / part.weight.powi(2)
            };
            let nearest = model
                .noise
                .0
                .iter()
                .min_by(|a, b| doubt(a).total_cmp(&doubt(b)));
            let offset = nearest.map_or(0.0, |part| part.mean);
            let mut jump = error - offset;
            if parts.has(Parts::SCALE) {
                node[SCALE] = node[SCALE].max(model.scale.max(1.0).min(jump * jump));
                node[SHAPE] = FRESH_SHAPE;
            }
            let noise = node[SCALE] * model.noise.typical() + row.rounding + model.blur;
            let most = MAX_JUMP * noise.sqrt();
            if parts.has(Parts::LEVEL) && jump.abs() > most {
                node[LN_WEIGHT] -= (jump.abs() / most).ln();
                jump = most.copysign(jump);
                node[LEVEL] = 0.0;
                let others = Self(*node).forecast(row.gap, row.season);
                node[LEVEL] = row.value - offset - jump - others;
            }
            let square = (jump * jump).min(1e4 * most * most);
            level_variance = LEVEL_VARIANCE * noise + square;
            slope_variance = (SLOPE_VARIANCE * noise + 0.1 * square) / row.gap.max(1.0).powi(2);
        }
        for (part, field, variance) in [
            (Parts::LEVEL, LEVEL, level_variance),
            (Parts::SLOPE, SLOPE, slope_variance),
            (Parts::AMPLITUDE, AMPLITUDE, 1.0),
        ] {
            if parts.has(part) {
                node[covariance(field, field)] += variance;
            }
        }
        self
    }
}

/// The level and slope that suit the first `rows`, though some are spikes or lie in another mode.
fn first_line(model: &Model, parts: Parts, rows: &[Row]) -> (f64, f64) {
    let half = rows.len() / 2;
    let rise = |run: &[Row]| {
        let steps: f64 = run[1..].iter().map(|row| row.gap).sum();
        (steps > 0.0).then(|| (run[half].level() - run[0].level()) / steps)
    };
    let runs = rows.windows(half + 1).filter(|_| parts.has(Parts::SLOPE));
    let slope = median(&mut runs.filter_map(rise).collect::<Vec<_>>());
    let mut elapsed = 0.0;
    let back = |row: &Row| {
        elapsed += row.gap;
        row.level() - slope * elapsed
    };
    let levels: Vec<_> = rows.iter().map(back).collect();
    // Student's t in place of each Gaussian, since the rows may also drift.
    let density = |error: f64| -> f64 {
        let term = |part: &Component| {
            let variance = model.scale * (1.0 + part.excess) + rows[0].rounding + model.blur;
            part.weight * variance.sqrt() / (variance + (error - part.mean).powi(2))
        };
        model.noise.0.iter().map(term).sum()
    };
    let guesses = levels
        .iter()
        .take(3)
        .flat_map(|level| model.noise.0.iter().map(move |part| level - part.mean));
    let fits = guesses.map(|guess| {
        (
            levels
                .iter()
                .map(|level| density(level - guess).ln())
                .sum::<f64>(),
            guess,
        )
    });
    (
        fits.max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0.0, |best| best.1),
        slope,
    )
}
