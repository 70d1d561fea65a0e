//! Fits a season by folding the series at its period, and shrinking each harmonic by its evidence.

use realfft::num_complex::Complex;

use super::spectrum::PLANNER;
use super::{Place, Season};
use crate::robust::{median, quantile, spread_out};

/// A residual counts for no more than this many times the size that nine in ten stay under.
const CLIP: f64 = 2.0;
/// The slow part of a series is judged from stretches of whole periods, with at least this many rows.
const STRETCH: usize = 24;

/// A series, less the seasons that are fitted so far.
#[derive(Clone)]
pub struct Fold<'a> {
    pub positions: &'a [f64],
    pub rest: Vec<f64>,
    is_robust: bool,
    /// The rows' places in the last period that was fitted.
    places: (f64, Vec<Place>),
}

impl<'a> Fold<'a> {
    pub fn new(
        positions: &'a [f64],
        mut values: Vec<f64>,
        is_robust: bool,
        seasons: &[Season],
    ) -> Self {
        for season in seasons {
            values
                .iter_mut()
                .zip(positions)
                .for_each(|(value, &position)| *value -= season.at(position));
        }
        Self {
            positions,
            rest: values,
            is_robust,
            places: (0.0, Vec::new()),
        }
    }

    fn locate(&mut self, season: &Season) {
        let (period, places) = &mut self.places;
        if std::mem::replace(period, season.period) != season.period {
            places.clear();
            places.extend(
                self.positions
                    .iter()
                    .map(|&position| season.locate(position)),
            );
        }
    }

    /// Adds `shape`, at the phases of `season`, to the rest.
    fn shift(&mut self, season: &Season, shape: &[f64]) {
        self.locate(season);
        for (rest, place) in self.rest.iter_mut().zip(&self.places.1) {
            *rest += place.of(shape);
        }
    }

    /// Carries a period that was estimated on the middle of the series out to its ends, in steps
    /// that are too short for it to slip a cycle.
    pub fn widen(&mut self, season: &mut Season) {
        let (count, mut wider) = (self.rest.len(), season.clone());
        for length in [count / 8, count / 3, count] {
            let part = (count - length) / 2..(count + length) / 2;
            let values = part
                .clone()
                .map(|i| self.rest[i] + season.at(self.positions[i]))
                .collect();
            if length as f64 > 3.0 * season.period {
                Fold::new(
                    &self.positions[part],
                    values,
                    self.is_robust,
                    std::slice::from_ref(&wider),
                )
                .improve(&mut wider);
            }
        }
        self.replace(season, wider);
    }

    /// Fits a flat `season` and takes it out. Also returns its gain in log likelihood.
    pub fn add(&mut self, mut season: Season) -> (Season, f64) {
        if self.is_robust {
            // Medians first, since a sharp peak would pass for a row of outliers.
            let mut groups = vec![Vec::new(); season.shape.len()];
            self.locate(&season);
            for (place, residual) in self.places.1.iter().zip(self.detrended(season.period)) {
                groups[place.phases[usize::from(place.share > 0.5)] as usize].push(residual);
            }
            // Where the middle two differ, as after an outage in one of two cycles, the milder one counts.
            groups
                .iter_mut()
                .filter(|group| group.len() % 2 == 0)
                .for_each(|group| group.push(0.0));
            let shape = groups.iter_mut().map(|group| median(group)).collect();
            let first = Season {
                shape,
                ..season.clone()
            };
            self.replace(&mut season, first);
        }
        let mut gain = 0.0;
        for _ in 0..if season.is_free { 4 } else { 2 } {
            gain = self.improve(&mut season);
        }
        (season, gain)
    }

    fn replace(&mut self, season: &mut Season, new: Season) {
        let mut shape: Vec<_> = new.shape.iter().map(|value| -value).collect();
        if new.period == season.period {
            (shape.iter_mut().zip(&season.shape)).for_each(|(value, old)| *value += old);
        } else {
            self.shift(season, &season.shape);
        }
        self.shift(&new, &shape);
        *season = new;
    }

