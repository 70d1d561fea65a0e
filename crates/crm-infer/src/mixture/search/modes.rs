//! Joins components into clusters: the hills of the density, with valleys between them.
//!
//! A skewed or heavy-tailed group takes several Gaussians, but has one mode. The rows of two
//! neighbouring clusters are projected on the line that tells them apart best. If that shows no valley
//! they are joined, the highest saddle first.
//!
//! On one hill, the density to the power −½ is convex. That holds for every log-concave law and for
//! Student's t down to the Cauchy law, but not for a group with another on its shoulder.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::ascent::Problem;
use super::deal::Deal;
use super::discriminant::project;
use crate::mixture::model::Component;

/// There is no valley while the density keeps above this share of the least that one hill may have.
/// Two equal Gaussians do so until they are nearly three standard deviations apart.
const SHALLOW: f64 = 0.85;
/// Nor is one whose depth could be chance. It needs this many nats, and the second figure more for each
/// factor e by which the other cluster is larger, since a long tail has many places for a few strays.
const EVIDENCE: [f64; 2] = [4.5, 1.5];
/// A ridge is level if it keeps above this share of the higher top.
const LEVEL: f64 = 0.55;
/// Rows that are this many standard deviations off could as well have lain in the gap.
const WIDE_GAP: f64 = 6.0;
/// The half-width of the smoothing kernel, in standard deviations of a cluster.
const BANDWIDTH: f64 = 1.0;
/// The saddle is sought at this many steps.
const STEPS: i32 = 10;

/// Components, taken as one.
struct Hill {
    whole: Component,
    members: Vec<usize>,
    /// The rows that speak for it.
    support: f64,
}

/// The way between two hills.
#[derive(Clone, Copy)]
struct Pass {
    /// The saddle, as a share of the higher top.
    height: f64,
    is_valley: bool,
    /// Whether it is wide, and would be a valley with more rows.
    is_gap: bool,
    /// Whether a hill has grown since.
    is_stale: bool,
}

/// For each component, the first one of its cluster. A valley needs `caution` nats more than usual.
pub fn clusters(deal: &Deal, support: &[f64], caution: f64) -> Vec<usize> {
    let count = deal.components.len();
    let hill = |k: usize| Hill {
        whole: deal.components[k].clone(),
        members: deal.members[k].clone(),
        support: support[k],
    };
    let mut hills: Vec<_> = (0..count).map(hill).collect();
    let stale = Pass {
        height: 0.0,
        is_valley: true,
        is_gap: false,
        is_stale: true,
    };
    let mut passes = BTreeMap::new();
    for (k, hill) in hills.iter().enumerate() {
        // One that was dealt no row has no neighbour.
        let stand_in = hill.members.is_empty().then_some((k + 1) % count);
        let others = deal
            .neighbourhood(k)
            .into_iter()
            .chain(stand_in)
            .filter(|&other| other != k);
        passes.extend(others.map(|other| ([k.min(other), k.max(other)], stale)));
    }
    let mut clusters: Vec<usize> = (0..count).collect();
    loop {
        let survey = |ends: &[usize; 2]| Pass::new(deal.whole, ends.map(|k| &hills[k]), caution);
        let open = passes.iter().filter(|(_, pass)| !pass.is_valley);
        // Stale passes are surveyed again only when their turn comes, or nothing else is left. A level
        // ridge holds anyway, since a group that has grown along it may be curved.
        let [first, second] = match open.max_by(|a, b| a.1.height.total_cmp(&b.1.height)) {
            Some((&ends, pass)) if !pass.is_stale || pass.height > LEVEL && !pass.is_gap => ends,
            Some((&ends, _)) => {
                passes.insert(ends, survey(&ends));
                continue;
            }
            None if passes.values().any(|pass| pass.is_stale) => {
                let stale = passes.par_iter_mut().filter(|(_, pass)| pass.is_stale);
                stale.for_each(|(ends, pass)| *pass = survey(ends));
                continue;
            }
            None => return clusters,
        };
        if hills[second].support > hills[first].support {
            hills.swap(first, second);
        }
        // Strays beyond a gap take the label, but must not widen the hill, or it would swallow its neighbours.
        if !passes[&[first, second]].is_gap {
            let members = std::mem::take(&mut hills[second].members);
            let moments = hills[first]
                .whole
                .moments
                .merged(&hills[second].whole.moments);
            hills[first].whole = Component::new(moments, deal.whole.base);
            hills[first].members.extend(members);
            hills[first].support += hills[second].support;
        }
        clusters
            .iter_mut()
            .filter(|k| **k == second)
            .for_each(|k| *k = first);
        let mut moved: Vec<_> = passes
            .iter()
            .filter(|(ends, _)| ends.contains(&first) || ends.contains(&second))
            .map(|(&ends, &pass)| (ends, pass))
            .collect();
        moved.iter().for_each(|(ends, _)| _ = passes.remove(ends));
        // Of two passes to the same hill, the more open one comes last, and stays.
        moved.sort_by(|a, b| {
            b.1.is_valley
                .cmp(&a.1.is_valley)
                .then(a.1.height.total_cmp(&b.1.height))
        });
        for (ends, pass) in moved {
            let [a, b] = ends.map(|k| clusters[k]);
            passes.extend((a != b).then_some((
                [a.min(b), a.max(b)],
                Pass {
                    is_stale: true,
                    ..pass
                },
            )));
        }
    }
}

