//! Coordinate ascent on the score, from a few starts.

use super::Explanation;
use crate::changes::filter::node::SCALE;
use crate::changes::filter::{Parts, Verdict};
use crate::changes::model::prior::REFUND;
use crate::changes::series::Series;

const MAX_ROUNDS: usize = 5;
/// A start runs if it is within this many nats a value of the best, and fewer than this lead it.
/// The best that has a drift runs too, since without it a curve becomes a staircase.
const SLACK: f64 = 0.05;
const MAX_RUNNERS: usize = 3;
/// A round that gains fewer nats than this is the last.
const SETTLED: f64 = 3.0;
/// The first search expects a change in this many rows.
const FIRST_SPACING: usize = 200;
/// A change that lacks up to this many nats may be hidden in the drift. One that has up to twice
/// as many to spare may stand for a drift.
const FAINT: f64 = 6.0;
/// Among this few changes, one faint one is suspect. Among many, about half must be.
const FEW: usize = 10;

/// An explanation whose score is only an estimate until its first round.
pub struct Runner {
    explanation: Explanation,
    /// Of the last round.
    gain: Option<f64>,
}

impl Runner {
    /// What it may yet gain.
    fn hope(&self) -> f64 {
        let Explanation {
            rows,
            changes,
            model,
            ..
        } = &self.explanation;
        // The estimates leave out the changes' refund, and that a drift is first tried on a coarse grid.
        let slack =
            (20.0 + SLACK * rows.len() as f64) * if model.dynamics.is_still() { 1.0 } else { 3.0 };
        let at_first = slack + REFUND * changes.len() as f64;
        self.gain.map_or(at_first, |gain| 2.0 * gain)
    }
}

impl From<Explanation> for Runner {
    fn from(explanation: Explanation) -> Self {
        Self {
            explanation,
            gain: Some(f64::MAX),
        }
    }
}

/// First guesses at what `plain` leaves unexplained: drift, changes, steps alone, or modes of the noise.
/// Each can pass for the others, and what is learned first tends to stay.
pub fn starts(mut plain: Explanation) -> impl Iterator<Item = Runner> {
    plain.rescore();
    let (mut modal, count) = (plain.clone(), plain.rows.len());
    let cost = [0, 1].map(|more| {
        plain
            .model
            .changes_cost(count / FIRST_SPACING + more, count)
    });
    let proposed = |is_stepwise| {
        let mut proposed = plain.clone();
        proposed.model.is_stepwise = is_stepwise;
        proposed.score += proposed.propose(cost[1] - cost[0]) - plain.trace.ln_likelihood();
        // About what putting each in its best place will gain.
        proposed.score += 2.0 * proposed.changes.len() as f64;
        proposed
    };
    let changing = proposed(false);
    let is_sloped = changing
        .shocks()
        .iter()
        .any(|shock| shock.parts.has(Parts::SLOPE));
    let stepping = is_sloped.then(|| proposed(true));
    let gain = modal.learn_noise();
    modal.score += gain;
    let mut drifting = changing.clone();
    drifting.score = drifting.tune(|tuner| tuner.survey(true)).score + plain.jacobian;
    drifting.changes.clear();
    let starts = [
        Some(drifting),
        Some(changing),
        stepping,
        (gain > 0.0).then_some(modal),
    ];
    starts.into_iter().flatten().map(|explanation| Runner {
        explanation,
        gain: None,
    })
}

/// Improves the runners that may yet win until they settle. `whole` is the series, if they have all
/// of it and so may learn its seasons.
pub fn race(mut runners: Vec<Runner>, whole: Option<Series>) -> Explanation {
    for round in 0..=MAX_ROUNDS {
        for runner in runners
            .iter_mut()
            .filter(|runner| round > 0 && runner.gain.is_none_or(|gain| gain > SETTLED))
        {
            let explanation = &mut runner.explanation;
            match runner.gain {
                None if explanation.changes.is_empty() => explanation.find_changes(),
                None => explanation.settle(&|cost| cost),
                Some(_) => {}
            }
            runner.gain = Some(improve(explanation, whole, round == 1));
        }
        runners.sort_by(|a, b| b.explanation.score.total_cmp(&a.explanation.score));
        let best = runners[0].explanation.score;
        runners.retain(|runner| !(runner.explanation.score + runner.hope() < best));
        let drifting = runners
            .iter()
            .position(|runner| !runner.explanation.model.dynamics.is_still());
        let kept = drifting
            .filter(|&place| place >= MAX_RUNNERS)
            .map(|place| runners.swap_remove(place));
        runners.truncate(MAX_RUNNERS);
        runners.extend(kept);
    }
    let mut best = runners.swap_remove(0).explanation;
    if uncover(&mut best) > 0.0 {
        improve(&mut best, whole, false);
    }
    best
}

/// One round of learning and searching. Returns the gain.
pub fn improve(explanation: &mut Explanation, whole: Option<Series>, is_first: bool) -> f64 {
    attempt(explanation, |this| {
        let mut gain = whole.map_or(0.0, |series| this.learn_seasons(series));
        let scale = this.trace.ends[0].0[SCALE];
        gain += this.learn_noise();
        // A much narrower noise may show a drift of another kind.
        if is_first && !this.changes.is_empty() || this.model.scale < 0.3 * scale {
            gain += this.tune(|tuner| tuner.survey(false)).gain;
        }
        gain + this.tune(|tuner| tuner.refine()).gain > 1.0
    })
}

/// A drift holds on to the changes that it was learned with. This learns it again beside the
/// faint ones. Returns the gain.
pub fn uncover(explanation: &mut Explanation) -> f64 {
    if explanation.model.dynamics.is_still() {
        return 0.0;
    }
    attempt(explanation, |this| {
        let known = this.changes.len();
        this.propose(this.next_cost() - FAINT);
        if this.changes.len() > known {
            this.settle(&|cost| cost - FAINT);
        }
        this.score = f64::MIN;
        this.changes.len() > known
            && this.tune(|tuner| tuner.survey(false)).gain + this.tune(|tuner| tuner.refine()).gain
                > SETTLED
    })
}

/// Learns what only the whole of a long series shows. Returns the gain from a new drift.
pub fn review(explanation: &mut Explanation) -> f64 {
    let least = explanation.next_cost() + 2.0 * FAINT;
    let is_clear = |change: &&Verdict| {
        change.shock.parts == Parts::LEVEL && change.evidence > least && change.latitude < 1.5
    };
    let (all, mut gain) = (explanation.changes.len(), 0.0);
    // Faint changes may stand for a drift that a stretch was too short to show.
    let faint = all - explanation.changes.iter().filter(is_clear).count();
    if faint > all.saturating_sub(FEW) / 2 {
        gain = attempt(explanation, |this| {
            let gain = this.tune(|tuner| tuner.survey(false)).gain;
            this.changes.retain(|change| change.evidence > least);
            this.score = f64::MIN;
            gain + this.tune(|tuner| tuner.refine()).gain > 1.0
        });
    }
    let model = explanation.model.clone();
    if explanation.learn_noise() > 2.0 * least {
        explanation.find_changes();
    } else {
        explanation.model = model;
    }
    gain
}

/// Changes the model by `learn`, and searches again if that returns true. It is undone if it loses.
fn attempt(explanation: &mut Explanation, learn: impl FnOnce(&mut Explanation) -> bool) -> f64 {
    let before = explanation.clone();
    if learn(explanation) {
        explanation.find_changes();
    }
    let gain = explanation.score - before.score;
    if !(gain > 0.0) {
        *explanation = before;
    }
    gain.max(0.0)
}
