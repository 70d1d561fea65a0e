//! Describes a series that wanders, such as a price or a population, by a few lines.
//!
//! Such a series has no stretches of a line plus noise, and closer inspection would find ever more
//! changes. So what the lines miss counts as noise, with a prior tied to the spread of the whole
//! series, and the series counts as a fixed amount of evidence however finely it is sampled.

use fearless_simd::dispatch;

use super::column::Column;
use super::learn::{Explanation, Learner};
use super::model::BARRED;
use super::moments::Moments;
use super::pieces::Pieces;
use super::refine::Cut;
use super::search::{WIDE, best_segments};
use crate::FamilyKind;

/// The most rows that a series counts as, and what each is worth.
const MAX_ROWS: f64 = 300.0;
const ROW_WEIGHT: f64 = 0.5;
/// The noise prior: worth two rows, at a tenth of the variance of the series.
const PRIOR_ROWS: f64 = 2.0;
const PRIOR_SHARE: f64 = 0.1;
const GRID_ROWS: usize = 100;
const SLOPE_COST: f64 = 2.0;
/// A change costs ln n, with this many rows added to n for the sake of very short series.
const PADDING: f64 = 15.0;
/// Residuals less correlated than this are noise about a level, however short the segments.
const DRIFT_CORRELATION: f64 = 0.4;

/// Whether segments hold fewer than `needed` independent values, too few to tell noise from signal.
pub fn wanders(columns: &[Column], explanation: &Explanation, needed: f64) -> bool {
    columns
        .iter()
        .zip(&explanation.columns)
        .any(|(column, fit)| {
            let values = fit.count * fit.independence() / fit.lines.len() as f64;
            let drifts = fit.correlation > DRIFT_CORRELATION
                || fit.lines.iter().any(|line| line.form.sloped);
            matches!(column.family, FamilyKind::Gaussian | FamilyKind::Mean)
                && fit.variance > column.floor
                && drifts
                && values < needed
        })
}

pub fn outline(learner: &Learner) -> Explanation {
    let mut model = learner.first_model();
    let rows = learner.count.min(MAX_ROWS);
    for (law, column) in model.laws.iter_mut().zip(learner.columns) {
        law.weight *= ROW_WEIGHT * rows / learner.count;
        if column.is_counts() {
            continue;
        }
        let all = 0..column.values.len();
        let whole = dispatch!(learner.level, simd => Moments::of(simd, &column.values, all));
        law.variance = (PRIOR_SHARE * whole.yy / whole.count.max(1.0)).max(column.floor);
        (law.prior_rows, law.prior_variance) = (PRIOR_ROWS, law.variance);
        (law.slope_cost, law.shared_cost, law.own_cost) = (SLOPE_COST, BARRED, 0.0);
    }
    model.penalty = learner.for_all_columns((rows + PADDING).ln());
    let spacing = (learner.columns[0].values.len() / GRID_ROWS).max(1);
    let pieces = Pieces::at_candidates(learner.level, learner.columns, spacing)
        .joined(|_, rows| 4 * rows.len() >= spacing);
    let segments = best_segments::<WIDE>(learner.level, &pieces, &model);
    learner.refined(&model, Cut::between(&segments))
}
