//! `crm plan`.

use anyhow::Result;
use crm_bounds::crm_core::MAX_COUNT;
use crm_bounds::{Choice, Error, Method, PlanOption, Prior};
use rayon::prelude::*;
use serde::Serialize;

use super::expected::{Count, Solved};
use super::flags::{DEFAULT_TOLERANCE, PriorFlags, ProcessName, count_parser};
use crate::output::{self, TextTable, number};
use crate::plot::{Axis, Chart, Color, Layer, Panel, PlotFlag};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm plan --process beta --mass 3 --concentration 2 -n 1e4 --plot plan.svg
  crm plan --process dirichlet -n 1000 --expected 10
  crm plan --process dirichlet -k 30        (how many observations do 30 atoms serve?)")]
pub struct Plan {
    /// The number of observations
    #[arg(short = 'n', long, value_name = "N", value_parser = count_parser(), allow_hyphen_values = true, required_unless_present = "level")]
    observations: Option<u64>,
    /// Ask the reverse: how many observations does this level serve?
    #[arg(short = 'k', long, value_name = "K", value_parser = count_parser(), allow_hyphen_values = true, conflicts_with_all = ["observations", "plot"])]
    level: Option<u64>,
    /// Set the mass, or else the concentration, so that this many clusters or features are expected
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true, requires = "observations", conflicts_with_all = ["mass", "level"])]
    expected: Option<f64>,
    /// The most error to accept, in total variation
    #[arg(long, default_value_t = DEFAULT_TOLERANCE, allow_hyphen_values = true)]
    tolerance: f64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    prior: PriorFlags,
}

#[derive(Serialize)]
struct Report {
    recommended: Option<Method>,
    options: Vec<OptionReport>,
    count: Option<Count>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solved: Option<Solved>,
}

#[derive(Serialize)]
struct OptionReport {
    rep: Method,
    level: Option<u64>,
    expected_atoms: Option<f64>,
    error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let mut flags = self.prior;
        let solved = (self.expected.zip(self.observations))
            .map(|(count, n)| Solved::new(&mut flags, n, count))
            .transpose()?;
        let prior = flags.prior(ProcessName::Gamma)?;
        let Some(observations) = self.observations else {
            return super::reach::run(&prior, self.level.unwrap_or(0), self.tolerance, self.json);
        };
        let plot = self.plot.file(&[])?;
        let (plan, count) = rayon::join(
            || in_parallel(&prior, observations, self.tolerance),
            || Count::new(&prior, observations),
        );
        let plan = plan?;
        if let Some(file) = plot {
            chart(&prior, &plan, observations, self.tolerance)?.save(&file)?;
        }
        if !self.json {
            let [solved, count] = [
                solved.map(|solved| solved.to_string()),
                count.map(|count| count.to_string()),
            ]
            .map(Option::unwrap_or_default);
            return Ok(output::print(format_args!(
                "{solved}{}{count}",
                table(&plan)
            ))?);
        }
        let report = |option: &PlanOption| {
            let choice = option.outcome.as_ref().ok();
            OptionReport {
                rep: option.method,
                level: choice.map(|choice| choice.level),
                expected_atoms: choice.map(|choice| choice.expected_atoms),
                error: choice.map(|choice| choice.error),
                reason: option.outcome.as_ref().err().map(reason),
            }
        };
        let recommended = plan.recommended().ok().map(|choice| choice.method);
        Ok(output::print_json(&Report {
            recommended,
            options: plan.options().iter().map(report).collect(),
            count,
            solved,
        })?)
    }
}

/// [`Prior::plan`] with a thread for each option, since those of a normalised measure are slow.
fn in_parallel(
    prior: &Prior,
    observations: u64,
    tolerance: f64,
) -> Result<crm_bounds::Plan, Error> {
    // A plan for no data costs nothing, and checks the tolerance.
    prior.plan(0, tolerance)?;
    let option = |method| PlanOption {
        method,
        outcome: prior.choose(method, observations, tolerance),
    };
    let options: Vec<_> = Vec::from_iter(prior.methods())
        .into_par_iter()
        .with_max_len(1)
        .map(option)
        .collect();
    Ok(options.into_iter().collect())
}

/// Beside the other options, there is no need to name them.
pub(super) fn reason(error: &Error) -> String {
    match error {
        Error::Unavailable { reason, .. } => format!("does not exist: {reason}"),
        _ => error.to_string(),
    }
}

pub fn table(plan: &crm_bounds::Plan) -> TextTable {
    let recommended = plan.recommended().ok().map(|choice| choice.method);
    let mut table = TextTable::new(["representation", "level", "atoms", "error", ""]);
    for PlanOption { method, outcome } in plan.options() {
        match outcome {
            Ok(Choice {
                level,
                expected_atoms,
                error,
                approximation,
                ..
            }) => {
                let note = match approximation.has_fixed_count() {
                    _ if recommended == Some(*method) => "recommended",
                    true => "",
                    false => "a random number of atoms",
                };
                table.row([
                    method.name(),
                    &level.to_string(),
                    &number(*expected_atoms),
                    &number(*error),
                    note,
                ]);
            }
            Err(error) => table.row([method.name(), "-", "-", "-", &reason(error)]),
        }
    }
    table
}

/// Error against expected atoms, each line running to a hundredth of the tolerance.
fn chart(
    prior: &Prior,
    plan: &crm_bounds::Plan,
    observations: u64,
    tolerance: f64,
) -> Result<Chart> {
    const POINTS: u32 = 48;
    let line = |method: Method| {
        let (approximation, model) = (prior.approximation(method)?, prior.error_model(method)?);
        let level_for = |tolerance: f64| {
            model
                .least_level(observations, tolerance.max(1e-300))
                .unwrap_or(MAX_COUNT)
                .max(1) as f64
        };
        let last = level_for(0.01 * tolerance).max(2.0);
        // Geometric steps, closer toward the end, where the lines turn down.
        let mut levels: Vec<u64> = (0..=POINTS)
            .map(|i| last.powf((f64::from(i) / f64::from(POINTS)).sqrt()).round() as u64)
            .collect();
        levels.dedup();
        let errors = model.errors(observations, &levels)?;
        // Of the levels whose error is all but 1, only the last is worth its room.
        let hopeless = errors.iter().take_while(|&&error| error > 0.99).count();
        levels
            .into_iter()
            .zip(errors)
            .skip(hopeless.saturating_sub(1))
            .map(|(level, error)| Ok((approximation.expected_atoms(level)?, error)))
            .collect::<Result<Vec<_>, Error>>()
    };
    let has_bound =
        |option: &&PlanOption| matches!(option.outcome, Ok(_) | Err(Error::OutOfReach { .. }));
    let methods: Vec<Method> = plan
        .options()
        .iter()
        .filter(has_bound)
        .map(|option| option.method)
        .collect();
    let lines: Vec<_> = methods
        .par_iter()
        .map(|&method| line(method))
        .collect::<Result<_, _>>()?;

    let mut panel = Panel::new(Axis::log("expected atoms"), Axis::log("error"));
    for (method, points) in methods.into_iter().zip(lines) {
        let color = Color::Nth(method as usize);
        panel = panel.with(
            Layer::line(points)
                .with_name(method.name())
                .with_color(color),
        );
    }
    panel = panel.with(
        Layer::horizontal([tolerance])
            .with_name("tolerance")
            .with_color(Color::Gray),
    );
    Ok(Chart::new(
        format!("Error for {observations} observations"),
        [panel],
    ))
}
