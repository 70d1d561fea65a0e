//! Series with known changes, and ways to score what is found.

use delta_mix::changes::{Detector, OnlineChange, OnlineDetector};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::{Distribution, StandardNormal, StudentT};

/// The annual flow of the Nile at Aswan, 1871 to 1970, in 10⁸ m³ (Cobb, 1978).
#[rustfmt::skip]
pub const NILE: [u16; 100] = [
    1120, 1160, 963, 1210, 1160, 1160, 813, 1230, 1370, 1140, 995, 935, 1110, 994, 1020,
    960, 1180, 799, 958, 1140, 1100, 1210, 1150, 1250, 1260, 1220, 1030, 1100, 774, 840,
    874, 694, 940, 833, 701, 916, 692, 1020, 1050, 969, 831, 726, 456, 824, 702,
    1120, 1100, 832, 764, 821, 768, 845, 864, 862, 698, 845, 744, 796, 1040, 759,
    781, 865, 845, 944, 984, 897, 822, 1010, 771, 676, 649, 846, 812, 742, 801,
    1040, 860, 874, 848, 890, 744, 749, 838, 1050, 918, 986, 797, 923, 975, 815,
    1020, 906, 901, 1170, 912, 746, 919, 718, 714, 740,
];

pub const NONE: [usize; 0] = [];

pub fn rng(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

pub fn normal(rng: &mut StdRng) -> f64 {
    rng.sample(StandardNormal)
}

/// `signal` of each row, plus unit noise.
pub fn noisy(seed: u64, length: usize, signal: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut rng = rng(seed);
    (0..length)
        .map(|row| signal(row) + normal(&mut rng))
        .collect()
}

/// Levels of 0, 4 and 0 in unit noise, with changes at 100 and 200.
pub fn bump(seed: u64) -> Vec<f64> {
    noisy(seed, 300, |row| [0.0, 4.0, 0.0][row / 100])
}

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Gaussian,
    StudentT3,
    Autoregressive,
}

impl Noise {
    pub const ALL: [Self; 3] = [Self::Gaussian, Self::StudentT3, Self::Autoregressive];

    pub fn draw(self, rng: &mut StdRng, length: usize) -> Vec<f64> {
        let student = StudentT::new(3.0).unwrap();
        let mut last = normal(rng) / (1.0 - 0.7 * 0.7_f64).sqrt();
        let mut next = || match self {
            Self::Gaussian => normal(rng),
            Self::StudentT3 => student.sample(rng),
            Self::Autoregressive => {
                last = 0.7 * last + normal(rng);
                last
            }
        };
        (0..length).map(|_| next()).collect()
    }
}

/// Which way each step goes.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Alternating,
    Staircase,
    Random,
}

impl Pattern {
    pub const ALL: [Self; 3] = [Self::Alternating, Self::Staircase, Self::Random];

    /// Steps of two noise widths, `gaps.0` to `gaps.1` rows apart, and where they are.
    pub fn draw(
        self,
        rng: &mut StdRng,
        length: usize,
        gaps: (usize, usize),
    ) -> (Vec<f64>, Vec<usize>) {
        let (mut values, mut truth, mut level) = (Vec::new(), Vec::new(), 0.0);
        let mut next = rng.random_range(gaps.0..=gaps.1);
        for row in 0..length {
            if row == next && row + 30 <= length {
                let up = match self {
                    Self::Alternating => truth.len() % 2 == 0,
                    Self::Staircase => true,
                    Self::Random => rng.random(),
                };
                level += if up { 2.0 } else { -2.0 };
                truth.push(row);
                next += rng.random_range(gaps.0..=gaps.1);
            }
            values.push(level + normal(rng));
        }
        (values, truth)
    }
}

pub fn offline(values: &[f64]) -> Vec<usize> {
    Detector::new().detect(values).unwrap().indices()
}

pub fn feed(detector: &mut OnlineDetector, values: &[f64]) -> Vec<OnlineChange> {
    values
        .iter()
        .filter_map(|&value| detector.step(value).unwrap())
        .collect()
}

pub fn online(values: &[f64]) -> Vec<usize> {
    let changes = feed(&mut OnlineDetector::new(), values);
    changes.iter().map(|change| change.index as usize).collect()
}

#[track_caller]
pub fn assert_near(found: &[usize], truth: &[usize], margin: usize) {
    let near = found
        .iter()
        .zip(truth)
        .all(|(a, b)| a.abs_diff(*b) <= margin);
    assert!(
        near && found.len() == truth.len(),
        "found {found:?}, not {truth:?}"
    );
}

/// AR(1) noise with innovations of standard deviation `sd`; a random walk at `phi` = 1.
pub fn drift(rng: &mut StdRng, length: usize, phi: f64, sd: f64) -> Vec<f64> {
    let mut last = 0.0;
    let mut next = || {
        last = phi * last + sd * normal(rng);
        last
    };
    (0..length).map(|_| next()).collect()
}

/// The sum of the `steps`, each a row and a size, up to `row`.
pub fn level(steps: &[(usize, f64)], row: usize) -> f64 {
    steps
        .iter()
        .filter(|step| step.0 <= row)
        .map(|step| step.1)
        .sum()
}

/// Half-hourly requests that peak in the afternoon and halve at weekends. `steps` are logarithms.
pub fn traffic(rng: &mut StdRng, length: usize, steps: &[(usize, f64)]) -> Vec<f64> {
    let drift = drift(rng, length, 0.9, 0.015);
    let requests = |row: usize| {
        let peak = (-((row % 48) as f64 / 8.0 - 3.5).powi(2)).exp();
        let usual = 2000.0 + peak * if row / 48 % 7 < 5 { 9000.0 } else { 4500.0 };
        (usual * (level(steps, row) + drift[row] + 0.04 * normal(rng)).exp()).round()
    };
    (0..length).map(requests).collect()
}