    /// The rest, less a broken line through the medians of its stretches.
    fn detrended(&self, period: f64) -> Vec<f64> {
        let (positions, count) = (self.positions, self.rest.len());
        let (mut knots, mut start, mut sample) = (Vec::new(), 0, Vec::new());
        while start < count {
            let reach = positions[(start + STRETCH).min(count - 1)] - positions[start];
            let until = positions[start] + period * (reach / period).ceil().max(1.0);
            let end = (start + positions[start..].partition_point(|&position| position < until))
                .max(start + 1);
            // The last stretch reaches back, so that it is as long as the others.
            let from = if end == count {
                positions
                    .partition_point(|&position| {
                        position <= positions[count - 1] - (until - positions[start])
                    })
                    .min(start)
            } else {
                start
            };
            sample.clear();
            sample.extend(spread_out(end - from, 31).map(|i| self.rest[from + i]));
            let middle = if self.is_robust {
                median(&mut sample)
            } else {
                self.rest[from..end].iter().sum::<f64>() / (end - from) as f64
            };
            let at = 0.5 * (positions[from] + positions[end - 1]);
            if knots
                .last()
                .is_none_or(|&(last, _)| at > last + 0.25 * period)
            {
                knots.push((at, middle));
            }
            start = end;
        }
        if let [(at, only)] = knots[..] {
            knots.push((at + 1.0, only));
        }
        let mut residuals = Vec::with_capacity(count);
        for (i, pair) in knots.windows(2).enumerate() {
            let ((a, low), (b, high), first) = (pair[0], pair[1], residuals.len());
            let is_last = i + 2 == knots.len();
            let end = first + positions[first..].partition_point(|&at| is_last || at <= b);
            let slope = (high - low) / (b - a);
            let rows = positions[first..end].iter().zip(&self.rest[first..end]);
            residuals.extend(rows.map(|(position, rest)| rest - low - (position - a) * slope));
        }
        residuals
    }

    fn clipped(&self, period: f64) -> Vec<f64> {
        let mut residuals = self.detrended(period);
        if self.is_robust {
            let mut sizes: Vec<_> = spread_out(residuals.len(), 256)
                .map(|i| residuals[i].abs())
                .collect();
            let limit = CLIP * quantile(&mut sizes, 0.9);
            residuals
                .iter_mut()
                .for_each(|residual| *residual = residual.clamp(-limit, limit));
        }
        residuals
    }

    /// The cost of the rest and of `season`, in nats, up to a constant.
    pub fn misfit(&self, season: &Season) -> f64 {
        let residuals = self.clipped(season.period);
        let squares: f64 = residuals
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).powi(2) + pair[0].powi(2))
            .sum();
        0.5 * residuals.len() as f64 * (squares + 1e-12).ln() + season.cost()
    }

    /// One step of backfitting. Returns the season's gain in log likelihood.
    pub fn improve(&mut self, season: &mut Season) -> f64 {
        self.locate(season);
        let mut residuals = self.clipped(season.period);
        let mut new = season.clone();
        let middle = 0.5 * (self.positions[0] + self.positions[self.positions.len() - 1]);
        let mut turn = 0.0;
        if season.is_free {
            // Gauss-Newton on the frequency, about the middle of the series.
            let (phases, half) = (season.shape.len(), season.period - 0.5);
            let rise = |phase: usize| {
                let position = phase as f64 * season.period / phases as f64;
                season.at(position + 0.5) - season.at(position + half)
            };
            let rises: Vec<_> = (0..phases).map(rise).collect();
            let lever = |(place, position): (&Place, &f64)| place.of(&rises) * (position - middle);
            let levers: Vec<_> = self
                .places
                .1
                .iter()
                .zip(self.positions)
                .map(lever)
                .collect();
            let pull: f64 = levers
                .iter()
                .zip(&residuals)
                .map(|(lever, residual)| lever * residual)
                .sum();
            let stiffness = levers.iter().fold(1e-300, |sum, lever| sum + lever * lever);
            let most = 0.1 * season.period / (middle - self.positions[0]);
            let rate = (pull / stiffness).clamp(-most, most);
            residuals
                .iter_mut()
                .zip(levers)
                .for_each(|(residual, lever)| *residual -= rate * lever);
            new.period /= 1.0 + rate;
            turn = -rate * middle / season.period;
        }
        // Giving every other cycle a minus sign cancels the season, and leaves the noise in it.
        let mut sums = vec![[0.0; 4]; season.shape.len()];
        for (place, residual) in self.places.1.iter().zip(residuals) {
            let sign = if place.is_odd { -1.0 } else { 1.0 };
            // Where the period is whole, most rows lie on a phase.
            let sides = place
                .phases
                .into_iter()
                .zip([1.0 - place.share, place.share]);
            for (phase, weight) in sides.filter(|side| side.1 > 0.0) {
                let sums = &mut sums[phase as usize];
                *sums = [
                    sums[0] + weight,
                    sums[1] + weight * residual,
                    sums[2] + sign * weight,
                    sums[3] + sign * weight * residual,
                ];
            }
        }
        // A phase that is seen in one cycle only shows no noise, so the others must speak for it.
        let seen = || sums.iter().filter(|sums| sums[0] > 0.05);
        let shown = seen()
            .map(|sums| (1.0 - (sums[2] / sums[0]).powi(2)) / sums[0].max(1.0))
            .sum::<f64>()
            / seen().map(|sums| sums[0].max(1.0).recip()).sum::<f64>();
        let noise = |&[weight, sum, balance, signed]: &[f64; 4]| {
            (signed - balance * sum / (weight + 1e-9)) / (weight + 0.05) / shown.max(1e-3).sqrt()
        };
        let mut noise: Vec<_> = sums.iter().map(noise).collect();
        new.shape
            .iter_mut()
            .zip(&sums)
            .for_each(|(value, sums)| *value += sums[1] / (sums[0] + 0.05));
        let gain = shrink(&mut new, &mut noise, turn);
        self.replace(season, new);
        gain
    }
}

