//! The law of the noise: a few Gaussians, learned by EM.

use std::f64::consts::TAU;

use crm_math::vector::{exp_normal, ln_normal};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::prior::{self, WILD};

pub const MAX_COMPONENTS: usize = 4;

/// One Gaussian of the noise, beside the narrowest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Component {
    pub weight: f64,
    pub mean: f64,
    /// How much more variance it has, as a multiple of the noise's scale.
    pub excess: f64,
}

/// The components, narrowest first. That one has no mean and no excess.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Noise(pub Vec<Component>);

/// The error of a forecast, and what the filter knew of it.
#[derive(Clone, Copy, Debug)]
pub struct Residual {
    pub error: f64,
    /// Its variance under the narrowest component: the part that follows the scale, and the rounding.
    pub scale: f64,
    pub floor: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self(vec![Component {
            weight: 1.0,
            mean: 0.0,
            excess: 0.0,
        }])
    }
}

impl Noise {
    pub fn parameters(&self) -> f64 {
        3.0 * (self.0.len() - 1) as f64
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().map(|part| part.weight * part.mean).sum()
    }

    /// The variance that the components add to that of the narrowest, at `scale`.
    pub fn variance(&self, scale: f64) -> f64 {
        let mean = self.mean();
        self.0
            .iter()
            .map(|part| part.weight * (scale * part.excess + (part.mean - mean).powi(2)))
            .sum()
    }

    /// A typical value's variance, as a multiple of the scale.
    pub fn typical(&self) -> f64 {
        self.0[1..]
            .iter()
            .map(|part| (1.0 + part.excess).powf(part.weight))
            .product()
    }

    /// The squared distance from the heaviest mode that holds most values, at `scale`.
    pub fn breadth(&self, scale: f64) -> f64 {
        let centre = self
            .0
            .iter()
            .max_by(|a, b| a.weight.total_cmp(&b.weight))
            .map_or(0.0, |part| part.mean);
        let mut reaches: Vec<_> = self
            .0
            .iter()
            .map(|part| {
                (
                    (part.mean - centre).powi(2) + scale * part.excess,
                    part.weight,
                )
            })
            .collect();
        reaches.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut beyond = 0.0;
        let within = reaches.into_iter().find(|&(_, weight)| {
            beyond += weight;
            beyond > 0.15
        });
        within.map_or(0.0, |reach| reach.0)
    }

    /// The best law for `residuals` with at most one more component, and the factor by which its
    /// scale differs. Growing by one at a time lets changes be found before a mode can hide them.
    pub fn refitted(&self, residuals: &[Residual], inflation: f64) -> (Self, f64, f64) {
        if self.0.len() == 1 && looks_gaussian(residuals) {
            return (self.clone(), 1.0, 0.0);
        }
        let sample = Sample::new(residuals);
        let present: Vec<_> = (self.0.iter())
            .map(|part| Gaussian {
                weight: part.weight,
                mean: part.mean,
                variance: 1.0 + part.excess / inflation,
            })
            .collect();
        let before = sample.em_step(&mut present.clone());
        let mut starts = vec![present.clone()];
        if present.len() > 1 {
            starts.extend((0..present.len()).map(|i| [&present[..i], &present[i + 1..]].concat()));
        }
        if present.len() < MAX_COMPONENTS {
            starts.extend(sample.grown(&present));
        }
        let cost = 3.0 * prior::parameter_cost(residuals.len());
        let mut fits: Vec<_> = starts.into_iter().map(|parts| (0.0, parts)).collect();
        // Successive halving: the starts that lag get no more steps.
        while {
            for (score, parts) in &mut fits {
                for _ in 0..4 {
                    *score = sample.em_step(parts) - cost * parts.len() as f64;
                }
            }
            fits.sort_by(|a, b| b.0.total_cmp(&a.0));
            fits.len() > 1
        } {
            fits.truncate(fits.len().div_ceil(2));
        }
        let (score, mut parts) = fits.swap_remove(0);
        let gain = score + cost * present.len() as f64 - before;
        parts.sort_by(|a, b| a.variance.total_cmp(&b.variance));
        let narrowest = parts[0];
        let relative = |part: &Gaussian| Component {
            weight: part.weight,
            mean: part.mean - narrowest.mean,
            excess: (part.variance / narrowest.variance - 1.0).max(0.0) * inflation,
        };
        (
            Self(parts.iter().map(relative).collect()),
            narrowest.variance,
            gain,
        )
    }
}

/// Whether the skewness and kurtosis are a Gaussian's, by the test of Jarque and Bera. Then no
/// second component could pay its way.
fn looks_gaussian(residuals: &[Residual]) -> bool {
    let mut sums = [0.0; 3];
    for residual in residuals {
        let square = residual.error.powi(2) / (residual.scale + residual.floor);
        sums = [
            sums[0] + square,
            sums[1] + square * square.sqrt().copysign(residual.error),
            sums[2] + square * square,
        ];
    }
    let count = residuals.len() as f64;
    let [variance, third, fourth] = sums.map(|sum| sum / count);
    count * (third.powi(2) / variance.powi(3) + 0.25 * (fourth / variance.powi(2) - 3.0).powi(2))
        / 6.0
        < 6.0
}

