//! Seasons: patterns that repeat, whose periods are given or found.

mod fold;
mod spectrum;

use std::borrow::Cow;

use self::fold::Fold;
use self::spectrum::{GRID, Spectrum};

const MAX_SEASONS: usize = 3;
/// The cycles that must have been seen: of a period on the calendar, and of any other.
pub const CALENDAR_CYCLES: f64 = 2.0;
pub const OTHER_CYCLES: f64 = 4.0;
/// What a period on the calendar costs, in nats. Any other is one of as many as there are rows.
const CALENDAR_COST: f64 = 3.0;
const OTHER_COST: f64 = 6.0;
const MAX_LEAPS: usize = 6;
const LEAP: f64 = 2.5;
const GIVEN_CYCLES: f64 = 1.5;
/// The phases of a period that is not whole are held at no fewer points than this.
const MIN_PHASES: usize = 64;

/// Which periods to fit, in steps.
#[derive(Clone, Debug)]
pub enum Periods {
    Given(Vec<f64>),
    /// Those that the values show. These of the calendar are tried first, once this many cycles
    /// have passed.
    Found(Vec<f64>, f64),
}

impl Periods {
    pub fn all(&self) -> &[f64] {
        let (Self::Given(periods) | Self::Found(periods, _)) = self;
        periods
    }
}

/// One pattern, with a mean of 0.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Season {
    period: f64,
    /// The pattern at evenly spaced phases.
    shape: Vec<f64>,
    /// What its period and its harmonics cost, in nats.
    period_cost: f64,
    shape_cost: f64,
    /// Whether the period is an estimate.
    is_free: bool,
}

impl Season {
    fn flat(period: f64, period_cost: f64, is_free: bool) -> Self {
        let phases = period.ceil() as usize;
        let phases = if phases as f64 == period {
            phases
        } else {
            phases.max(MIN_PHASES)
        };
        Self {
            period,
            shape: vec![0.0; phases],
            period_cost,
            shape_cost: 0.0,
            is_free,
        }
    }

    pub fn period(&self) -> f64 {
        self.period
    }

    /// Whether its period was given, or is on the calendar.
    pub fn is_expected(&self) -> bool {
        self.period_cost <= CALENDAR_COST
    }

    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        self.period >= 1.0
            && self.shape.len() >= 2
            && self
                .shape
                .iter()
                .chain([&self.period, &self.cost()])
                .all(|number| number.is_finite())
    }

    pub fn cost(&self) -> f64 {
        self.period_cost + self.shape_cost
    }

    #[inline]
    fn locate(&self, position: f64) -> Place {
        let phases = self.shape.len();
        let cycle = (position / self.period) as i64;
        let place = (position - cycle as f64 * self.period) * (phases as f64 / self.period);
        let low = (place as i64).clamp(0, phases as i64 - 1) as u32;
        Place {
            phases: [low, if low + 1 == phases as u32 { 0 } else { low + 1 }],
            share: (place - f64::from(low)).clamp(0.0, 1.0),
            is_odd: cycle % 2 != 0,
        }
    }

    #[inline]
    pub fn at(&self, position: f64) -> f64 {
        self.locate(position).of(&self.shape)
    }
}

/// Where a row lies in a season.
#[derive(Clone, Copy)]
struct Place {
    /// The phases on each side of it, and how near it is to the second.
    phases: [u32; 2],
    share: f64,
    /// Whether its cycle is.
    is_odd: bool,
}

impl Place {
    #[inline]
    fn of(&self, shape: &[f64]) -> f64 {
        let [low, high] = self.phases.map(|phase| shape[phase as usize]);
        low + self.share * (high - low)
    }
}

