//! Learns the noise and the rate of changes along with the cuts, and chooses among explanations.

use fearless_simd::{Level, dispatch};

use super::column::Column;
use super::model::{BARRED, Law, Model};
use super::moments::Moments;
use super::refine::{Cut, refine};
use super::residuals::Residuals;
use super::search::Pieces;
use super::texture;
use crate::changes::Family;

const MAX_ROUNDS: usize = 10;
/// Learning starts from the belief that changes come this often, and gives it up as the data ask.
const FIRST_SPACING: f64 = 30.0;

/// Cuts, and each column's lines between them.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub cuts: Vec<Cut>,
    pub columns: Vec<Residuals>,
}

impl Explanation {
    fn has_slopes(&self) -> bool {
        let mut lines = self.columns.iter().flat_map(|column| &column.lines);
        lines.any(|line| line.form.sloped)
    }
}

/// What segments may look like.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Forms {
    /// Levels, with one noise variance.
    Steps,
    /// Levels or lines, each with the shared variance or its own.
    Free,
}

pub fn explain(level: Level, columns: &[Column], sensitivity: f64) -> Explanation {
    let learner = Learner {
        level,
        columns,
        pieces: Pieces::new(level, columns),
        shares: shares(columns),
        count: columns
            .iter()
            .map(|c| c.values.iter().filter(|y| !y.is_nan()).count())
            .max()
            .unwrap_or(0) as f64,
        sensitivity,
    };
    let steps = learner.learn(learner.first_model(Forms::Steps));
    let mut model = learner.first_model(Forms::Free);
    for (law, column) in model.laws.iter_mut().zip(&steps.columns) {
        law.own_cost = law.own_cost.max(learner.own_cost(column.kurtosis));
    }
    let free = learner.learn(model);
    let null = learner.unchanged();
    let mut best = null.clone();
    if learner.score(&free) > learner.score(&best) {
        best = free;
    }
    // Steps that repeat are cheaper to describe than their number says, so a staircase is not
    // given up for the trend that it follows.
    let repeats = steps.cuts.len().saturating_sub(best.cuts.len() + 2) as f64;
    let allowance = if best.has_slopes() && !learner.wanders(&steps) {
        2.5 * repeats
    } else {
        0.0
    };
    if learner.score(&steps) + allowance >= learner.score(&best) {
        best = steps;
    }
    if learner.wanders(&best) {
        best = if null
            .columns
            .iter()
            .all(|c| c.count * independence(c) > 30.0)
        {
            null
        } else {
            learner.outline(&best)
        };
    }
    best
}

struct Learner<'a> {
    level: Level,
    columns: &'a [Column],
    pieces: Pieces,
    /// How much of each column's noise is its own.
    shares: Vec<f64>,
    /// The number of values in the fullest column.
    count: f64,
    sensitivity: f64,
}

