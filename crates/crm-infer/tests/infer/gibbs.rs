//! The Gibbs sampler, against the exact posterior of every partition of a few points.

use std::collections::HashMap;
use std::f64::consts::PI;

use crm_infer::crm_bounds::{Method, Prior};
use crm_infer::crm_core::{
    BetaProcess, GammaProcess, LevyMeasure, PitmanYor, StableProcess, Support, Weight,
};
use crm_infer::gibbs::{Chain, FinitePrior, Gaussians, NormalInverseWishart};
use crm_infer::mixture::{GibbsMixture, Stop};
use crm_infer::nalgebra::{DMatrix, dmatrix, dvector};
use crm_math::special::ln_gamma;
use rand::{SeedableRng, rngs::StdRng};

use crate::blobs::{around, blobs, labels, recovers};

const POINTS: [f64; 8] = [-2.2, -1.9, 0.1, 2.0, 2.4, 0.4, 5.0, -1.5];
const STRENGTH: f64 = 0.1;
const FREEDOM: f64 = 4.0;
const SCALE: f64 = 1.0;

type Partition = Vec<usize>;
type Law = HashMap<Partition, f64>;

/// With labels in order of first appearance.
fn partitions(points: usize) -> Vec<Partition> {
    let grown = |labels: Partition| {
        let count = labels.iter().max().map_or(0, |last| last + 1);
        (0..=count).map(move |label| [&labels[..], &[label]].concat())
    };
    (0..points).fold(vec![vec![]], |all, _| {
        all.into_iter().flat_map(grown).collect()
    })
}

fn groups(partition: &Partition) -> Vec<Vec<usize>> {
    let members = |label| {
        (0..partition.len())
            .filter(|&row| partition[row] == label)
            .collect()
    };
    (0..=*partition.iter().max().unwrap())
        .map(members)
        .collect()
}

fn sizes(partition: &Partition) -> Vec<u64> {
    let mut sizes: Vec<_> = groups(partition)
        .iter()
        .map(|rows| rows.len() as u64)
        .collect();
    sizes.sort_unstable();
    sizes
}

/// By the chain rule, with Student's t for each value given those before it.
fn ln_evidence(rows: &[usize]) -> f64 {
    let (mut mean, mut strength, mut freedom, mut scale, mut sum) =
        (0.0, STRENGTH, FREEDOM, SCALE, 0.0);
    for x in rows.iter().map(|&row| POINTS[row]) {
        let (width, square): (f64, f64) =
            (scale * (strength + 1.0) / strength, (x - mean) * (x - mean));
        sum += ln_gamma(0.5 * (freedom + 1.0))
            - ln_gamma(0.5 * freedom)
            - 0.5 * (PI * width).ln()
            - 0.5 * (freedom + 1.0) * (square / width).ln_1p();
        scale += square * strength / (strength + 1.0);
        (mean, strength, freedom) = (
            mean + (x - mean) / (strength + 1.0),
            strength + 1.0,
            freedom + 1.0,
        );
    }
    sum
}

/// The posterior under the probabilities that `prior` gives to sizes, and the evidence.
fn enumerated(points: usize, prior: impl Fn(&[u64]) -> f64) -> (Law, f64) {
    let mut known = HashMap::new();
    let joint = |partition: Partition| {
        let chance = *known
            .entry(sizes(&partition))
            .or_insert_with_key(|sizes| prior(sizes));
        let likelihood = groups(&partition)
            .iter()
            .map(|rows| ln_evidence(rows))
            .sum::<f64>()
            .exp();
        (partition, chance * likelihood)
    };
    let mut law: Law = partitions(points).into_iter().map(joint).collect();
    let total: f64 = law.values().sum();
    law.values_mut().for_each(|chance| *chance /= total);
    (law, total)
}

fn exact(points: usize, prior: &Prior) -> (Law, f64) {
    enumerated(points, |sizes| {
        prior.ln_partition_probability(sizes).unwrap().exp()
    })
}

