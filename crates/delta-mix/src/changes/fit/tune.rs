//! Learns the dynamics, by giving each of sixteen nodes its own and seeing which forecasts best.

use crate::changes::filter::node::{DRIFT_SHARE, LN_WEIGHT, SCALE};
use crate::changes::filter::{Bank, LANES, Node, Parts, Shock};
use crate::changes::model::prior::{CARRY, MAX_VOLATILITY, STICKINESS};
use crate::changes::model::{Dynamics, Model, Row};

/// (drift, reversion), from a faint random walk to a pure one, and from that to brief ripples.
#[rustfmt::skip]
const SURVEY: [(f64, f64); 13] = [
    (1e-4, 0.0), (3e-3, 0.0), (0.1, 0.0), (3.0, 0.0), (100.0, 0.0), (1e-3, 3e-3), (0.02, 0.02),
    (0.3, 0.03), (30.0, 0.03), (0.2, 0.15), (30.0, 0.15), (0.5, 0.7), (30.0, 0.7),
];
/// Factors on the same two: each alone, both along the ridge of equal variance, and no drift.
#[rustfmt::skip]
const MOVES: [(f64, f64); 6] = [(2.5, 1.0), (0.4, 1.0), (1.0, 0.3), (0.45, 0.4), (1.7, 2.5), (0.0, 0.0)];

/// Dynamics, and what the start of the series moves.
type Trial = (Dynamics, Parts);

/// A series with its changes, the first of which is its start.
pub struct Tuner<'a> {
    pub model: &'a Model,
    pub rows: &'a [Row],
    pub shocks: &'a [Shock],
    pub may_slope: bool,
}

/// The best trial, its score, and what that gains on the present dynamics.
pub struct Tuned {
    pub best: Trial,
    pub score: f64,
    pub gain: f64,
}