#[derive(Clone, Copy, Debug)]
struct Gaussian {
    weight: f64,
    mean: f64,
    variance: f64,
}

/// Residuals in whole vectors: errors, scales, floors, and the density of a wild value.
struct Sample(Vec<[[f64; 8]; 4]>, f64);

impl Sample {
    fn new(residuals: &[Residual]) -> Self {
        let wild =
            |r: &Residual| WILD * TAU.sqrt() / (r.error.abs() + 4.0 * (r.scale + r.floor).sqrt());
        let fields: [&dyn Fn(&Residual) -> f64; 4] =
            [&|r| r.error, &|r| r.scale, &|r| r.floor, &wild];
        let vectors = residuals.chunks_exact(8);
        let mean_scale = residuals.iter().map(|r| r.scale).sum::<f64>() / residuals.len() as f64;
        Self(
            vectors
                .map(|chunk| fields.map(|field| std::array::from_fn(|i| field(&chunk[i]))))
                .collect(),
            mean_scale,
        )
    }

    /// Ways to add a component: a tail, or the widest split in two, side by side or one in the other.
    fn grown(&self, parts: &[Gaussian]) -> Vec<Vec<Gaussian>> {
        let by = |key: fn(&Gaussian) -> f64| {
            (0..parts.len())
                .max_by(|&a, &b| key(&parts[a]).total_cmp(&key(&parts[b])))
                .unwrap_or(0)
        };
        let split = |i: usize, shift: f64, [inner, outer]: [f64; 2], share: f64| {
            let mut parts = parts.to_vec();
            let Gaussian {
                weight,
                mean,
                variance,
            } = parts[i];
            let shift = shift * (variance * self.1).sqrt();
            parts[i] = Gaussian {
                weight: weight * (1.0 - share),
                mean: mean - shift,
                variance: variance * inner,
            };
            parts.push(Gaussian {
                weight: weight * share,
                mean: mean + shift,
                variance: variance * outer,
            });
            parts
        };
        let (widest, heaviest) = (by(|part| part.variance), by(|part| part.weight));
        vec![
            split(widest, 0.0, [1.0, 50.0], 0.1),
            split(heaviest, 0.0, [0.2, 2.0], 0.4),
            split(heaviest, 0.9, [0.2, 0.2], 0.5),
        ]
    }

    /// Improves `parts`, and returns the log likelihood that they had.
    fn em_step(&self, parts: &mut [Gaussian]) -> f64 {
        dispatch!(Level::new(), simd => self.em_step_with(simd, parts))
    }

    #[inline(always)]
    fn em_step_with<S: Simd>(&self, simd: S, parts: &mut [Gaussian]) -> f64 {
        let zero = f64x8::splat(simd, 0.0);
        let (mut ln_likelihood, mut sums) = (zero, [[zero; 5]; MAX_COMPONENTS]);
        for fields in &self.0 {
            let (error, scale) = (
                f64x8::from_slice(simd, &fields[0]),
                f64x8::from_slice(simd, &fields[1]),
            );
            let (floor, mut total) = (
                f64x8::from_slice(simd, &fields[2]),
                f64x8::from_slice(simd, &fields[3]),
            );
            let mut terms = [[zero; 3]; MAX_COMPONENTS];
            for (part, term) in parts.iter().zip(&mut terms) {
                let (distance, precision) =
                    (error - part.mean, (scale * part.variance + floor).recip());
                let density =
                    exp_normal((distance * distance * precision * -0.5).max(zero - 300.0))
                        * precision.sqrt()
                        * part.weight;
                total += density;
                *term = [density, distance, precision];
            }
            ln_likelihood += ln_normal(total);
            let inverse = total.recip();
            for (&[density, distance, precision], sums) in
                terms.iter().zip(&mut sums).take(parts.len())
            {
                let share = density * inverse;
                sums[0] += share;
                sums[1] += share * precision;
                sums[2] += share * precision * distance;
                let voice = share * precision * scale;
                sums[3] += voice * precision * distance * distance;
                sums[4] += voice;
            }
        }
        let mut count = 0.0;
        for (part, sums) in parts.iter_mut().zip(sums) {
            let [share, precision, pull, square, voice] = sums.map(
                #[inline(always)]
                |sum| sum.reduce_sum(),
            );
            // One imagined value keeps a component from closing in on a single real one.
            let shift = pull / (precision + f64::MIN_POSITIVE);
            let square = square - square.min(shift * pull * voice / (share + 1e-300)) * 0.9;
            part.mean += shift;
            part.variance *= (square * part.variance + 0.5) / (voice * part.variance + 0.5);
            part.weight = share + 0.1;
            count += part.weight;
        }
        parts.iter_mut().for_each(|part| part.weight /= count);
        ln_likelihood.reduce_sum()
    }
}