/// Shrinks each harmonic of `season` by its power over that of `noise` nearby, and moves the shape
/// on by `turn` cycles. Sets the cost, and returns the gain in log likelihood.
fn shrink(season: &mut Season, noise: &mut [f64], turn: f64) -> f64 {
    let phases = season.shape.len();
    let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
        (
            planner.plan_fft_forward(phases),
            planner.plan_fft_inverse(phases),
        )
    });
    let (mut harmonics, mut noises) = (forward.make_output_vec(), forward.make_output_vec());
    forward
        .process(&mut season.shape, &mut harmonics)
        .and_then(|()| forward.process(noise, &mut noises))
        .expect("the lengths are the plan's");
    let count = (phases / 2).min((season.period / 2.0) as usize);
    let sums: Vec<f64> = noises
        .iter()
        .scan(0.0, |sum, noise| {
            Some(std::mem::replace(sum, *sum + noise.norm_sqr()))
        })
        .collect();
    let ratio = |h: usize| {
        let reach = 3 + h / 4;
        let (low, high) = (h.saturating_sub(reach).max(1), (h + reach).min(count));
        let noise = (sums[high] + noises[high].norm_sqr() - sums[low]) / (high + 1 - low) as f64;
        harmonics[h].norm_sqr() / (noise.max(0.0) + 1e-12)
    };
    let ratios: Vec<_> = (1..=count).map(ratio).collect();
    // The fewer harmonics stand out, the more each must.
    let mut threshold = 1.0;
    for _ in 0..8 {
        let kept = ratios
            .iter()
            .filter(|&&ratio| ratio > threshold + 1.0)
            .count();
        threshold = 1.0 + (count as f64 / kept.max(1) as f64).ln();
    }
    let (mut gain, mut cost) = (0.0, 0.0);
    for (h, harmonic) in harmonics.iter_mut().enumerate() {
        let ratio = ratios.get(h.wrapping_sub(1)).copied().unwrap_or(0.0);
        let kept = (1.0 - threshold / ratio).max(0.0);
        if kept > 0.0 {
            gain += ratio * kept * (2.0 - kept);
            cost += kept * (2.0 - kept) * (threshold + ratio.ln());
        }
        *harmonic *= Complex::from_polar(
            kept / phases as f64,
            std::f64::consts::TAU * turn * h as f64,
        );
    }
    if phases.is_multiple_of(2) {
        harmonics[phases / 2].im = 0.0;
    }
    inverse
        .process(&mut harmonics, &mut season.shape)
        .expect("the lengths are the plan's, and the ends are real");
    season.shape_cost = cost;
    gain
}
