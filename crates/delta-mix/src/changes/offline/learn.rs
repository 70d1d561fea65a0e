//! Learns the noise and the rate of changes along with the cuts.

use fearless_simd::Level;

use super::column::Column;
use super::model::{BARRED, Law, Model};
use super::pieces::Pieces;
use super::refine::{Cut, Effort, refine};
use super::residuals::Residuals;
use super::search::{NARROW, best_segments};
use super::{bursts, overlap};
use crate::FamilyKind;

const MAX_ROUNDS: usize = 10;
/// The grid of the search has about this many rows, until its spacing reaches the most allowed.
const GRID_ROWS: usize = 24;
const MAX_SPACING: usize = 64;
/// Learning starts from the belief that changes come this often, and gives it up as the data ask.
const FIRST_SPACING: f64 = 30.0;
/// Cuts closer than this, on average, are probably noise.
const CROWDED: f64 = 25.0;
/// Rows added to the length in every cost, so that a very short series needs real evidence too.
const PADDING: f64 = 40.0;

/// A model, the cuts that it gives, and each column's lines between them.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub model: Model,
    pub cuts: Vec<Cut>,
    pub segments: Pieces,
    pub columns: Vec<Residuals>,
}

/// A series, and the prior that every explanation of it is held to.
#[derive(Debug)]
pub struct Learner<'a> {
    pub level: Level,
    pub columns: &'a [Column],
    pub pieces: Pieces,
    /// How much of each column's noise is its own.
    pub shares: Vec<f64>,
    /// The number of values in the fullest column.
    pub count: f64,
    pub sensitivity: f64,
}

impl<'a> Learner<'a> {
    pub fn new(level: Level, columns: &'a [Column], sensitivity: f64) -> Self {
        // A change that only shows in many columns together has no candidate, and needs a finer grid.
        let widest = MAX_SPACING / columns.len().min(8);
        let spacing = (columns[0].values.len() / GRID_ROWS).clamp(1, widest);
        Self {
            level,
            columns,
            pieces: Pieces::at_candidates(level, columns, spacing),
            shares: overlap::shares(columns),
            count: columns.iter().map(|column| column.count).max().unwrap_or(0) as f64,
            sensitivity,
        }
    }

    /// The cost of each of `changes` changes, L rows apart: ln L for its place, ½ ln L for its level.
    fn penalty(&self, changes: f64) -> f64 {
        let spacing = (self.count + PADDING) / changes.max(1.0);
        self.for_all_columns(1.5 * spacing.ln())
    }

    /// Raises one column's penalty x so that noise in d columns passes it no more often: by
    /// (d − 1)/2 + √((d − 1)x), from the usual tail bound of the χ² law.
    pub fn for_all_columns(&self, penalty: f64) -> f64 {
        let others = (self.shares.iter().sum::<f64>() - 1.0).max(0.0);
        (penalty + 0.5 * others + (others * penalty).sqrt()) / self.sensitivity
    }

    /// The log posterior of an explanation, up to a constant.
    pub fn score(&self, explanation: &Explanation) -> f64 {
        let changes = explanation.cuts.len() as f64;
        // kᵏ/k! is the part of the number of ways to place k changes that the penalty lacks.
        let places = changes * changes.max(1.0).ln() - crm_math::special::ln_gamma(changes + 1.0);
        let columns = explanation.columns.iter().zip(&self.shares);
        columns
            .map(|(column, share)| column.evidence * share)
            .sum::<f64>()
            - changes * self.penalty(changes)
            - places / self.sensitivity
    }

    /// Levels with one variance of white noise, and frequent changes.
    pub fn first_model(&self) -> Model {
        let law = |(column, &weight): (&Column, &f64)| Law {
            family: column.family,
            weight,
            variance: column.variance,
            floor: column.floor,
            prior_rows: 0.1,
            prior_variance: column.variance,
            slope_cost: BARRED,
            shared_cost: 0.0,
            own_cost: BARRED,
        };
        Model {
            laws: self.columns.iter().zip(&self.shares).map(law).collect(),
            penalty: self.penalty(self.count / FIRST_SPACING),
        }
    }

    /// Lets segments have slopes, where the family has them.
    pub fn allow_slopes(&self, model: &mut Model) {
        for law in model
            .laws
            .iter_mut()
            .filter(|law| law.family != FamilyKind::Variance)
        {
            law.slope_cost = 1.2 * (self.count + PADDING).ln();
        }
    }

