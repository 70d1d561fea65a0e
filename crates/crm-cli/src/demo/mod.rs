//! `crm demo`: a short report from each part of the project.

mod nile;
mod penguins;
mod truncation;

use anyhow::Result;
use serde::Serialize;

use crate::output;
use crate::priors::SeedFlag;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  crm demo")]
pub struct Demo {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    seed: SeedFlag,
}

#[derive(Serialize)]
struct Report {
    truncation: truncation::Report,
    nile: nile::Report,
    penguins: penguins::Report,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let seed = SeedFlag {
            seed: self.seed.seed.or(Some(1)),
        };
        let report = Report {
            truncation: truncation::Report::new(&mut seed.rng())?,
            nile: nile::Report::new()?,
            penguins: penguins::Report::new()?,
        };
        if self.json {
            return Ok(output::print_json(&report)?);
        }
        let Report {
            truncation,
            nile,
            penguins,
        } = report;
        Ok(output::print(format!(
            "1. {truncation}\n2. {nile}\n3. {penguins}\nFor your own priors and files, see `crm --help`.\n"
        ))?)
    }
}
