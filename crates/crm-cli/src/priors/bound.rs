//! `crm bound`.

use anyhow::Result;
use crm_bounds::{BoundKind, Check, Method};
use serde::Serialize;

use super::flags::{PriorFlags, ProcessName, SeedFlag, count_parser, method_parser};
use crate::output::{self, TextTable, number};
use crate::progress::Progress;

const CHECK_DRAWS: u64 = 20_000;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm bound --process gamma --rep bondesson -n 100 -k 10
  crm bound --process dirichlet --concentration 5 --rep stick-breaking -n 150 -k 50 --check")]
#[command(mut_arg("seed", |seed| seed.requires("check")))]
pub struct Bound {
    /// The representation
    #[arg(long, value_parser = method_parser())]
    rep: Method,
    /// The number of observations
    #[arg(short = 'n', long, value_name = "N", value_parser = count_parser(), allow_hyphen_values = true)]
    observations: u64,
    /// The level: how many terms, rounds or atoms are kept
    #[arg(short = 'k', long, value_name = "K", value_parser = count_parser(), allow_hyphen_values = true)]
    level: u64,
    /// Also estimate the bounded probability by simulation
    #[arg(long)]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    seed: SeedFlag,
    #[command(flatten)]
    prior: PriorFlags,
}

#[derive(Serialize)]
struct Report {
    error: f64,
    theorem: Option<f64>,
    closed_form: Option<f64>,
    expected_atoms: f64,
    kind: BoundKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Check>,
}

impl Bound {
    pub fn run(self) -> Result<()> {
        let prior = self.prior.prior(ProcessName::Gamma)?;
        let crm_bounds::Bound {
            error,
            theorem,
            closed_form,
            kind,
        } = prior.bound(self.rep, self.observations, self.level)?;
        let expected_atoms = prior.approximation(self.rep)?.expected_atoms(self.level)?;
        let simulate = || {
            let _progress = Progress::new("simulating", None);
            prior.check(
                self.rep,
                self.observations,
                self.level,
                CHECK_DRAWS,
                &mut self.seed.rng(),
            )
        };
        let check = self.check.then(simulate).transpose()?;
        let report = Report {
            error,
            theorem,
            closed_form,
            expected_atoms,
            kind,
            check,
        };
        Ok(if self.json {
            output::print_json(&report)
        } else {
            output::print(report.table())
        }?)
    }
}

impl Report {
    fn table(&self) -> TextTable {
        let mut table = TextTable::new(["", "value", "meaning"]);
        let mut row = |name: &str, value: Option<f64>, meaning: &str| {
            table.row([
                name,
                &number(value.unwrap_or(f64::NAN)),
                if value.is_some() {
                    meaning
                } else {
                    "there is none"
                },
            ]);
        };
        row("error", Some(self.error), self.kind.description());
        if let Some(Check {
            rate,
            standard_error,
            draws,
            unsimulated,
        }) = self.check
        {
            let mut method = format!(
                "± {} (standard error), from {draws} draws",
                number(standard_error)
            );
            if unsimulated > 0.01 * rate {
                method += &format!(
                    "; {:.0}% of it is the bound on atoms too small to draw",
                    100.0 * unsimulated / rate
                );
            }
            row("simulated", Some(rate), &method);
        }
        row("theorem", self.theorem, "the published bound");
        row("closed form", self.closed_form, "a bound with a formula");
        row("expected atoms", Some(self.expected_atoms), "in one draw");
        table
    }
}