impl Tuner<'_> {
    /// Tries all kinds of drift, each without the changes that it makes needless. With
    /// `must_drift`, the best is one of them even if the present dynamics are better.
    pub fn survey(&self, must_drift: bool) -> Tuned {
        let (now, parts) = (self.model.dynamics, self.shocks[0].parts);
        let drifts = SURVEY.map(|(drift, reversion)| Dynamics {
            drift,
            reversion,
            curvature: 0.0,
            ..now
        });
        let mut trials: Vec<_> = [now]
            .into_iter()
            .chain(drifts)
            .map(|dynamics| (dynamics, parts))
            .collect();
        if self.may_slope {
            let curvature = now.curvature.max(100.0 * self.least_curvature()).min(1.0);
            trials.extend([
                (Dynamics { curvature, ..now }, parts),
                (now, parts.toggled(Parts::SLOPE)),
            ]);
        }
        let scores = self.scores(&trials, true);
        let allowed = (0..trials.len()).filter(|&i| !(must_drift && trials[i].0.is_still()));
        let best = allowed
            .rev()
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
            .unwrap_or(0);
        Tuned {
            best: trials[best],
            score: scores[best],
            gain: scores[best] - scores[0],
        }
    }

    /// Two steps of a pattern search from the present dynamics.
    pub fn refine(&self) -> Tuned {
        let present = (self.model.dynamics, self.shocks[0].parts);
        let (mut tuned, mut centre) = (
            Tuned {
                best: present,
                score: 0.0,
                gain: 0.0,
            },
            present,
        );
        for _ in 0..2 {
            let groups = self.neighbours(centre);
            let trials: Vec<_> = [tuned.best, centre]
                .into_iter()
                .chain(groups.concat())
                .collect();
            let scores = self.scores(&trials, false);
            let score = |trial| {
                trials
                    .iter()
                    .position(|&other| other == trial)
                    .map_or(f64::MIN, |i| scores[i])
            };
            let winner = |first, others: &[Trial]| {
                others
                    .iter()
                    .fold(first, |a, &b| if score(b) > score(a) { b } else { a })
            };
            let best = winner(tuned.best, &trials);
            let step = score(best) - scores[0];
            tuned = Tuned {
                best,
                score: score(best),
                gain: tuned.gain + step,
            };
            if step < 1.0 {
                break;
            }
            // Moves in different groups hardly interact, so the next step starts from all the good ones.
            centre = groups.iter().fold(centre, |sum, group| {
                merged(centre, sum, winner(centre, group))
            });
        }
        tuned
    }

    /// A curve that bends by a few noise widths over the whole series.
    fn least_curvature(&self) -> f64 {
        1e4 / (self.rows.len() as f64).powi(4)
    }

    /// At most fourteen trials near the given one.
    fn neighbours(&self, (now, parts): Trial) -> Vec<Vec<Trial>> {
        // Up and down by `factor`, or off below `least`; from off, two sizes.
        let ladder = |value: f64, factor: f64, least: f64| match value {
            0.0 => [least * factor, least * factor.powi(3)],
            _ if value / factor < least => [value * factor, 0.0],
            _ => [value * factor, value / factor],
        };
        // A drift that would return only a few times is a random walk.
        let slowest = 3.0 / self.rows.len() as f64;
        let moved = |(a, b): (f64, f64)| {
            let reversion = b * now.reversion.max(if b > 1.0 { slowest } else { 0.0 });
            (
                (now.drift * a).min(1e3),
                if reversion > slowest {
                    reversion.min(3.0)
                } else {
                    0.0
                },
            )
        };
        let drifts = if now.drift == 0.0 {
            vec![(0.01, 0.01), (0.1, 0.1), (1.0, 0.5)]
        } else {
            MOVES.map(moved).to_vec()
        };
        let drift = |(drift, reversion): (f64, f64)| Dynamics {
            drift,
            reversion,
            carry: if drift > 0.0 { now.carry } else { 0.0 },
            ..now
        };
        let volatile = |volatility: f64| Dynamics {
            volatility: volatility.min(MAX_VOLATILITY),
            ..now
        };
        let mut groups = vec![
            drifts.into_iter().map(drift).collect(),
            ladder(now.volatility, 3.0, 2e-3).map(volatile).to_vec(),
        ];
        if self.model.noise.0.len() > 1 {
            let carrier = if now.drift == 0.0 {
                drift((1e-3, 0.3))
            } else {
                now
            };
            groups.push(vec![Dynamics {
                stickiness: STICKINESS - now.stickiness,
                ..now
            }]);
            groups.push(vec![Dynamics {
                carry: CARRY - now.carry,
                ..carrier
            }]);
        }
        if self.may_slope {
            let least = self
                .least_curvature()
                .max(1e-5 * now.drift.min(1.0).powi(2));
            let curved = |curvature: f64| Dynamics {
                curvature: curvature.min(10.0),
                ..now
            };
            groups.push(ladder(now.curvature, 15.0, least).map(curved).to_vec());
            // A curve that follows about as fast as the drift does, in its place.
            if now.drift > 0.0 {
                let curvature = now.curvature + 0.1 * now.drift.min(1.0).powi(2);
                groups[0].push(Dynamics {
                    curvature,
                    ..drift((0.0, 0.0))
                });
            }
        }
        let with_parts = |group: Vec<Dynamics>| {
            group
                .into_iter()
                .map(|dynamics| (dynamics, parts))
                .collect()
        };
        let sloped = self
            .may_slope
            .then(|| vec![(now, parts.toggled(Parts::SLOPE))]);
        groups.into_iter().map(with_parts).chain(sloped).collect()
    }

    /// The score of each trial. If `may_skip`, all but the first go without the changes that their
    /// own drift could have made.
    fn scores(&self, trials: &[Trial], may_skip: bool) -> Vec<f64> {
        let Self {
            model,
            rows,
            shocks,
            ..
        } = *self;
        let first = trials[0].1;
        let starts =
            [first, first.toggled(Parts::SLOPE)].map(|parts| Node::start(model, parts, rows));
        let trial = |lane: usize| trials[lane.min(trials.len() - 1)];
        let mut banks = [Bank::of(&starts[0]), Bank::of(&starts[0])];
        for (lane, (dynamics, parts)) in (0..2 * LANES).map(|lane| (lane, trial(lane))) {
            banks[lane / LANES].set(
                lane % LANES,
                &starts[usize::from(parts != first)].with_dynamics(&dynamics),
            );
        }
        let (mut counts, cost) = ([0; 2 * LANES], model.changes_cost(1, rows.len()));
        for (i, shock) in shocks.iter().enumerate() {
            let segment = &rows[shock.at..shocks.get(i + 1).map_or(rows.len(), |next| next.at)];
            for lane in (0..2 * LANES).filter(|_| i > 0) {
                let (bank, may_skip) = (
                    &mut banks[lane / LANES],
                    may_skip && lane > 0 && !trial(lane).0.is_still(),
                );
                if !may_skip || stands_out(&bank.node(lane % LANES), segment, cost) {
                    bank.shock(lane % LANES, model, shock.parts, &segment[0]);
                    counts[lane] += 1;
                }
            }
            Bank::run(&mut banks, model, segment);
        }
        let mut model = model.clone();
        let score = |(lane, trial): (usize, &Trial)| {
            model.dynamics = trial.0;
            banks[lane / LANES].field(LN_WEIGHT)[lane % LANES]
                - model.cost(rows.len())
                - model.changes_cost(counts[lane], rows.len())
        };
        trials.iter().enumerate().map(score).collect()
    }
}

/// Whether `segment` starts further from `node` than its drift could go for `cost` nats.
fn stands_out(node: &Node, segment: &[Row], cost: f64) -> bool {
    let (scale, variance) = (node.0[SCALE], node.uncertainty());
    let near = &segment[..segment
        .len()
        .min((scale / variance).clamp(1.0, 64.0) as usize)
        .max(1)];
    let mean = near.iter().map(Row::level).sum::<f64>() / near.len() as f64;
    (mean - node.forecast(0.0, 0.0)).powi(2) > 4.0 * cost * (variance + scale * node.0[DRIFT_SHARE])
}

/// `sum`, with whatever `moved` changed of `old`.
fn merged(old: Trial, sum: Trial, moved: Trial) -> Trial {
    let pick = |field: fn(&Dynamics) -> f64| {
        field(if field(&moved.0) == field(&old.0) {
            &sum.0
        } else {
            &moved.0
        })
    };
    let dynamics = Dynamics {
        drift: pick(|d| d.drift),
        reversion: pick(|d| d.reversion),
        curvature: pick(|d| d.curvature),
        carry: pick(|d| d.carry),
        stickiness: pick(|d| d.stickiness),
        volatility: pick(|d| d.volatility),
    };
    (dynamics, if moved.1 == old.1 { sum.1 } else { moved.1 })
}