    /// Lets segments have variances of their own, where the family has them. Tails as heavy as
    /// those in `residuals` make the evidence for one (κ − 1)/2 times too large, so it costs more.
    pub fn allow_spreads(&self, model: &mut Model, residuals: &[Residuals]) {
        for ((law, column), residuals) in model.laws.iter_mut().zip(self.columns).zip(residuals) {
            if column.noisy && matches!(law.family, FamilyKind::Gaussian | FamilyKind::Variance) {
                let excess = (0.5 * (residuals.kurtosis - 3.0)).clamp(0.0, 2.0);
                let cost = 1.0 + 1.5 * excess;
                law.own_cost = cost * (self.count + PADDING).ln() / self.sensitivity;
            }
        }
    }

    /// The best segments among `pieces`, with the penalty raised until it suits their number.
    pub fn search(&self, pieces: &Pieces, model: &mut Model) -> Pieces {
        let mut segments = best_segments::<NARROW>(self.level, pieces, model);
        loop {
            let penalty = self.penalty(segments.cuts().len() as f64);
            if penalty < 1.05 * model.penalty {
                return segments;
            }
            model.penalty = penalty;
            segments = best_segments::<NARROW>(self.level, &segments, model);
        }
    }

    /// From the first segments on, alternates between the model that segments suggest and the best
    /// segments under it, until the two agree.
    pub fn learn(&self, mut model: Model, mut segments: Pieces) -> Explanation {
        // Correlated noise first shows as a great many cuts, which are not worth refining.
        if segments.len() as f64 > (self.count / CROWDED).max(CROWDED) {
            loop {
                let next = self.suggested(&self.explanation(&model, segments.clone()));
                if !next.is_stricter_than(&model, 1.2) {
                    break;
                }
                model = next;
                segments = self.search(&segments, &mut model);
            }
        }
        let mut round = 1;
        loop {
            let mut explanation = self.refined(&model, Cut::between(&segments));
            if let Some(cuts) = bursts::standing_cuts(self.columns, &explanation) {
                explanation = self.refined(&model, cuts);
            }
            let next = self.suggested(&explanation);

            // A stricter model only drops cuts, so it need not look at all the pieces again.
            let stricter = next.is_stricter_than(&model, 1.0);
            if next.is_close_to(&model)
                || round == MAX_ROUNDS
                || (stricter && explanation.cuts.is_empty())
            {
                return explanation;
            }
            model = next;
            segments = self.search(
                if stricter {
                    &explanation.segments
                } else {
                    &self.pieces
                },
                &mut model,
            );
            round += 1;
        }
    }

    /// The model that an explanation's own residuals and number of cuts suggest.
    fn suggested(&self, explanation: &Explanation) -> Model {
        let laws = (explanation
            .model
            .laws
            .iter()
            .zip(&explanation.columns)
            .zip(&self.shares))
        .map(|((law, fit), share)| Law {
            weight: share * fit.independence(),
            variance: fit.variance,
            prior_variance: fit.quiet_variance,
            ..*law
        })
        .collect();
        Model {
            laws,
            penalty: self.penalty(explanation.cuts.len() as f64),
        }
    }

    pub fn refined(&self, model: &Model, cuts: Vec<Cut>) -> Explanation {
        self.cut_at(
            model,
            refine(self.level, self.columns, model, cuts, Effort::Peak),
        )
    }

    pub fn cut_at(&self, model: &Model, cuts: Vec<Cut>) -> Explanation {
        let segments = Pieces::at(self.level, self.columns, cuts.iter().map(|cut| cut.row));
        Explanation {
            cuts,
            ..self.explanation(model, segments)
        }
    }

    pub fn explanation(&self, model: &Model, segments: Pieces) -> Explanation {
        let columns = (self.columns.iter().zip(&model.laws).enumerate())
            .map(|(i, (column, law))| {
                let moments = segments.iter().map(|(rows, moments)| (rows, moments[i]));
                Residuals::new(self.level, column, law, moments)
            })
            .collect();
        Explanation {
            model: model.clone(),
            cuts: Cut::between(&segments),
            segments,
            columns,
        }
    }
}