/// The same under the finite prior, from draws of its weights.
fn simulated(points: usize, prior: &Prior, method: Method, level: u64) -> (Law, f64) {
    /// The sum over distinct atoms of the products of these powers of their weights.
    fn distinct(sizes: &[u64], sums: &[f64]) -> f64 {
        let Some((&last, rest)) = sizes.split_last() else {
            return 1.0;
        };
        let clash = |at: usize| {
            let mut merged = rest.to_vec();
            merged[at] += last;
            distinct(&merged, sums)
        };
        sums[last as usize] * distinct(rest, sums) - (0..rest.len()).map(clash).sum::<f64>()
    }
    let sampler = prior.approximation(method).unwrap().sampler(level).unwrap();
    let (mut rng, mut draw, mut all) = (StdRng::seed_from_u64(1), sampler.buffer(), Vec::new());
    while all.len() < 40_000 {
        sampler.fill(&mut rng, &mut draw);
        if draw.normalize().is_ok() {
            let weights = draw.weights();
            all.push(Vec::from_iter(
                (0..=points as i32).map(|power| weights.iter().map(|w| w.powi(power)).sum::<f64>()),
            ));
        }
    }
    enumerated(points, |sizes| {
        (all.iter().map(|sums| distinct(sizes, sums)).sum::<f64>() / all.len() as f64).max(0.0)
    })
}

fn visited(model: Gaussians, points: usize, finite: &FinitePrior, sweeps: u32) -> Law {
    let mut chain = Chain::new(
        finite,
        model,
        &vec![0; points],
        &mut StdRng::seed_from_u64(2),
    )
    .unwrap();
    let mut law = Law::new();
    for _ in 0..sweeps {
        chain.sweep().unwrap();
        let mut seen = Vec::new();
        let renamed = |label: &u32| {
            seen.iter()
                .position(|other| other == label)
                .unwrap_or_else(|| {
                    seen.push(*label);
                    seen.len() - 1
                })
        };
        *law.entry(chain.labels().iter().map(renamed).collect())
            .or_default() += f64::from(sweeps).recip();
    }
    law
}

fn sampled(points: usize, prior: &Prior, method: Method, level: u64, sweeps: u32) -> Law {
    let base =
        NormalInverseWishart::new(dvector![0.0], STRENGTH, FREEDOM, dmatrix![SCALE]).unwrap();
    let model = Gaussians::new(
        &DMatrix::from_column_slice(points, 1, &POINTS[..points]),
        &base,
    )
    .unwrap();
    visited(
        model,
        points,
        &FinitePrior::new(prior, method, level).unwrap(),
        sweeps,
    )
}

/// In total variation. `whole` has every partition.
fn distance(whole: &Law, other: &Law) -> f64 {
    0.5 * whole
        .iter()
        .map(|(partition, p)| (p - other.get(partition).unwrap_or(&0.0)).abs())
        .sum::<f64>()
}

/// The expected distance of so many independent draws from their law.
fn noise(law: &Law, draws: u32) -> f64 {
    law.values()
        .map(|p| (p / (2.0 * PI * f64::from(draws))).sqrt().min(*p))
        .sum()
}

fn gamma(mass: f64, discount: f64) -> Prior {
    Prior::normalized(GammaProcess::new(mass, 1.0, discount).unwrap()).unwrap()
}

fn sticks(concentration: f64, discount: f64) -> Prior {
    Prior::pitman_yor(PitmanYor::new(concentration, discount).unwrap())
}

/// ν(θ) = θ^(−1.2) exp(−θ²).
#[derive(Debug)]
struct Tempered;

impl LevyMeasure for Tempered {
    fn ln_density(&self, weight: Weight) -> f64 {
        -1.2 * weight.ln() - weight.value().powi(2)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }
}

#[test]
fn planned_levels_give_the_exact_posterior_of_eight_points() {
    let stable = Prior::normalized(StableProcess::new(1.0, 0.3).unwrap()).unwrap();
    for prior in [
        sticks(1.0, 0.0),
        sticks(0.7, 0.4),
        gamma(2.0, 0.4),
        stable,
        Prior::normalized(Tempered).unwrap(),
    ] {
        let (choice, sweeps) = (prior.recommend(8, 1e-4).unwrap(), 150_000);
        let truth = exact(8, &prior).0;
        let gap = distance(
            &truth,
            &sampled(8, &prior, choice.method, choice.level, sweeps),
        );
        assert!(
            gap < 1.6 * noise(&truth, sweeps) + choice.error,
            "{prior:?}: {gap}"
        );
    }
}

#[test]
fn each_approximation_gives_its_own_posterior_at_a_low_level() {
    let beta = Prior::normalized(BetaProcess::new(3.0, 0.6, 0.0).unwrap()).unwrap();
    let mut cases = 0;
    for prior in [gamma(2.0, 0.0), gamma(1.5, 0.3), sticks(0.7, 0.4), beta] {
        for method in Method::ALL
            .into_iter()
            .filter(|&method| prior.approximation(method).is_ok())
        {
            if let Err(error) = FinitePrior::new(&prior, method, 3) {
                assert!(method == Method::PowerLaw && error.to_string().contains("bounded"));
                continue;
            }
            let (truth, sweeps) = (simulated(4, &prior, method, 3).0, 25_000);
            let gap = distance(&truth, &sampled(4, &prior, method, 3, sweeps));
            assert!(gap < 0.025, "{method} of {prior:?}: {gap}");
            cases += 1;
        }
    }
    assert_eq!(cases, 25);
}

