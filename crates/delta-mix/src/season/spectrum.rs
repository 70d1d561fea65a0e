//! The periodogram, over its own background, and the periods that it suggests.

use std::cell::RefCell;

use realfft::RealFftPlanner;

use crate::robust::{median, quantile, spread_out};

thread_local! {
    /// Planning a transform takes longer than running it.
    pub static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// A spectrum is taken of about this many values.
pub const GRID: usize = 4096;
const MIN_ROWS: usize = 12;
/// A grid may be this many times longer than the values. Past that, only its middle is used.
const MAX_SPARSENESS: f64 = 8.0;
/// The background is a median over at least this many independent frequencies.
const BAND: f64 = 12.0;
/// The tallest peak may be any of this many harmonics.
const MAX_HARMONIC: usize = 32;

pub struct Spectrum {
    /// Power over background, at frequencies 0, 1/length, ... Under no season, each is Exp(1).
    ratios: Vec<f64>,
    length: f64,
    span: f64,
    /// The steps that were averaged into one value.
    block: f64,
}

impl Spectrum {
    pub fn new(positions: &[f64], values: &[f64]) -> Option<Self> {
        let (mut grid, block) = on_grid(positions, values)?;
        let span = grid.len() as f64;
        flatten(&mut grid);
        let length = (grid.len() * 3 / 2).next_power_of_two();
        grid.resize(length, 0.0);
        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(length));
        let mut waves = fft.make_output_vec();
        fft.process(&mut grid, &mut waves).ok()?;
        let mut ratios: Vec<_> = waves.iter().map(|wave| wave.norm_sqr()).collect();
        whiten(&mut ratios, length as f64 / span);
        Some(Self {
            ratios,
            length: length as f64 * block,
            span: span * block,
            block,
        })
    }

    pub fn span(&self) -> f64 {
        self.span
    }

    /// The number of independent frequencies.
    pub fn frequencies(&self) -> f64 {
        self.span / self.block
    }

    /// The log Bayes factor for the best run of the first harmonics of `period`.
    pub fn evidence(&self, period: f64) -> f64 {
        let (mut sum, mut best) = (0.0, f64::MIN);
        for h in 1..=((period / self.block / 2.0) as usize).min(256) {
            let at = ((h as f64 * self.length / period + 0.5) as usize).min(self.ratios.len() - 1);
            // Power that spills over from a peak nearby is no harmonic.
            let top = self.ratios[at.saturating_sub(1)..(at + 2).min(self.ratios.len())]
                .iter()
                .fold(1e-300, |top, &ratio| ratio.max(top));
            let ratio = self.ratios[at] * (self.ratios[at] / top).powi(4);
            // The background is an estimate, which gives the ratio the tails of Snedecor's F.
            let freedom = 0.5 * BAND.max(0.5 * h as f64 * self.span / period);
            let size = freedom * (ratio / freedom).ln_1p();
            // Half of all harmonics are empty, and the rest have five times the background.
            sum += crm_math::special::ln_1p_exp(0.8 * size - 5f64.ln()) - 2f64.ln();
            best = best.max(sum);
        }
        best
    }

    /// The periods up to `longest` of which the tallest peak is a harmonic.
    pub fn suggestions(&self, longest: f64) -> (f64, Vec<f64>) {
        let first = (self.length / longest).ceil() as usize;
        let last = self.ratios.len() - 1;
        let Some(peak) = (first..=last).max_by(|&a, &b| self.ratios[a].total_cmp(&self.ratios[b]))
        else {
            return (2.0, Vec::new());
        };
        let [left, top, right] =
            [peak - 1, peak, last - (peak + 1).abs_diff(last)].map(|i| self.ratios[i].sqrt());
        let offset = (0.5 * (right - left) / (2.0 * top - left - right + 1e-300)).clamp(-0.5, 0.5);
        let period = self.length / (peak as f64 + offset);
        let multiples = (1..=MAX_HARMONIC)
            .map(|h| h as f64 * period)
            .take_while(|&period| period <= longest);
        let is_near =
            |period: f64| (period.round() / period - 1.0).abs() < 0.5 * period / self.span;
        (
            period,
            multiples
                .flat_map(|period| [Some(period), is_near(period).then(|| period.round())])
                .flatten()
                .collect(),
        )
    }
}

/// The values at whole steps with straight lines across the gaps, or if those are many, their means
/// over blocks of steps. Also returns the steps in a block.
fn on_grid(positions: &[f64], values: &[f64]) -> Option<(Vec<f64>, f64)> {
    let middle = *positions
        .get(positions.len() / 2)
        .filter(|_| positions.len() >= MIN_ROWS)?;
    let reach = 0.5 * MAX_SPARSENESS * positions.len() as f64;
    let first = positions.partition_point(|&position| position < middle - reach);
    let last = positions.partition_point(|&position| position <= middle + reach) - 1;
    let steps = (positions[last] - positions[first]) as usize + 1;
    let block = positions.len().div_ceil(2 * GRID);
    let (mut i, mut at) = (first, positions[first] - 1.0);
    let mut next = || {
        at += 1.0;
        while i < last && positions[i + 1] <= at {
            i += 1;
        }
        let past = at - positions[i];
        if past > 0.0 && i < last {
            values[i] + (values[i + 1] - values[i]) * past / (positions[i + 1] - positions[i])
        } else {
            values[i]
        }
    };
    let grid: Vec<_> = (0..steps / block)
        .map(|_| (0..block).map(|_| next()).sum::<f64>() / block as f64)
        .collect();
    (grid.len() >= MIN_ROWS).then_some((grid, block as f64))
}

/// Takes out the line, and cuts off the few wildest values.
fn flatten(grid: &mut [f64]) {
    let (count, half) = (grid.len(), grid.len() / 2);
    let mut rises: Vec<_> = spread_out(count - half, 256)
        .map(|i| grid[i + half] - grid[i])
        .collect();
    let slope = median(&mut rises) / half as f64;
    grid.iter_mut()
        .enumerate()
        .for_each(|(i, value)| *value -= slope * i as f64);
    let mut sample: Vec<_> = spread_out(count, 2048).map(|i| grid[i]).collect();
    let (low, high) = (quantile(&mut sample, 0.01), quantile(&mut sample, 0.99));
    let reach = 0.5 * (high - low);
    if reach > 0.0 {
        grid.iter_mut()
            .for_each(|value| *value = value.clamp(low - reach, high + reach));
    }
    let mean = grid.iter().sum::<f64>() / count as f64;
    grid.iter_mut().for_each(|value| *value -= mean);
}

/// Divides by a background that runs through the medians of widening bands. One independent
/// frequency takes `density` places.
fn whiten(powers: &mut [f64], density: f64) {
    let (mut knots, mut start) = (Vec::new(), density as usize);
    while start < powers.len() {
        let width = ((BAND * density) as usize).max(start / 2);
        let end = if start + width + width / 2 > powers.len() {
            powers.len()
        } else {
            start + width
        };
        let mut band: Vec<_> = spread_out(end - start, 256)
            .map(|i| powers[start + i])
            .collect();
        knots.push((
            0.5 * (start + end) as f64,
            median(&mut band) / 2f64.ln() + 1e-300,
        ));
        start = end;
    }
    let mut i = 0;
    for (at, value) in powers.iter_mut().enumerate() {
        let at = at as f64;
        while i + 1 < knots.len() && at > knots[i + 1].0 {
            i += 1;
        }
        *value /= match (knots[i], knots.get(i + 1)) {
            ((a, low), Some(&(b, high))) => low + (high - low) * (at - a).max(0.0) / (b - a),
            ((_, last), None) => last,
        };
    }
}
