//! Joins the changes of several columns into those of the whole series.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use super::column::Column;
use crate::changes::filter::{Parts, Verdict};
use crate::changes::model::Row;
use crate::changes::model::prior::{self, MIN_LENGTH, SETS};
use crate::changes::settings::Settings;
use crate::robust::{median, spread_out};

/// A change in one column or more.
#[derive(Clone, Debug)]
pub struct Joint {
    pub row: usize,
    pub earliest: usize,
    pub latest: usize,
    pub probability: f64,
    /// The columns that moved, the clearest first, with what moved in each.
    pub members: Vec<(usize, Parts)>,
}

/// The changes of `columns` in order, among `rows` rows.
pub fn pool(columns: &[Option<Column>], raw: &[&[f64]], settings: &Settings) -> Vec<Joint> {
    let mut candidates: Vec<(usize, Verdict)> = Vec::new();
    for (i, column) in columns.iter().enumerate() {
        candidates.extend(
            column
                .iter()
                .flat_map(|column| &column.candidates)
                .map(|&change| (i, change)),
        );
    }
    let cost_in = |column: &Column| {
        column.explanation.model.change_cost(
            column.explanation.changes.len().saturating_sub(1),
            column.explanation.rows.len(),
        )
    };
    let cost_of =
        |column: usize| settings.odds_against(columns[column].as_ref().map_or(0.0, cost_in));
    if columns.len() == 1 {
        return candidates
            .iter()
            .map(|&candidate| joint(&[candidate], candidate.1.evidence - cost_of(0)))
            .collect();
    }

    let shares = shares(raw);
    candidates.sort_by_key(|(_, change)| change.shock.at);
    let mut order: Vec<_> = (0..candidates.len()).collect();
    order.sort_by(|&a, &b| {
        candidates[b]
            .1
            .evidence
            .total_cmp(&candidates[a].1.evidence)
    });
    // Where its row is given, a change has only its mean evidence over its range.
    let mean_evidence = |(_, change): &(usize, Verdict)| {
        change.evidence - ((change.latest + 1 - change.earliest) as f64).ln()
    };
    let mean_evidences: Vec<_> = candidates.iter().map(mean_evidence).collect();
    // A number of columns is as likely as its reciprocal, and each set of that size as any other.
    let mut sets = (columns.len() as f64).ln();
    let set_cost = |others: usize| {
        sets += ((columns.len() - others) as f64 / (others + 1) as f64).ln();
        SETS * sets + ((others + 1) as f64).ln()
    };
    let set_costs: Vec<_> = (1..columns.len()).map(set_cost).collect();
    let mut is_taken = vec![false; candidates.len()];
    let mut joints = std::collections::BTreeMap::<usize, Joint>::new();
    for seed in order {
        let (first, leader) = candidates[seed];
        let cost = cost_of(first);
        // Those of other columns whose ranges hold its row, among its nearest.
        let near = seed.saturating_sub(2 * columns.len())
            ..(seed + 2 * columns.len()).min(candidates.len());
        let meets = |other: &Verdict| {
            (other.earliest..=other.latest).contains(&leader.shock.at)
                || (leader.earliest..=leader.latest).contains(&other.shock.at)
                    && other.latest - other.earliest < MIN_LENGTH
        };
        let mut others: Vec<_> = near
            .filter(|&i| !is_taken[i] && candidates[i].0 != first && meets(&candidates[i].1))
            .collect();
        let evidence = |i: usize| mean_evidences[i];
        others.sort_by(|&a, &b| evidence(b).total_cmp(&evidence(a)));
        let mut has_column = vec![false; columns.len()];
        others.retain(|&i| !std::mem::replace(&mut has_column[candidates[i].0], true));
        let (mut sum, mut size, mut best) = (
            leader.evidence * shares[first],
            0,
            leader.evidence - (columns.len() as f64).ln(),
        );
        for (taken, &i) in (1..).zip(&others) {
            sum += evidence(i) * shares[candidates[i].0];
            let joint = sum - set_costs[taken - 1];
            if joint > best {
                (size, best) = (taken, joint);
            }
        }
        if is_taken[seed] || best <= cost / settings.sensitivity {
            continue;
        }
        let size =
            size.max(others.partition_point(|&i| evidence(i) > (columns.len() as f64).ln() + 1.0));
        let members: Vec<_> = [seed]
            .iter()
            .chain(&others[..size])
            .map(|&i| candidates[i])
            .collect();
        // A column that has a change of its own there keeps it.
        let is_spent = |&(nth, &i): &(usize, &usize)| nth < size || candidates[i].1.evidence < cost;
        others
            .iter()
            .enumerate()
            .filter(is_spent)
            .for_each(|(_, &i)| is_taken[i] = true);
        is_taken[seed] = true;
        let mut joint = joint(&members, best - cost);
        if members.len() > 1
            && members
                .iter()
                .all(|(_, change)| change.shock.parts == Parts::LEVEL)
        {
            joint.row = best_row(&joint, columns);
        }
        match joints.get_mut(&joint.row) {
            Some(same) => {
                let is_new = |new: &(usize, Parts)| same.members.iter().all(|old| old.0 != new.0);
                let new: Vec<_> = joint.members.into_iter().filter(is_new).collect();
                same.members.extend(new);
            }
            None => drop(joints.insert(joint.row, joint)),
        }
    }
    joints.into_values().collect()
}

