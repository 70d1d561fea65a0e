//! `crm sample`.

use anyhow::{Result, bail};
use crm_bounds::crm_core::{Draw, Sampler};
use crm_bounds::{Method, Prior};

use super::flags::{
    DEFAULT_TOLERANCE, PriorFlags, ProcessName, SeedFlag, count_parser, method_parser,
};
use super::rows::Rows;
use crate::failure::Usage;
use crate::output::{self, number};
use crate::plot::{Axis, Chart, Color, Layer, Panel, PlotFlag};
use crate::progress::Progress;

const PLOTTED_DRAWS: usize = 10;
const PLOTTED_ATOMS: usize = 100_000;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm sample --process dirichlet --concentration 5 -n 1000 --seed 1
  crm sample --process beta --discount 0.5 --rep inverse-levy -k 1000 --draws 10 --plot draws.svg")]
pub struct Sample {
    /// The representation [default: the plan's with -n; else stick-breaking if there are sticks, or inverse-levy]
    #[arg(long, value_parser = method_parser())]
    rep: Option<Method>,
    /// The level: how many terms, rounds or atoms are kept. A draw may have up to 1e8 atoms
    #[arg(short = 'k', long, value_name = "K", value_parser = count_parser(), allow_hyphen_values = true, required_unless_present = "observations", conflicts_with_all = ["observations", "tolerance"])]
    level: Option<u64>,
    /// Use the least level that serves this many observations
    #[arg(short = 'n', long, value_name = "N", value_parser = count_parser(), allow_hyphen_values = true)]
    observations: Option<u64>,
    /// The most error to accept, with -n
    #[arg(long, default_value_t = DEFAULT_TOLERANCE, allow_hyphen_values = true)]
    tolerance: f64,
    /// How many measures to draw
    #[arg(long, default_value = "1", value_parser = count_parser(), allow_hyphen_values = true)]
    draws: u64,
    /// Print JSON Lines instead of CSV
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    seed: SeedFlag,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    prior: PriorFlags,
}

impl Sample {
    pub fn run(self) -> Result<()> {
        let prior = self.prior.prior(ProcessName::Gamma)?;
        let plot = self.plot.file(&[])?;
        let (method, sampler) = self.sampler(&prior)?;
        let is_normalized = prior.likelihood().is_none();
        if is_normalized && self.level == Some(0) {
            bail!(Usage(
                "--level is 0, but must be at least 1 for a normalised measure".into()
            ));
        }

        let mut rows = Rows::new(&["draw", "term", "weight", "ln_weight"], self.json)?;
        let (mut rng, mut draw, mut weights) = (self.seed.rng(), Draw::default(), Vec::new());
        let (mut plotted, mut empty) = (Vec::new(), 0u64);
        // Level 0 has nothing to write, however many draws are asked for.
        let draws = if sampler.level() == 0 { 0 } else { self.draws };
        let progress = Progress::new("drawing", Some(draws));
        for index in 0..draws {
            sampler.fill(&mut rng, &mut draw);
            if is_normalized && draw.normalize().is_err() {
                empty += 1;
            }
            weights.resize(draw.len(), 0.0);
            draw.weights_into(&mut weights);
            for ((term, &weight), &ln_weight) in draw.terms().zip(&weights).zip(draw.ln_weights()) {
                rows.write(&[index, term], &[weight, ln_weight])?;
            }
            if plot.is_some() && plotted.len() < PLOTTED_DRAWS {
                plotted.push(points(&draw));
            }
            progress.advance(1);
        }
        drop(progress);
        rows.finish()?;
        if empty > 0 {
            output::note(format!(
                "{empty} of the draws had no atoms to normalise, and so have no rows"
            ));
        }
        plot.map_or(Ok(()), |file| chart(method, &sampler, plotted).save(&file))
    }

    fn sampler(&self, prior: &Prior) -> Result<(Method, Sampler)> {
        let Some(observations) = self.observations else {
            let usual = if prior.sticks().is_some() {
                Method::StickBreaking
            } else {
                Method::InverseLevy
            };
            let method = self.rep.unwrap_or(usual);
            return Ok((
                method,
                prior
                    .approximation(method)?
                    .sampler(self.level.unwrap_or(0))?,
            ));
        };
        let choice = match self.rep {
            Some(method) => prior.choose(method, observations, self.tolerance)?,
            None => prior.recommend(observations, self.tolerance)?,
        };
        let sampler = choice.sampler()?;
        output::note(format!(
            "{} at level {}, with error {}",
            choice.method.name(),
            choice.level,
            number(choice.error)
        ));
        Ok((choice.method, sampler))
    }
}

/// Terms against log₁₀ of their weights, which may be far too small for a logarithmic axis.
fn points(draw: &Draw) -> Vec<(f64, f64)> {
    let all = draw
        .terms()
        .zip(draw.ln_weights())
        .map(|(term, ln_weight)| (term as f64, ln_weight / std::f64::consts::LN_10));
    all.step_by(draw.len() / PLOTTED_ATOMS + 1).collect()
}

fn chart(method: Method, sampler: &Sampler, draws: Vec<Vec<(f64, f64)>>) -> Chart {
    let is_sparse = sampler.level() as f64 > 100.0 * sampler.expected_atoms().max(1.0);
    let terms = if is_sparse {
        Axis::log("term")
    } else {
        Axis::linear("term")
    };
    let mut panel = Panel::new(terms, Axis::linear("log₁₀ weight"));
    for (index, points) in draws.into_iter().enumerate() {
        panel = panel.with(
            Layer::points(points)
                .with_name(format!("draw {index}"))
                .with_color(Color::Nth(index)),
        );
    }
    Chart::new(
        format!("Weights by {} at level {}", method.name(), sampler.level()),
        [panel],
    )
}