impl Learner<'_> {
    /// The cost of one more change, when there are `changes` of them.
    fn penalty(&self, changes: f64) -> f64 {
        let spacing = (self.count + 40.0) / changes.max(1.0);
        self.for_all_columns(1.5 * spacing.ln())
    }

    /// Raises one column's penalty x so that noise in d columns passes it no more often: by
    /// (d − 1)/2 + √((d − 1)x), from the tail bound of Laurent and Massart (2000).
    fn for_all_columns(&self, penalty: f64) -> f64 {
        let others = (self.shares.iter().sum::<f64>() - 1.0).max(0.0);
        (penalty + 0.5 * others + (others * penalty).sqrt()) / self.sensitivity
    }

    fn score(&self, explanation: &Explanation) -> f64 {
        let changes = explanation.cuts.len() as f64;
        // The changes can come in any order: kᵏ/k! is the part of ln C(n, k) that `penalty` lacks.
        let orders = changes * changes.max(1.0).ln() - crm_math::special::ln_gamma(changes + 1.0);
        let columns = explanation.columns.iter().zip(&self.shares);
        columns
            .map(|(column, share)| column.evidence * share)
            .sum::<f64>()
            - changes * self.penalty(changes)
            - orders / self.sensitivity
    }

    fn first_model(&self, forms: Forms) -> Model {
        let ln_count = (self.count + 40.0).ln();
        let law = |(column, &weight): (&Column, &f64)| Law {
            family: column.family,
            weight,
            variance: column.variance,
            floor: column.floor,
            strength: 0.1,
            slope_cost: match (forms, column.family) {
                (Forms::Steps, _) | (_, Family::Variance) => BARRED,
                _ => 0.9 * ln_count,
            },
            shared_cost: 0.0,
            own_cost: match (forms, column.family) {
                (Forms::Free, Family::Gaussian | Family::Variance) if column.noisy => {
                    self.own_cost(3.0)
                }
                _ => BARRED,
            },
        };
        Model {
            laws: self.columns.iter().zip(&self.shares).map(law).collect(),
            penalty: self.penalty(self.count / FIRST_SPACING),
        }
    }

    /// Heavy tails make the evidence for a change of spread (κ − 1)/2 times too large.
    fn own_cost(&self, kurtosis: f64) -> f64 {
        let excess = (0.5 * (kurtosis - 3.0)).clamp(0.0, 4.0);
        (0.5 + 1.5 * excess) * (self.count + 40.0).ln() / self.sensitivity
    }

    /// Alternates between the best cuts and the model that they suggest, until the two agree.
    fn learn(&self, mut model: Model) -> Explanation {
        let mut round = 1;
        loop {
            let mut rows = self.pieces.best_cuts(self.level, &model);
            for _ in 0..MAX_ROUNDS {
                let penalty = self.penalty(rows.len() as f64);
                if penalty < 1.05 * model.penalty {
                    break;
                }
                model.penalty = penalty;
                if !rows.is_empty() {
                    rows = self.pieces.best_cuts(self.level, &model);
                }
            }
            let explanation =
                self.explanation(&model, refine(self.level, self.columns, &model, &rows));
            let mut settled = true;
            for ((law, column), share) in model
                .laws
                .iter_mut()
                .zip(&explanation.columns)
                .zip(&self.shares)
            {
                let old = *law;
                law.variance = column.variance;
                law.weight = share * independence(column);
                if law.own_cost != BARRED {
                    law.own_cost = old.own_cost.max(self.own_cost(column.kurtosis));
                    settled &= (law.own_cost - old.own_cost).abs() < 2.0;
                }
                let drift =
                    (law.variance / old.variance).ln().abs() + (law.weight / old.weight).ln().abs();
                settled &= drift < 0.1;
            }
            if settled || round == MAX_ROUNDS {
                return explanation;
            }
            model.penalty = self.penalty(explanation.cuts.len() as f64);
            round += 1;
        }
    }

    fn unchanged(&self) -> Explanation {
        let mut model = self.first_model(Forms::Free);
        let mut best = self.explanation(&self.first_model(Forms::Steps), Vec::new());
        for (law, flat) in model.laws.iter_mut().zip(&best.columns) {
            (law.variance, law.own_cost) = (flat.variance, BARRED);
        }
        let sloped = self.explanation(&model, Vec::new());
        for (flat, sloped) in best.columns.iter_mut().zip(sloped.columns) {
            if sloped.evidence > flat.evidence {
                *flat = sloped;
            }
        }
        best
    }

    fn explanation(&self, model: &Model, cuts: Vec<Cut>) -> Explanation {
        let length = self.columns[0].values.len();
        let inner = cuts.iter().map(|cut| cut.row);
        let mut edges: Vec<_> = [0].into_iter().chain(inner).chain([length]).collect();
        edges.dedup();
        let columns = (self.columns.iter().zip(&model.laws))
            .map(|(column, law)| Residuals::new(self.level, column, law, &edges))
            .collect();
        Explanation { cuts, columns }
    }

    /// Whether segments hold too few independent values to tell noise from signal.
    fn wanders(&self, explanation: &Explanation) -> bool {
        (self.columns.iter().zip(&explanation.columns)).any(|(column, residuals)| {
            let values = residuals.count * independence(residuals) / residuals.lines.len() as f64;
            let drifts =
                residuals.correlation > 0.4 || residuals.lines.iter().any(|line| line.form.sloped);
            !column.is_counts()
                && column.family != Family::Variance
                && residuals.variance > column.floor
                && drifts
                && values < 15.0
        })
    }

    /// Describes a series that wanders by a few lines, with the noise prior tied to its whole spread.
    fn outline(&self, best: &Explanation) -> Explanation {
        let mut model = self.first_model(Forms::Free);
        let rows = self.count.min(500.0);
        for ((law, column), _residuals) in
            model.laws.iter_mut().zip(self.columns).zip(&best.columns)
        {
            law.weight *= 0.5 * rows / self.count;
            if column.is_counts() {
                continue;
            }
            let whole = dispatch!(self.level, simd => Moments::of(simd, &column.values, 0..column.values.len()));
            law.variance = (0.1 * whole.yy / whole.count.max(1.0)).max(column.floor);
            law.strength = 2.0;
            law.slope_cost = 2.0;
            (law.shared_cost, law.own_cost) = (BARRED, 0.0);
        }
        model.penalty = self.for_all_columns(1.5 * rows.ln() + 0.0);
        let rows = self.pieces.best_cuts(self.level, &model);
        self.explanation(&model, refine(self.level, self.columns, &model, &rows))
    }
}

/// The share of AR(1) values that count as independent for a mean, (1 − φ)/(1 + φ).
fn independence(residuals: &Residuals) -> f64 {
    let correlation = residuals.correlation;
    if correlation * correlation * residuals.count < 2.0 {
        return 1.0;
    }
    (1.0 - correlation) / (1.0 + correlation)
}

/// For each column, 1/Σ|ρ| over its correlations with all columns. By Gershgorin's theorem, no
/// direction of the noise then counts for more than one column.
fn shares(columns: &[Column]) -> Vec<f64> {
    if columns.len() == 1 {
        return vec![1.0];
    }
    let signs = |column: &Column| -> Vec<f64> {
        let sign = |bend: f64| f64::from(bend > 0.0) - f64::from(bend < 0.0);
        let rows = texture::sample(column.values.len().saturating_sub(2));
        rows.map(|t| sign(texture::bend(&column.values, t)))
            .collect()
    };
    let signs: Vec<_> = columns.iter().map(signs).collect();
    let correlation = |a: &Vec<f64>, b: &Vec<f64>| {
        let products = a.iter().zip(b).map(|(a, b)| a * b);
        let (sum, count) = products.fold((0.0, 0.0), |(sum, count), p: f64| {
            (sum + p, count + p.abs())
        });
        // Signs agree with chance ½ + arcsin(ρ)/π. Agreement within three errors of ½ is chance.
        if sum * sum > 9.0 * count {
            (std::f64::consts::FRAC_PI_2 * sum / count).sin().abs()
        } else {
            0.0
        }
    };
    let overlap = |a| {
        signs
            .iter()
            .map(|b| correlation(a, b))
            .sum::<f64>()
            .max(1.0)
    };
    signs.iter().map(|a| overlap(a).recip()).collect()
}
