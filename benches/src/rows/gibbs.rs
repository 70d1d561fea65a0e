//! The Gibbs sampler for mixtures. A unit of work is an effective sample of the number of clusters.

use std::f64::consts::PI;

use crm_bounds::crm_core::{GammaProcess, PitmanYor};
use crm_bounds::{Method, Prior};
use crm_infer::Error;
use crm_infer::diagnostics::Mixing;
use crm_infer::gibbs::{Chain, FinitePrior, Gaussians, NormalInverseWishart};
use crm_infer::nalgebra::{DMatrix, DVector};
use crm_math::special::ln_gamma;
use rand::rngs::Xoshiro256PlusPlus as Generator;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::{Scoreboard, Work};

const STRENGTH: f64 = 0.01;
const FREEDOM: f64 = 5.0;
const SCALE: f64 = 4.0;

/// Times the rows.
///
/// # Errors
/// If a prior cannot be set up.
pub fn run(board: &mut Scoreboard) -> Result<(), Error> {
    let dirichlet = Prior::pitman_yor(PitmanYor::dirichlet(1.0)?);
    let sticks = FinitePrior::new(&dirichlet, Method::StickBreaking, 100)?;
    for (name, rows, sweeps) in [
        ("gibbs-100", 100, 100_000),
        ("gibbs-10000", 10_000, 100_000),
    ] {
        if board.wants(name) {
            let (mut ours, mut theirs) = (chain(&sticks, rows)?, Collapsed::new(points(rows)));
            let ours = effective(
                move || {
                    ours.sweep()
                        .map_or(f64::NAN, |()| ours.cluster_count() as f64)
                },
                sweeps,
            );
            board.compare(
                name,
                [ours],
                [(
                    "a plain collapsed sampler",
                    effective(move || theirs.sweep(), sweeps),
                )],
            );
        }
    }
    let high = FinitePrior::new(&dirichlet, Method::StickBreaking, 100_000)?;
    let [high, low] = [chain(&high, 1000)?, chain(&sticks, 1000)?]
        .map(|mut chain| Work::new(1.0, move || chain.sweep()));
    board.compare("gibbs-level", [high], [("our sweep at level 100", low)]);

    let draw = |mass: f64, rng: &mut Generator, is_one_off: bool| {
        let form = Prior::normalized(GammaProcess::new(mass, 1.0, 0.3)?)?
            .approximation(Method::InverseLevy)?;
        let sampler = if is_one_off {
            form.one_off_sampler(1000)
        } else {
            form.sampler(1000)
        };
        Ok::<_, Error>(rng.sample(sampler?))
    };
    let [one_off, usual] = [true, false].map(|is_one_off| {
        let mut rng = Generator::seed_from_u64(1);
        Work::new(1.0, move || {
            draw(rng.random_range(1.0..3.0), &mut rng, is_one_off)
        })
    });
    board.compare(
        "one-off-sampler",
        [one_off],
        [("our sampler with its tables", usual)],
    );
    Ok(())
}

/// A sweep, which is worth the effective samples that it gave on average in a run of so many `sweeps`.
fn effective<'a>(mut sweep: impl FnMut() -> f64 + 'a, sweeps: usize) -> Work<'a> {
    let counts: Vec<_> = (0..sweeps + sweeps / 10).map(|_| sweep()).collect();
    let counts = &counts[sweeps / 10..];
    let (mean, size) = (
        counts.iter().sum::<f64>() / sweeps as f64,
        Mixing::of(&[counts]).effective_size,
    );
    println!("  {mean:.2} clusters on average, and {size:.0} effective samples in {sweeps} sweeps");
    Work::new(size / sweeps as f64, sweep)
}

/// Row r is in group r mod 3, from which both samplers start.
fn points(rows: usize) -> Vec<f64> {
    let mut rng = Generator::seed_from_u64(1);
    (0..rows)
        .map(|row| [-5.0, 0.0, 6.0][row % 3] + rng.sample::<f64, _>(StandardNormal))
        .collect()
}

