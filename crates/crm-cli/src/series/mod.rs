//! The commands on series.

mod blend;
mod changes;
mod input;
mod labels;
mod model;
mod picture;
mod rates;
mod rows;
mod run;
mod seasons;
mod select;
mod sequence;
mod skipped;
mod state;
mod streams;
mod track;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Follow a series that now and then jumps: a row out for each row in
    Track(Box<track::Track>),
    /// Find where a series changed
    Changes(Box<changes::Changes>),
    /// Find the best fixed learning rates for a level that jumps
    Rates(rates::Rates),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Track(command) => command.run(),
            Self::Changes(command) => command.run(),
            Self::Rates(command) => command.run(),
        }
    }
}
