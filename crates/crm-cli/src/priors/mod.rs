//! The commands on priors with infinitely many atoms.

mod bound;
mod expected;
mod flags;
mod plan;
mod reach;
mod rows;
mod sample;
mod simulate;

pub use flags::{PriorFlags, ProcessName, SeedFlag, method_parser};
pub use plan::table as plan_table;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Say how wrong a finite approximation of a prior can be
    Bound(bound::Bound),
    /// Find the smallest approximation that meets a tolerance
    Plan(plan::Plan),
    /// Draw random measures
    Sample(sample::Sample),
    /// Draw data from a prior
    Simulate(simulate::Simulate),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Bound(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Sample(command) => command.run(),
            Self::Simulate(command) => command.run(),
        }
    }
}