fn chain(prior: &FinitePrior, rows: usize) -> Result<Chain<'_, Gaussians>, Error> {
    let base = NormalInverseWishart::new(
        DVector::zeros(1),
        STRENGTH,
        FREEDOM,
        DMatrix::repeat(1, 1, SCALE),
    )?;
    let model = Gaussians::new(&DMatrix::from_vec(rows, 1, points(rows)), &base)?;
    Chain::new(
        prior,
        model,
        &Vec::from_iter((0..rows).map(|row| row % 3)),
        &mut Generator::seed_from_u64(2),
    )
}

/// Algorithm 3 of Neal (2000) for one column, with each cluster's predictive law kept ready.
struct Collapsed {
    points: Vec<f64>,
    /// For each point, its density under a new cluster.
    alone: Vec<f64>,
    labels: Vec<usize>,
    clusters: Vec<Cluster>,
    /// By size: the constant of Student's t, times the size.
    constants: Vec<f64>,
    totals: Vec<f64>,
    rng: Generator,
}

#[derive(Clone, Copy, Default)]
struct Cluster {
    size: usize,
    sum: f64,
    squares: f64,
    mean: f64,
    precision: f64,
    height: f64,
}

impl Cluster {
    fn moved(self, x: f64, sign: isize, constants: &[f64]) -> Self {
        let size = self.size.wrapping_add_signed(sign);
        let (sum, squares) = (
            self.sum + sign as f64 * x,
            self.squares + sign as f64 * x * x,
        );
        let strength = STRENGTH + size as f64;
        let mean = sum / strength;
        let precision = strength / ((SCALE + squares - sum * mean) * (strength + 1.0));
        Self {
            size,
            sum,
            squares,
            mean,
            precision,
            height: constants[size] * precision.sqrt(),
        }
    }

    fn weight(&self, x: f64) -> f64 {
        let power = -0.5 * (FREEDOM + self.size as f64 + 1.0);
        self.height * (power * (1.0 + (x - self.mean).powi(2) * self.precision).ln()).exp()
    }
}

impl Collapsed {
    fn new(points: Vec<f64>) -> Self {
        let constant = |size: usize| {
            let freedom = FREEDOM + size as f64;
            size.max(1) as f64 * (ln_gamma(0.5 * (freedom + 1.0)) - ln_gamma(0.5 * freedom)).exp()
                / PI.sqrt()
        };
        let constants: Vec<_> = (0..=points.len()).map(constant).collect();
        let (empty, mut clusters) = (
            Cluster::default().moved(0.0, 0, &constants),
            vec![Cluster::default(); 3],
        );
        for (row, &x) in points.iter().enumerate() {
            clusters[row % 3] = clusters[row % 3].moved(x, 1, &constants);
        }
        Self {
            alone: points.iter().map(|&x| empty.weight(x)).collect(),
            labels: (0..points.len()).map(|row| row % 3).collect(),
            points,
            clusters,
            constants,
            totals: Vec::new(),
            rng: Generator::seed_from_u64(2),
        }
    }

    /// Returns the number of clusters.
    fn sweep(&mut self) -> f64 {
        for (row, &x) in self.points.iter().enumerate() {
            let (old, before) = (self.labels[row], self.clusters[self.labels[row]]);
            self.clusters[old] = before.moved(x, -1, &self.constants);
            let mut total = 0.0;
            self.totals.clear();
            self.totals.extend(self.clusters.iter().map(|cluster| {
                total += if cluster.size > 0 {
                    cluster.weight(x)
                } else {
                    0.0
                };
                total
            }));
            let target = self.rng.random::<f64>() * (total + self.alone[row]);
            let new = self.totals.iter().position(|&total| total > target);
            let new = new
                .or_else(|| self.clusters.iter().position(|cluster| cluster.size == 0))
                .unwrap_or(self.clusters.len());
            self.clusters
                .resize(self.clusters.len().max(new + 1), Cluster::default());
            self.clusters[new] = if new == old {
                before
            } else {
                self.clusters[new].moved(x, 1, &self.constants)
            };
            self.labels[row] = new;
        }
        self.clusters
            .iter()
            .filter(|cluster| cluster.size > 0)
            .count() as f64
    }
}
