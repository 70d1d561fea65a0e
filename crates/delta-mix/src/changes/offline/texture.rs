//! First estimates of the noise, from differences between neighbours, which few changes disturb.

/// The most rows that an estimate looks at.
const SAMPLE: usize = 2048;
/// The median of |x| for a standard normal x.
pub const NORMAL_MEDIAN: f64 = 0.674_489_75;

/// Rows below `length`: all of them, or an even sample that no season keeps step with.
pub fn sample(length: usize) -> impl Iterator<Item = usize> + Clone {
    let size = length.min(SAMPLE);
    let stride = length as f64 / size as f64;
    let jitter = |i: usize| (i as u32).wrapping_mul(0x9E37_79B9) as f64 / 2f64.powi(32);
    (0..size).map(move |i| (stride * (i as f64 + jitter(i))) as usize)
}

/// The upper median, or 0 of nothing.
pub fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    *values
        .select_nth_unstable_by(values.len() / 2, f64::total_cmp)
        .1
}

/// The size of a typical move between neighbours, ties aside. It is 0 only if nothing moves.
pub fn typical_move(values: &[f64]) -> f64 {
    // Halves cannot overflow.
    let half_move =
        |t: usize| Some((0.5 * values[t + 1] - 0.5 * values[t]).abs()).filter(|&d| d > 0.0);
    let pairs = values.len().saturating_sub(1);
    let mut moves: Vec<_> = sample(pairs).filter_map(half_move).collect();
    if moves.len() < SAMPLE / 64 {
        moves = (0..pairs).filter_map(half_move).collect();
    }
    if moves.is_empty() {
        return 0.0;
    }
    // The lower quartile, so that a step and a far larger spike give the step.
    let quartile = moves.len() / 4;
    (2.0 * *moves.select_nth_unstable_by(quartile, f64::total_cmp).1).min(f64::MAX)
}

/// The second difference about row `t + 1`, in units where white noise keeps its variance.
#[inline(always)]
pub fn bend(values: &[f64], t: usize) -> f64 {
    ((values[t + 2] - values[t + 1]) - (values[t + 1] - values[t])) * 6f64.sqrt().recip()
}

/// The variance of white noise that would be as rough as `values`, flat stretches aside.
pub fn white_variance(values: &[f64]) -> f64 {
    let mut sizes: Vec<_> = sample(values.len().saturating_sub(2))
        .map(|t| bend(values, t).abs())
        .filter(|&size| size > 1e-6)
        .collect();
    if sizes.len() < SAMPLE / 8 && values.len() > SAMPLE {
        sizes = (0..values.len() - 2)
            .map(|t| bend(values, t).abs())
            .filter(|&size| size > 1e-6)
            .collect();
    }
    let limit = 3.5 * median(&mut sizes) / NORMAL_MEDIAN;
    sizes.retain(|&size| size <= limit);
    sizes.iter().map(|size| size * size).sum::<f64>() / sizes.len().max(1) as f64
}

/// The width of what is only rounding, for values in units of their typical move.
pub fn resolution(values: &[f64]) -> f64 {
    let mut sizes: Vec<_> = sample(values.len())
        .step_by(16)
        .map(|t| values[t].abs())
        .collect();
    let of_floats = (16.0 * f64::EPSILON * median(&mut sizes)).max(1e-5);
    // A trend written with few digits moves by two amounts, one last digit apart.
    let moves = sample(values.len().saturating_sub(1)).map(|t| values[t + 1] - values[t]);
    let (low, high) = moves.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), d| {
        (low.min(d), high.max(d))
    });
    let digit = high - low;
    let two_moves = || {
        values
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .all(|d| (d - low).abs().min((d - high).abs()) < of_floats)
    };
    if low * high > 0.0 && digit < 1.001 * low.abs().min(high.abs()) && two_moves() {
        return of_floats.max(0.5 * digit);
    }
    of_floats
}

/// How often a series repeats itself. Rounded values and sparse counts do so by chance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ties {
    /// The chance that a value equals the one before. A long stuck stretch counts for little.
    pub chance: f64,
    /// Whether moves are often undone at once, as those of noise are and those of steps are not.
    pub noisy: bool,
}

impl Ties {
    pub fn of(values: &[f64]) -> Self {
        const LONG_RUN: usize = 64;
        if sample(values.len().saturating_sub(1)).all(|t| values[t] != values[t + 1]) {
            return Self {
                chance: 0.0,
                noisy: true,
            };
        }
        let (mut runs, mut rows, mut brief) = (0, 0, 0);
        for run in values.chunk_by(|a, b| a == b) {
            runs += 1;
            rows += run.len().min(LONG_RUN);
            brief += usize::from(run.len() < super::MIN_LENGTH);
        }
        Self {
            chance: 1.0 - runs as f64 / rows as f64,
            noisy: brief >= 3 && 4 * brief >= runs,
        }
    }
}

/// Values that are `lowest` plus whole multiples of `step`, and keep coming back to `lowest`.
#[derive(Clone, Copy, Debug)]
pub struct SparseCounts {
    pub lowest: f64,
    pub step: f64,
    /// Whether there are only two different values.
    pub binary: bool,
}

impl SparseCounts {
    pub fn recognize(values: &[f64]) -> Option<Self> {
        let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
        let rises = || values.iter().map(|y| y - lowest).filter(|&rise| rise > 0.0);
        let step = rises().fold(f64::INFINITY, f64::min);
        let binary = rises().all(|rise| rise < 1.001 * step);
        let whole = |count: f64| count > 1e9 || (count - count.round()).abs() < 1e-3;
        let returns = values
            .windows(2)
            .filter(|pair| pair[0] > lowest && pair[1] == lowest)
            .count();
        let sparse = returns >= 3 && 4 * rises().count() <= 3 * values.len();
        (step.is_normal() && (binary || sparse && rises().all(|rise| whole(rise / step))))
            .then_some(Self {
                lowest,
                step,
                binary,
            })
    }
}
