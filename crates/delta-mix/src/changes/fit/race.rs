//! Coordinate ascent on the score, from a few starts.

use super::Explanation;
use crate::changes::filter::node::SCALE;
use crate::changes::filter::{Parts, Verdict};
use crate::changes::model::{Dynamics, Noise};

const MAX_ROUNDS: usize = 5;
/// A start runs if it is within this many nats a value of the best, and fewer than this lead it.
const SLACK: f64 = 0.05;
const MAX_RUNNERS: usize = 3;
/// The slack of a start whose changes are already proposed.
const CLOSE_SLACK: f64 = 0.02;
/// A round that gains fewer nats than this is the last.
const SETTLED: f64 = 3.0;
/// The first search expects a change in this many rows.
const FIRST_SPACING: usize = 200;
/// A change with fewer nats than this to spare may stand for a drift.
const FAINT: f64 = 12.0;
/// Among this few changes, one faint one is suspect. Among many, about half must be.
const FEW: usize = 10;

/// An explanation whose score is only an estimate until its first round.
pub struct Runner {
    explanation: Explanation,
    /// What it may yet gain.
    hope: f64,
    has_run: bool,
}

impl From<Explanation> for Runner {
    fn from(explanation: Explanation) -> Self {
        Self {
            explanation,
            hope: f64::MAX,
            has_run: true,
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
        proposed.propose(cost[1] - cost[0]);
        proposed.rescore();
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
    // Changes in their best places get more of a refund, and a drift is first tried on a coarse grid.
    let slack = 20.0 + SLACK * count as f64;
    let with_refund = |start: Explanation| {
        (
            20.0 + CLOSE_SLACK * count as f64 + 2.0 * start.changes.len() as f64,
            start,
        )
    };
    let starts = [
        Some((3.0 * slack, drifting)),
        Some(with_refund(changing)),
        stepping.map(with_refund),
        (gain > 0.0).then_some((slack + gain, modal)),
    ];
    starts
        .into_iter()
        .flatten()
        .map(|(hope, explanation)| Runner {
            explanation,
            hope,
            has_run: false,
        })
}

/// Improves the runners that may yet win until they settle.
pub fn race(mut runners: Vec<Runner>) -> Explanation {
    for round in 0..=MAX_ROUNDS {
        let mut best = f64::MIN;
        for runner in runners.iter_mut().filter(|_| round > 0) {
            best = best.max(runner.explanation.score);
            if runner.hope <= 2.0 * SETTLED || runner.explanation.score + runner.hope < best {
                continue;
            }
            let explanation = &mut runner.explanation;
            match std::mem::replace(&mut runner.has_run, true) {
                false if explanation.changes.is_empty() => explanation.find_changes(),
                false => explanation.settle(&|cost| cost),
                true => {}
            }
            runner.hope = 2.0 * improve(explanation, round == 1);
            best = best.max(explanation.score);
        }
        runners.sort_by(|a, b| b.explanation.score.total_cmp(&a.explanation.score));
        let best = runners[0].explanation.score;
        runners.retain(|runner| !(runner.explanation.score + runner.hope < best));
        // The best of each kind runs too, since without a drift a curve becomes a staircase.
        let kind = |runner: &Runner| runner.explanation.model.dynamics.is_still();
        let mut kinds = Vec::new();
        runners.retain(|runner| {
            let is_first = !kinds.contains(&kind(runner));
            kinds.push(kind(runner));
            is_first || kinds.len() <= MAX_RUNNERS
        });
    }
    let best = runners.swap_remove(0).explanation;
    if best.changes.len() > FEW && best.model.complexity() > 0.0 {
        let mut walk = best.clone();
        dissolve(&mut walk);
        if walk.score > best.score {
            return walk;
        }
    }
    best
}

/// Many changes in rough noise may be the large steps of a walk with heavy tails. The noise cannot learn
/// those while the changes hold them, so it is learned without.
fn dissolve(explanation: &mut Explanation) {
    explanation.changes.clear();
    explanation.model.noise = Noise::default();
    explanation.model.dynamics = Dynamics {
        drift: 1.0,
        ..Dynamics::default()
    };
    for _ in 0..MAX_ROUNDS {
        explanation.rescore();
        explanation.learn_noise();
        explanation.tune(|tuner| tuner.refine());
    }
    explanation.find_changes();
    improve(explanation, false);
}

/// One round of learning and searching. Returns the gain.
pub fn improve(explanation: &mut Explanation, is_first: bool) -> f64 {
    attempt(explanation, |this| {
        let scale = this.trace.ends[0].0[SCALE];
        let mut gain = this.learn_noise();
        // A much narrower noise may show a drift of another kind.
        if is_first && !this.changes.is_empty() || this.model.scale < 0.3 * scale {
            gain += this.tune(|tuner| tuner.survey(false)).gain;
        }
        gain + this.tune(|tuner| tuner.refine()).gain > 1.0
    })
}

/// Faint changes may stand for a drift that a stretch was too short to show. Returns the gain from one.
pub fn review(explanation: &mut Explanation) -> f64 {
    let least = explanation.next_cost() + FAINT;
    let is_clear = |change: &&Verdict| {
        change.shock.parts == Parts::LEVEL && change.evidence > least && change.latitude < 1.5
    };
    let all = explanation.changes.len();
    let faint = all - explanation.changes.iter().filter(is_clear).count();
    if faint <= all.saturating_sub(FEW) / 2 {
        return 0.0;
    }
    attempt(explanation, |this| {
        let gain = this.tune(|tuner| tuner.survey(false)).gain;
        this.changes.retain(|change| change.evidence > least);
        this.score = f64::MIN;
        gain + this.tune(|tuner| tuner.refine()).gain > 1.0
    })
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
