//! One chain on the block of columns that holds the clusters.

use crm_math::random::Lanes;
use nalgebra::DVector;
use rand::{RngExt, SeedableRng, rngs::ChaCha12Rng};

use crate::Error;
use crate::diagnostics::Mixing;
use crate::gibbs::{Chain, ClusterModel, FinitePrior, Gaussians};
use crate::mixture::block::{BlockFit, BlockRows};
use crate::mixture::model::{Base, Moments};
use crate::mixture::table::Table;

/// All chains together keep this many draws, or fewer if they would hold over so many numbers.
const KEPT: [f64; 2] = [8.0, 200.0];
const KEPT_NUMBERS: f64 = 2e7;
/// Each chain starts with this many more rows in clusters of their own than the last.
const STRAYS: usize = 3;

pub struct Setup {
    pub block: BlockRows,
    pub base: Base,
    /// For each of the model's rows: its row in `block`, and its component in the variational fit.
    pub sources: Vec<usize>,
    start: Vec<usize>,
    model: Gaussians,
}

/// One state of a chain.
pub struct Draw {
    pub labels: Vec<u32>,
    pub clusters: Vec<DrawnCluster>,
}

pub struct DrawnCluster {
    pub weight: f64,
    pub moments: Moments,
    /// Of each column of numbers, under the parameters that were drawn.
    pub means: DVector<f64>,
    pub variances: DVector<f64>,
}

pub struct Run {
    /// After each sweep.
    pub counts: Vec<f64>,
    pub ln_likelihoods: Vec<f64>,
    pub draws: Vec<Draw>,
}

impl Run {
    /// In the number of clusters, and in the log likelihood.
    pub fn mixing(runs: &[Self]) -> [Mixing; 2] {
        [
            Mixing::of(&Vec::from_iter(runs.iter().map(|run| &run.counts))),
            Mixing::of(&Vec::from_iter(runs.iter().map(|run| &run.ln_likelihoods))),
        ]
    }
}

impl Setup {
    pub fn new(table: &Table, fit: &BlockFit) -> Self {
        let block = BlockRows::new(table, &Vec::from_iter(fit.block.layout.all()), None);
        let (mut sources, mut start) = (Vec::new(), Vec::new());
        let rows = (
            table.data,
            block.used.len(),
            &(|row: usize| table.rows[block.used[row]]) as _,
        );
        fit.block
            .for_each_row(&table.frame.columns, rows, |row, _, shares| {
                let likeliest = shares.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
                for _ in 0..table.draws(block.used[row]).round() as usize {
                    sources.push(row);
                    start.push(likeliest.map_or(0, |best| best.0));
                }
            });
        let model = Gaussians::of_rows(&block.rows, &sources, fit.base.clone());
        Self {
            block,
            base: fit.base.clone(),
            sources,
            start,
            model,
        }
    }

    /// About what a sweep costs, in visits to a row of one column. A cluster costs some tens.
    pub fn work(&self) -> f64 {
        let clusters = self.start.iter().max().map_or(1, |last| last + 1);
        let rows = self.model.rows() + 10 * self.model.incomplete_rows().len() + 50 * clusters;
        rows as f64
            * (0.7 + 0.1 * clusters as f64)
            * (1.0 + (self.block.rows.columns() as f64 / 5.0).powi(2))
    }

    pub fn run(
        &self,
        prior: &FinitePrior,
        [seed, nth]: [u64; 2],
        sweeps: u64,
        chains: u64,
    ) -> Result<Run, Error> {
        let mut seeder = ChaCha12Rng::seed_from_u64(seed);
        seeder.set_stream(nth);
        let (mut rng, mut labels) = (Lanes::new(&mut seeder), self.start.clone());
        // The chains start apart: with strays, and every other one with a cluster cut in two at random.
        let (count, halved) = (labels.len(), labels[rng.random_range(0..labels.len())]);
        for label in labels
            .iter_mut()
            .filter(|label| **label == halved && nth % 2 == 1)
        {
            *label += usize::from(rng.random::<bool>()) * (count + 2000);
        }
        (1..=STRAYS * nth as usize)
            .for_each(|stray| labels[rng.random_range(0..count)] = usize::MAX - stray);

        let mut chain = Chain::new(prior, self.model.clone(), &labels, &mut rng)?;
        (0..sweeps / 4).try_for_each(|_| chain.sweep())?;
        let numbers = count + chain.cluster_count() * self.block.rows.columns().pow(2);
        let kept =
            ((KEPT_NUMBERS / numbers as f64).clamp(KEPT[0], KEPT[1]) as u64).div_ceil(chains);
        let mut run = Run {
            counts: Vec::new(),
            ln_likelihoods: Vec::new(),
            draws: Vec::new(),
        };
        for left in (0..sweeps).rev() {
            chain.sweep()?;
            run.counts.push(chain.cluster_count() as f64);
            run.ln_likelihoods.push(chain.ln_likelihood());
            if left % sweeps.div_ceil(kept) == 0 {
                run.draws.push(self.draw(&chain));
            }
        }
        Ok(run)
    }

    fn draw(&self, chain: &Chain<Gaussians>) -> Draw {
        let clusters = chain.clusters().map(|(weight, summary, parameters)| {
            let (mean, covariance) = parameters.mean_and_covariance();
            let (means, covariance) = self.block.lift(&mean, covariance);
            DrawnCluster {
                weight,
                moments: chain.model().moments(summary),
                means,
                variances: covariance.diagonal(),
            }
        });
        Draw {
            labels: chain.labels().into(),
            clusters: clusters.collect(),
        }
    }
}
