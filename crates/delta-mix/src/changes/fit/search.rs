//! Finds the changes of a series under a given model.

use crate::changes::filter::node::SLOPE;
use crate::changes::filter::{Cursor, Mixture, Node, Parts, Shock, Verdict, Weigher};
use crate::changes::model::{Model, Row};

/// The mixture guesses at only some rows, so it asks this many nats less than a change must have,
/// but no fewer than this.
const LENIENCE: f64 = 2.5;
/// A change is weighed on rows up to this far past the next one.
const OVERLAP: usize = 32;
/// A neighbour may do a change's work if it is this few rows off, or the change has this few nats
/// to spare.
const NEAR: usize = 24;
const WEAK: f64 = 10.0;

/// What the start moves and the changes after it, by the mixture's heaviest node, and its weight.
pub fn propose(weigher: Weigher, may_slope: bool, cost: f64) -> (Vec<Shock>, f64) {
    let Weigher {
        model,
        rows,
        movable,
    } = weigher;
    let sloped = Parts::LEVEL.toggled(if may_slope { Parts::SLOPE } else { Parts::NONE });
    let start = |parts| (Node::start(model, parts, rows), Shock { at: 0, parts });
    let mut mixture = Mixture::new([Parts::LEVEL, sloped].map(start), movable);
    let ln_evidence = mixture.run(
        model,
        rows,
        (cost - LENIENCE - model.refund).max(cost.min(LENIENCE)),
    );
    (mixture.shocks(), ln_evidence)
}

/// Weighs each of `shocks` in turn, and keeps those whose evidence exceeds `cost` of the number of
/// others. Where one is dropped, the one before it is weighed again.
pub fn settle(
    weigher: Weigher,
    mut start: Cursor,
    shocks: &[Shock],
    cost: impl Fn(usize) -> f64,
) -> Vec<Verdict> {
    let (model, rows): (&Model, &[Row]) = (weigher.model, weigher.rows);
    let mut waiting: Vec<_> = shocks.iter().rev().copied().collect();
    let (mut kept, mut earlier): (Vec<Verdict>, Option<Cursor>) = (Vec::new(), None);
    while let Some(shock) = waiting.pop() {
        let mut later = waiting.iter().rev().copied();
        let (next, after) = (
            later.next(),
            later.next().map_or(rows.len(), |after| after.at),
        );
        let reach = |rows| weigher.up_to(next.map_or(after, |next| after.min(next.at + rows)));
        let needed = cost(kept.len() + waiting.len());
        let mut weighed = best(reach(OVERLAP), &start, shock, next, needed);
        if let Some((verdict, _)) = weighed
            .as_mut()
            .filter(|(verdict, _)| verdict.evidence > needed)
        {
            // Without this change, a neighbour might move to do the work of both.
            let is_weak = verdict.evidence < needed + WEAK.min(needed);
            let is_near = |next: &Shock| {
                next.at
                    < shock.at
                        + if next.parts == verdict.shock.parts {
                            NEAR
                        } else {
                            8 * NEAR
                        }
            };
            let slope = if start.node.0[SLOPE] == 0.0 {
                Parts::NONE
            } else {
                Parts::SLOPE
            };
            let both = |weigher: Weigher, other: Shock| {
                weigher
                    .movable
                    .only(verdict.shock.parts.with(other.parts).with(slope))
            };
            let alone = |weigher: Weigher, cursor, other, next| {
                Weigher {
                    movable: both(weigher, other),
                    ..weigher
                }
                .weigh(cursor, other, next, f64::MIN)
            };
            let by_next = next
                .filter(|next| is_weak || is_near(next))
                .and_then(|next| alone(reach(4 * OVERLAP), &start, next, None));
            let last = earlier.as_ref().zip(kept.last()).filter(|(_, last)| {
                is_weak || slope != Parts::NONE && shock.at < last.shock.at + 4 * NEAR
            });
            let by_last =
                last.and_then(|(cursor, last)| alone(reach(OVERLAP), cursor, last.shock, next));
            let [by_next, by_last] = [by_next, by_last].map(|alone| alone.map(|alone| alone.0));
            let gain = |alone: Option<Verdict>| alone.map_or(0.0, |alone| alone.improvement);
            verdict.evidence -= gain(by_next).max(gain(by_last));
            // It does so at once, or the hole would mislead the weighing of the others.
            let (heir, alone) = if gain(by_next) > gain(by_last) {
                (waiting.last_mut(), by_next)
            } else {
                (kept.last_mut().map(|last| &mut last.shock), by_last)
            };
            if let Some((heir, alone)) = heir.zip(alone).filter(|_| verdict.evidence <= needed) {
                *heir = alone.shock;
            }
        }
        if let Some((verdict, near)) = weighed.filter(|(verdict, _)| verdict.evidence > needed) {
            earlier = Some(std::mem::replace(
                &mut start,
                near.after(model, rows, verdict.shock),
            ));
            kept.push(verdict);
        } else if let Some(cursor) = earlier.take() {
            waiting.extend(kept.pop().map(|verdict| verdict.shock));
            start = cursor;
        }
    }
    kept
}

/// A bend looks like a jump with a bend further on, and over a few rows like a step. No single move
/// leads from one to another, so each is weighed.
fn best(
    weigher: Weigher,
    start: &Cursor,
    shock: Shock,
    next: Option<Shock>,
    needed: f64,
) -> Option<(Verdict, Cursor)> {
    let weighed = weigher.weigh(start, shock, next, needed)?;
    let Shock { at, parts } = weighed.0.shock;
    let step = (weigher.rows.len() < at + 4 * OVERLAP).then_some(Parts::LEVEL);
    let others = [step, parts.has(Parts::LEVEL).then_some(Parts::SLOPE)]
        .into_iter()
        .flatten()
        .filter(|_| parts.bends());
    let weigh = |parts| {
        Weigher {
            movable: parts,
            ..weigher
        }
        .weigh(
            start,
            Shock { at, parts },
            next,
            needed.max(weighed.0.evidence - 4.0 * WEAK),
        )
    };
    others
        .filter_map(weigh)
        .chain([weighed])
        .max_by(|a, b| a.0.evidence.total_cmp(&b.0.evidence))
}
