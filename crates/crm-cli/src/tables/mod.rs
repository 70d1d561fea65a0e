//! The commands on tables.

mod discover;
mod mixture;

use crate::output::counted;
pub use mixture::Numbers;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Cluster the numeric columns of a table
    Mixture(Box<mixture::Mixture>),
    /// Forecast how many new features more observations will bring
    Discover(Box<discover::Discover>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Mixture(command) => command.run(),
            Self::Discover(command) => command.run(),
        }
    }
}