/// The seasons of the values `value(i)` at `positions`, which rise from 0 or more. `is_robust` says
/// that a few large values are to be distrusted, as they are not in counts.
///
/// Short periods are sought in a stretch of a long series, and longer ones in ever longer stretches.
pub fn find(
    positions: &[f64],
    value: &impl Fn(usize) -> f64,
    periods: &Periods,
    is_robust: bool,
) -> Vec<Season> {
    let count = positions.len();
    let calendar = match periods {
        Periods::Found(calendar, cycles) => (&calendar[..], *cycles),
        Periods::Given(periods) if periods.is_empty() => return Vec::new(),
        Periods::Given(periods) => {
            // Within one cycle, a season could be anything.
            let seen = periods.iter().filter(|&&period| {
                GIVEN_CYCLES * period
                    <= (positions[count - 1] - positions[0] + 1.0).min(8.0 * count as f64)
            });
            let seasons: Vec<_> = seen
                .map(|&period| Season::flat(period, 0.0, false))
                .collect();
            return fit_alike(
                &seasons,
                positions,
                (0..count).map(value).collect(),
                is_robust,
            );
        }
    };
    let mut seasons = Vec::new();
    let mut lengths: Vec<_> = std::iter::successors(Some(count), |&length| {
        (length > 2 * GRID).then(|| (length / 32).max(GRID))
    })
    .collect();
    while let Some(length) = lengths.pop() {
        let stretch = (count - length) / 2..(count + length) / 2;
        let (positions, values) =
            without_leaps(&positions[stretch.clone()], stretch.map(value).collect());
        let mut fold = Fold::new(&positions, values, is_robust, &seasons);
        for season in seasons.iter_mut().filter(|season| season.is_free) {
            fold.widen(season);
        }
        let mut tried = Vec::new();
        while seasons.len() < MAX_SEASONS && tried.len() < MAX_SEASONS {
            let Some(options) = Spectrum::new(fold.positions, &fold.rest)
                .and_then(|spectrum| next_options(&spectrum, calendar, &seasons, &tried))
            else {
                break;
            };
            let is_contest = options.len() > 1;
            let fits = options.into_iter().map(|season| {
                let mut fold = fold.clone();
                let (season, gain) = fold.add(season);
                (
                    if is_contest {
                        fold.misfit(&season)
                    } else {
                        0.0
                    },
                    season,
                    gain,
                    fold,
                )
            });
            let Some((_, season, gain, rest)) = fits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            tried.push(season.period);
            if gain > season.cost() {
                seasons.push(season);
                fold = rest;
            }
        }
    }
    seasons
}

/// The series without the few jumps that dwarf all others. A short stretch between two that cancel,
/// such as an outage, is left out; any other is closed.
fn without_leaps(positions: &[f64], values: Vec<f64>) -> (Cow<'_, [f64]>, Vec<f64>) {
    // Over a gap, a season may rightly have moved far.
    let rise = |i: usize| {
        if positions[i] - positions[i - 1] < 2.5 {
            values[i] - values[i - 1]
        } else {
            0.0
        }
    };
    let mut largest = [(0.0, 0); MAX_LEAPS + 1];
    for i in 1..values.len() {
        if rise(i).abs() > largest[0].0 {
            largest[0] = (rise(i).abs(), i);
            largest.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
    }
    let mut leaps: Vec<_> = largest
        .iter()
        .filter(|leap| largest[0].0 > 0.0 && leap.0 > LEAP * largest[0].0)
        .map(|leap| leap.1)
        .collect();
    if leaps.is_empty() {
        return (Cow::Borrowed(positions), values);
    }
    leaps.sort_unstable();
    let (mut kept, mut levels) = (positions[..leaps[0]].to_vec(), values[..leaps[0]].to_vec());
    let (mut offset, mut is_back) = (0.0, false);
    for (&start, end) in leaps
        .iter()
        .zip(leaps[1..].iter().copied().chain([values.len()]))
    {
        if !std::mem::take(&mut is_back) {
            is_back = end < values.len()
                && 3 * (end - start) < values.len()
                && (rise(start) + rise(end)).abs() < 0.5 * rise(start).abs();
            if is_back {
                continue;
            }
            offset += rise(start);
        }
        kept.extend(&positions[start..end]);
        levels.extend(values[start..end].iter().map(|value| value - offset));
    }
    (Cow::Owned(kept), levels)
}

/// The most promising period that `seasons` do not hold and that has not been `tried`: as it was
/// estimated, and as the round one that the spectrum cannot tell from it.
fn next_options(
    spectrum: &Spectrum,
    (calendar, cycles): (&[f64], f64),
    seasons: &[Season],
    tried: &[f64],
) -> Option<Vec<Season>> {
    let span = spectrum.span();
    // The cycles by which `short` and the nearest harmonic of `long` part over the span.
    let miss =
        |long: f64, short: f64| ((long / short).round().max(1.0) / long - 1.0 / short).abs() * span;
    let is_near = |a: f64, b: f64| (1.0 / a - 1.0 / b).abs() * span < 0.5;
    let other_cost = spectrum.frequencies().ln() + OTHER_COST;
    let (peak, others) = spectrum.suggestions(span / OTHER_CYCLES);
    let on_calendar = calendar.iter().filter(|&&period| period * cycles <= span);
    let candidates = (on_calendar.map(|&period| (period, CALENDAR_COST))).chain(
        others
            .into_iter()
            .map(|period| (period, other_cost + 1.0 * (period / peak).max(1.0).ln())),
    );
    let is_new = |period: f64| {
        tried.iter().all(|&old| !is_near(old, period))
            && seasons
                .iter()
                .all(|season| miss(season.period, period) > 0.25)
    };
    let scored = candidates
        .filter(|&(period, _)| is_new(period))
        .map(|(period, cost)| (spectrum.evidence(period) - cost, period, cost));
    let (_, period, cost) = scored
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|best| best.0 > 0.0)?;
    let round = match calendar.iter().find(|&&other| is_near(other, period)) {
        Some(&exact) => Some(Season::flat(exact, CALENDAR_COST, false)),
        None => {
            is_near(period.round(), period).then(|| Season::flat(period.round(), cost - 2.0, false))
        }
    };
    Some(
        round
            .into_iter()
            .chain((cost > CALENDAR_COST).then(|| Season::flat(period, cost, true)))
            .collect(),
    )
}

