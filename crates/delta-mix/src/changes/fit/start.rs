//! The models from which a fit starts: one for each way of reading the values.

use crate::FamilyKind;
use crate::changes::model::{Dynamics, Link, Model, Noise, Transform};
use crate::changes::series::Series;
use crate::robust::{median, quantile, spread_out};
use crate::season::Season;

/// The values that the first estimates rest on.
const SAMPLE: usize = 512;
const FIRST: usize = 48;
/// Values are believed to lie on a lattice once they have moved this often.
const LATTICE_MOVES: f64 = 20.0;

/// The transforms that `family` and the values allow. The first is the best for finding seasons.
pub fn transforms(series: Series, family: FamilyKind) -> Vec<Transform> {
    let values = series.values;
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &v| {
        (
            if v < low { v } else { low },
            if v > high { v } else { high },
        )
    });
    let resolution = resolution(values);
    let discrete = |link, centre, unit| Transform {
        link,
        centre,
        unit,
        resolution,
    };
    let real = |link: Link| {
        let linked = |i: usize| link.apply(values[i]);
        let mut moves: Vec<_> = spread_out(values.len() - 1, SAMPLE)
            .map(|i| (0.5 * linked(i + 1) - 0.5 * linked(i)).abs())
            .filter(|&size| size > 0.0)
            .collect();
        let whole = (0.5 * link.apply(high) - 0.5 * link.apply(low)).max(f64::MIN_POSITIVE);
        let unit = if moves.is_empty() {
            whole
        } else {
            median(&mut moves)
        };
        let centre = median(
            &mut spread_out(values.len(), SAMPLE)
                .map(linked)
                .collect::<Vec<_>>(),
        );
        Transform {
            link,
            centre,
            unit,
            resolution,
        }
    };
    let mut sample: Vec<_> = spread_out(values.len(), SAMPLE)
        .map(|i| values[i])
        .collect();
    let (small, large) = (quantile(&mut sample, 0.05), quantile(&mut sample, 0.95));
    let log = (low >= 0.0 && large > 1.2 * small).then(|| {
        let least = values
            .iter()
            .copied()
            .filter(|&v| v > 0.0)
            .fold(high, f64::min);
        real(Link::Log {
            knee: if low > 0.0 {
                (1e-3 * least).max(f64::MIN_POSITIVE)
            } else {
                (1e-3 * least).max(resolution)
            },
        })
    });
    let counts = discrete(Link::Counts, 0.0, 1.0);
    match family {
        FamilyKind::Bernoulli => vec![discrete(Link::Binary, 0.0, 1.0)],
        FamilyKind::Poisson => [counts]
            .into_iter()
            .chain(log.filter(|_| small > 0.0))
            .collect(),
        FamilyKind::Variance => vec![real(Link::Identity)],
        _ => {
            let is_binary =
                (high - low).is_normal() && values.iter().all(|&v| v == low || v == high);
            let are_counts = low >= 0.0
                && median(&mut sample) <= 20.0
                && high < 1e15
                && values.iter().all(|&v| v == (v as u64) as f64);
            let discrete = if is_binary {
                Some(discrete(Link::Binary, low, high - low))
            } else {
                are_counts.then_some(counts)
            };
            let identity = (!is_binary || resolution < high - low).then(|| real(Link::Identity));
            let log = log.filter(|_| !is_binary);
            let reals = if small > 0.0 {
                [log, identity]
            } else {
                [identity, log]
            };
            // A value that moved once or twice is a setting, and not a matter of chance.
            let is_chance = values.chunk_by(|a, b| a == b).nth(3).is_some();
            reals
                .into_iter()
                .chain([discrete.filter(|_| is_chance)])
                .flatten()
                .collect()
        }
    }
}

/// The finest move or bend of the values that is more than a float's rounding.
fn resolution(values: &[f64]) -> f64 {
    let (mut finest, mut moves, mut last) = (f64::MAX, 0.0, 0.0);
    for pair in values.windows(2) {
        let (step, dust) = (
            0.5 * pair[1] - 0.5 * pair[0],
            2.0 * f64::EPSILON * (pair[0].abs() + pair[1].abs()),
        );
        for size in [
            step.abs(),
            (step - std::mem::replace(&mut last, step)).abs(),
        ] {
            finest = if size > dust && size < finest {
                size
            } else {
                finest
            };
        }
        moves += f64::from(step != 0.0);
    }
    let belief = (moves / LATTICE_MOVES).clamp(0.05, 1.0);
    if finest == f64::MAX {
        f64::MIN_POSITIVE
    } else {
        (2.0 * belief * finest).min(f64::MAX)
    }
}

/// Gaussian noise about a line.
pub fn plain(series: Series, transform: Transform, seasons: Vec<Season>) -> Model {
    let (dynamics, noise) = (Dynamics::default(), Noise::default());
    let mut model = Model {
        transform,
        seasons,
        dynamics,
        noise,
        scale: 1.0,
        blur: 0.0,
        is_stepwise: false,
        refund: 0.0,
        surcharge: 0.0,
    };
    model.scale = first_scale(series, &model, SAMPLE);
    rescaled(series, model)
}

/// `model`, with the scale that the first values of `series` have if theirs is plainly another.
pub fn rescaled(series: Series, mut model: Model) -> Model {
    let first = series.slice(0..series.len().min(FIRST));
    if model.transform.link.is_discrete() {
        model.scale = first_scale(series, &model, SAMPLE);
    } else if model.noise.0.len() == 1 {
        let ratio = first_scale(first, &model, FIRST) / model.scale;
        model.scale *= if ratio.ln().abs() > 2.0 { ratio } else { 1.0 };
    }
    model
}

/// The noise's variance by the bends of `most` of the values; for counts, the mean of the first.
fn first_scale(series: Series, model: &Model, most: usize) -> f64 {
    let level =
        |i: usize| model.transform.apply(series.values[i]) - model.season_at(series.positions[i]);
    if model.transform.link.is_discrete() {
        let count = series.len().min(most);
        return ((0..count).map(level).sum::<f64>().max(0.0) + 0.5) / (count as f64 + 1.0);
    }
    let bend = |i: usize| (level(i) - 2.0 * level(i + 1) + level(i + 2)).abs();
    let mut bends: Vec<_> = spread_out(series.len().saturating_sub(2), most)
        .map(bend)
        .collect();
    // A third of Gaussian values lie within 0.43 standard deviations, and a bend has six variances.
    ((quantile(&mut bends, 1.0 / 3.0) / 0.43).powi(2) / 6.0).clamp(1e-4, 1e20)
}
