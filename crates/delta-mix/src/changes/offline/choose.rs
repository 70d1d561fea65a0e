//! Chooses among the explanations of a series: steps, freer segments, no change, or an outline.

use fearless_simd::dispatch;

use super::corners;
use super::learn::{Explanation, Learner};
use super::model::{BARRED, Form, Law, squares};
use super::outline::{outline, wanders};
use super::pieces::Pieces;
use super::refine::{Cut, Effort, refine};

/// The nats by which a change must pass its penalty to be reported, and a richer explanation
/// must pass a plainer one.
const MARGIN: f64 = 2.0;
/// Steps that repeat are cheaper to describe than their number says, by this many nats each. So a
/// staircase is not given up for the trend that it follows.
const REPEAT_DISCOUNT: f64 = 2.5;

/// The independent values that a segment needs, on average, for each explanation to be believed.
/// Lines can follow any curve, while a run of long steps that beats AR(1) noise is hard to fake.
const VALUES_FOR_LINES: f64 = 15.0;
const VALUES_FOR_LONG_STEPS: f64 = 5.0;
const VALUES_FOR_NO_CHANGE: f64 = 30.0;
/// The rows from which steps count as long.
const LONG_STEPS: f64 = 50.0;

/// So many steps that leave white noise need no comparison with no change at all.
const MANY: usize = 50;

/// The most probable explanation that is to be believed. Each change needs `caution` more nats.
pub fn explain(learner: &Learner, caution: f64) -> Explanation {
    let margin = (MARGIN + caution) / learner.sensitivity;

    let whole = learner.pieces.joined(|_, _| false);
    if is_one_exact_line(learner, &whole) {
        return unchanged(learner, whole);
    }
    let mut model = learner.first_model();
    let segments = learner.search(&learner.pieces, &mut model);
    let steps = learner.learn(model, segments);
    let free = free(learner, &steps);
    if free.is_none()
        && steps.cuts.len() > MANY
        && steps.columns.iter().all(|fit| fit.correlation < 0.1)
    {
        return finish(learner, steps, margin);
    }
    let unchanged = unchanged(learner, whole);
    let score = |explanation: &Explanation| {
        let has_cuts = !explanation.cuts.is_empty();
        learner.score(explanation) - margin * f64::from(has_cuts)
    };
    let holds = |explanation: &Explanation, values| !wanders(learner.columns, explanation, values);

    let rival = free
        .as_ref()
        .filter(|free| score(free) > score(&unchanged))
        .unwrap_or(&unchanged);
    let rival_holds = holds(rival, VALUES_FOR_LINES);
    let repeats = steps.cuts.len().saturating_sub(rival.cuts.len() + 2) as f64;
    let bar = match rival_holds {
        true if has_slopes(rival) => score(rival) - REPEAT_DISCOUNT * repeats,
        true => score(rival),
        false => score(&unchanged),
    };
    let long_run = steps.cuts.len() > 2 && learner.count > LONG_STEPS * steps.segments.len() as f64;
    let needed = if long_run {
        VALUES_FOR_LONG_STEPS
    } else {
        VALUES_FOR_LINES
    };
    let steps_hold = !steps.cuts.is_empty() && holds(&steps, needed);
    if steps_hold && score(&steps) >= bar {
        finish(learner, steps, margin)
    } else if rival_holds {
        finish(learner, rival.clone(), margin)
    } else if holds(&unchanged, VALUES_FOR_NO_CHANGE) {
        unchanged
    } else {
        finish(learner, outline(learner), caution / learner.sensitivity)
    }
}

/// Whether a line through each column misses by no more than rounding.
fn is_one_exact_line(learner: &Learner, whole: &Pieces) -> bool {
    let mut fits = whole
        .iter()
        .flat_map(|(_, moments)| moments.iter().zip(learner.columns));
    fits.all(|(moments, column)| {
        let squares =
            dispatch!(learner.level, simd => squares(column.family, &moments.splat(simd), true)[0]);
        squares <= column.resolution * moments.count
    })
}

/// One level or one line for each column.
fn unchanged(learner: &Learner, whole: Pieces) -> Explanation {
    let mut model = learner.first_model();
    let mut best = learner.explanation(&model, whole.clone());
    learner.allow_slopes(&mut model);
    for (law, flat) in model.laws.iter_mut().zip(&best.columns) {
        law.variance = law.variance.min(flat.variance);
    }
    let sloped = learner.explanation(&model, whole);
    for (flat, sloped) in best.columns.iter_mut().zip(sloped.columns) {
        if sloped.evidence > flat.evidence {
            *flat = sloped;
        }
    }
    best
}

/// Segments that may have slopes and spreads of their own, unless steps leave nothing to explain.
fn free(learner: &Learner, steps: &Explanation) -> Option<Explanation> {
    let first = learner.first_model();
    // Steps that took the noise for much more than it first seemed may have missed what it was.
    let trusted = steps.model.weakening(&first).all(|times| times < 1.4);
    let mut model = if trusted { steps.model.clone() } else { first };
    learner.allow_slopes(&mut model);
    learner.allow_spreads(&mut model, &steps.columns);
    let segments = learner.search(&learner.pieces, &mut model);
    let is_step = |(law, moments): (&Law, _)| {
        dispatch!(learner.level, simd => law.best_form(simd, moments)) == Form::STEP
    };
    if trusted
        && segments
            .iter()
            .all(|(_, moments)| model.laws.iter().zip(moments).all(is_step))
    {
        return None;
    }
    Some(learner.learn(model, segments))
}

fn has_slopes(explanation: &Explanation) -> bool {
    let mut lines = explanation.columns.iter().flat_map(|column| &column.lines);
    lines.any(|line| line.form.sloped)
}

/// Completes the credible ranges, and drops the cuts that pass their penalty by less than `margin`.
fn finish(learner: &Learner, explanation: Explanation, margin: f64) -> Explanation {
    let recut = |explanation: Explanation, cuts: Vec<Cut>| {
        if cuts
            .iter()
            .map(|cut| &cut.row)
            .eq(explanation.segments.cuts())
        {
            return Explanation {
                cuts,
                ..explanation
            };
        }
        learner.cut_at(&explanation.model, cuts)
    };
    let (model, cuts) = (&explanation.model, explanation.cuts.clone());
    let mut cuts = refine(
        learner.level,
        learner.columns,
        model,
        cuts,
        Effort::Range { margin },
    );
    let explanation = recut(explanation, cuts.clone());
    // The lines of an outline are too rough for their meeting to mean anything.
    if explanation.model.laws[0].shared_cost != BARRED {
        corners::place(&mut cuts, &explanation.columns);
    }
    recut(explanation, cuts)
}