/// The change that `members` agree on. The sharper a member's range, the more it counts.
fn joint(members: &[(usize, Verdict)], margin: f64) -> Joint {
    let weight = |change: &Verdict| ((change.latest + 1 - change.earliest) as f64).recip();
    let distance = |row: usize| {
        members
            .iter()
            .map(|(_, change)| weight(change) * change.shock.at.abs_diff(row) as f64)
            .sum::<f64>()
    };
    let changes = || members.iter().map(|(_, change)| change);
    let row = changes()
        .map(|change| change.shock.at)
        .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
        .unwrap_or(0);
    let sharpest = changes()
        .min_by_key(|change| change.latest - change.earliest)
        .unwrap_or(&members[0].1);
    Joint {
        row,
        earliest: sharpest.earliest.min(row),
        latest: sharpest.latest.max(row),
        probability: prior::probability(margin),
        members: members
            .iter()
            .map(|&(column, change)| (column, change.shock.parts))
            .collect(),
    }
}

/// The row in the range of `joint` at which steps in all its columns together fit best. Each alone
/// may be too faint to place.
fn best_row(joint: &Joint, columns: &[Option<Column>]) -> usize {
    let (rows, reach) = (joint.earliest..=joint.latest, joint.latest - joint.earliest);
    let around = joint.earliest.saturating_sub(reach)..joint.latest + reach + 1;
    let mut gains = vec![0.0; reach + 1];
    for column in joint
        .members
        .iter()
        .filter_map(|member| columns[member.0].as_ref())
    {
        let all = &column.explanation.rows;
        let Range { start, end } = column.values_in(around.clone());
        let mut levels: Vec<_> = all[start..end.min(all.len())]
            .iter()
            .map(Row::level)
            .collect();
        let centre = median(&mut levels.clone());
        let unit = median(&mut Vec::from_iter(
            levels.iter().map(|level| (level - centre).abs()),
        ));
        let mut sum = 0.0;
        for level in &mut levels {
            // Huber's clipping, at about two standard deviations.
            sum += ((*level - centre) / (unit + f64::MIN_POSITIVE)).clamp(-3.0, 3.0);
            *level = sum;
        }
        for (row, gain) in rows.clone().zip(&mut gains) {
            let before = column.values_in(row..row).start - start;
            if (1..levels.len()).contains(&before) {
                let share = before as f64 / levels.len() as f64;
                let excess = levels[before - 1] - share * sum;
                *gain += excess * excess / (before as f64 * (1.0 - share));
            }
        }
    }
    let best = rows
        .zip(gains)
        .filter(|best| best.1 > 0.0)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(joint.row, |best| best.0)
}

/// For each column, 1/Σ|ρ| over the correlations of its noise with that of all columns. By
/// Gershgorin's theorem, no direction of the noise then counts for more than one column.
fn shares(columns: &[&[f64]]) -> Vec<f64> {
    let signs_of_bends = |values: &&[f64]| -> Vec<i8> {
        let bends = spread_out(values.len().saturating_sub(2), 512)
            .map(|i| values[i] - 2.0 * values[i + 1] + values[i + 2]);
        bends
            .map(|bend| i8::from(bend > 0.0) - i8::from(bend < 0.0))
            .collect()
    };
    let signs: Vec<_> = columns.iter().map(signs_of_bends).collect();
    let overlap = |a: &Vec<i8>| signs.iter().map(|b| correlation(a, b)).sum::<f64>();
    signs.iter().map(|a| overlap(a).max(1.0).recip()).collect()
}

/// |ρ|, from the chance ½ + arcsin(ρ)/π that two signs agree; 0 if the agreement could be luck.
fn correlation(a: &[i8], b: &[i8]) -> f64 {
    let products = a.iter().zip(b).map(|(a, b)| i32::from(a * b));
    let (sum, count) = products.fold((0, 0), |(sum, count), p| (sum + p, count + p.abs()));
    if sum * sum <= 16 * count && sum.abs() < count.max(1) {
        return 0.0;
    }
    (FRAC_PI_2 * f64::from(sum) / f64::from(count)).sin().abs()
}