/// Seasons of `values` with the periods of `seasons`.
pub fn fit_alike(
    seasons: &[Season],
    positions: &[f64],
    values: Vec<f64>,
    is_robust: bool,
) -> Vec<Season> {
    let (positions, values) = without_leaps(positions, values);
    let mut fold = Fold::new(&positions, values, is_robust, &[]);
    let fit = |old: &Season| Season {
        is_free: old.is_free,
        ..fold.add(Season::flat(old.period, old.period_cost, false)).0
    };
    seasons.iter().map(fit).collect()
}

/// Improves `seasons` on `values`.
pub fn refit(seasons: &mut [Season], positions: &[f64], values: Vec<f64>, is_robust: bool) {
    let (positions, values) = without_leaps(positions, values);
    let mut fold = Fold::new(&positions, values, is_robust, seasons);
    for season in seasons {
        fold.improve(season);
    }
}

/// The periods of `seasons`, shortest first, with those that repeat inside them as days do in a week.
pub fn periods_shown<'a>(seasons: impl Iterator<Item = &'a Season>, periods: &Periods) -> Vec<f64> {
    let mut shown = Vec::new();
    for season in seasons {
        shown.push(season.period);
        let (shape, phases) = (&season.shape, season.shape.len());
        // The share of the pattern's power that is left in the mean of its `times` parts.
        let share = |times: usize| {
            let mean = |phase: usize| {
                (0..times)
                    .map(|part| shape[(phase + part * phases / times) % phases])
                    .sum::<f64>()
                    / times as f64
            };
            (0..phases / times)
                .map(|phase| mean(phase).powi(2))
                .sum::<f64>()
                * times as f64
                / shape.iter().map(|value| value * value).sum::<f64>()
        };
        if let Periods::Found(calendar, _) = periods {
            let inner = calendar
                .iter()
                .map(|period| season.period / period)
                .filter(|times| *times > 3.0 && times.fract() == 0.0 && season.is_expected());
            let times = inner
                .map(|times| times as usize)
                .chain([7])
                .filter(|&times| phases % times == 0 && phases >= 4 * times);
            shown.extend(
                times
                    .filter(|&times| share(times) > 0.1 + 1.5 / times as f64)
                    .map(|times| season.period / times as f64),
            );
        }
    }
    shown.sort_by(f64::total_cmp);
    shown.dedup_by(|a, b| *a < 1.005 * *b);
    shown
}