impl Pass {
    fn new(problem: &Problem, ends: [&Hill; 2], caution: f64) -> Self {
        // One that was dealt no row joins whatever it is next to.
        if ends.iter().any(|hill| hill.members.is_empty()) {
            return Self {
                height: 0.0,
                is_valley: false,
                is_gap: false,
                is_stale: false,
            };
        }
        let sets = project(
            problem.base,
            problem.rows,
            ends.map(|hill| (&hill.whole, &hill.members[..])),
        );
        let [(from, first_sd), (to, second_sd)] = sets.each_ref().map(|set| (set.median, set.sd));
        let density = |end: usize, at: f64, sd: f64| {
            let width = BANDWIDTH * sd;
            let biweight = |&(x, weight): &(f64, f64)| {
                weight * (1.0 - ((x - at) / width).powi(2)).max(0.0).powi(2)
            };
            (sets[end].places.iter().map(biweight).sum::<f64>() + 1e-9) / width
        };
        let tops = [density(0, from, first_sd), density(1, to, second_sd)];
        let (mut saddle, mut share) = (f64::MAX, 1.0_f64);
        for along in (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)) {
            let between = |a: f64, b: f64| a + along * (b - a);
            let (at, sd) = (between(from, to), between(first_sd, second_sd));
            let both = density(0, at, sd) + density(1, at, sd);
            let least = between(tops[0].sqrt().recip(), tops[1].sqrt().recip()).powi(-2);
            (saddle, share) = (saddle.min(both), share.min(both / least));
        }

        // Counts of rows have roots with a standard deviation of ½.
        let [a, b] = ends.map(|hill| hill.support);
        let (fewer, length) = (a.min(b), (to - from).abs() / first_sd.max(second_sd));
        let evidence = 2.0 * fewer * (1.0 - share.sqrt()).powi(2)
            + (fewer - 1.0) * (1.0 - share) * (length / WIDE_GAP).ln().max(0.0);
        Self {
            // Across an empty gap, the nearest is the highest.
            height: saddle / tops[0].max(tops[1]) + 1e-6 / (1.0 + length),
            is_gap: share < SHALLOW && length > WIDE_GAP,
            is_valley: share < SHALLOW
                && evidence > caution + EVIDENCE[0] + EVIDENCE[1] * (a.max(b) / fewer).ln(),
            is_stale: false,
        }
    }
}