/// Joint laws that differ by ε give posteriors that differ by at most ε · the greatest likelihood / the evidence.
#[test]
fn a_loose_tolerance_shows_and_stays_within_its_bound() {
    for prior in [sticks(1.0, 0.0), sticks(0.5, 0.2), gamma(1.0, 0.2)] {
        let (choice, (truth, evidence)) = (prior.recommend(4, 0.25).unwrap(), exact(4, &prior));
        let gap = distance(
            &truth,
            &sampled(4, &prior, choice.method, choice.level, 200_000),
        );
        let likelihood = |partition| {
            groups(partition)
                .iter()
                .map(|rows| ln_evidence(rows))
                .sum::<f64>()
                .exp()
        };
        let most = choice.error * truth.keys().map(likelihood).fold(0.0, f64::max) / evidence;
        assert!(
            3.0 * noise(&truth, 200_000) < gap && gap < most,
            "{prior:?}: {gap} {most}"
        );
    }
}

/// With the first of two columns missing, the second has this base measure.
#[test]
fn missing_values_are_integrated_out() {
    let base = NormalInverseWishart::new(
        dvector![3.0, 0.0],
        STRENGTH,
        FREEDOM + 1.0,
        dmatrix![2.0, 0.9; 0.9, SCALE],
    )
    .unwrap();
    let data = DMatrix::from_fn(4, 2, |row, j| [f64::NAN, POINTS[row]][j]);
    let prior = sticks(1.0, 0.0);
    let finite = FinitePrior::new(&prior, Method::StickBreaking, 1 << 53).unwrap();
    let law = visited(Gaussians::new(&data, &base).unwrap(), 4, &finite, 200_000);
    assert!(distance(&exact(4, &prior).0, &law) < 0.012);
}

#[test]
fn a_table_gets_its_clusters_density_and_diagnostics() {
    let mut data = blobs(600, 2, 3).insert_column(2, 0.0);
    data.set_column(2, &data.column(0).map(|x| f64::from(x > 6.0)));
    data[(7, 1)] = f64::NAN;
    let model = GibbsMixture::new(gamma(1.0, 0.1))
        .unwrap()
        .with_sweeps(600)
        .unwrap();
    let fit = model.fit(&data).unwrap();
    let (mixture, counts) = (fit.mixture(), fit.cluster_count());
    assert!(recovers(&labels(mixture, &data), 3) && mixture.clusters().len() == 3);
    assert!(
        counts[..3] == [0.0; 3]
            && counts[3] + counts[4] > 0.7
            && (counts.iter().sum::<f64>() - 1.0).abs() < 1e-12,
        "{counts:?}"
    );
    assert!(mixture.stop() == Stop::Converged && fit.count_mixing().effective_size > 100.0);
    assert_eq!(
        mixture.truncation_error(),
        gamma(1.0, 0.1)
            .bound(fit.method(), 600, mixture.level())
            .unwrap()
            .error
    );

    let together = fit.co_clustering(&data.rows(0, 4).into()).unwrap();
    assert!(together[(0, 3)] > 0.95 && together[(0, 1)] < 1e-6);
    let [low, _, high] = fit.density_band(0, &[12.0]).unwrap()[0];
    let truth = (2.0 * PI).sqrt().recip() / 3.0;
    assert!(
        low < truth && truth < high && high < 1.5 * low,
        "{low} {high}"
    );
    assert_eq!(counts, model.fit(&data).unwrap().cluster_count());
}

#[test]
fn the_predictive_density_is_one_and_a_level_limits_the_clusters() {
    let data = around(90, 1, 3, |row, _| 10.0 * (row % 3) as f64);
    let model = GibbsMixture::new(sticks(2.0, 0.3))
        .unwrap()
        .with_sweeps(200)
        .unwrap();
    let grid = DMatrix::from_fn(40_000, 1, |row, _| 0.02 * row as f64 - 400.0);
    let densities = model.fit(&data).unwrap().mixture().predict(&grid).unwrap();
    assert!(
        (densities
            .iter()
            .flatten()
            .map(|p| 0.02 * p.ln_density.exp())
            .sum::<f64>()
            - 1.0)
            .abs()
            < 1e-3
    );
    assert_eq!(
        model
            .with_level(2)
            .unwrap()
            .fit(&data)
            .unwrap()
            .cluster_count()
            .len(),
        3
    );
}
