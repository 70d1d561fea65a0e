//! The `crm` command: flags, files, tables and plots. The statistics are in the libraries.

mod count;
mod demo;
mod failure;
mod output;
mod plot;
mod priors;
mod progress;
mod series;
mod signals;
mod stored;
mod table;
mod tables;
mod topics;

use std::process::ExitCode;

use clap::Parser;

/// Finite, fast approximations of infinite Bayesian models, each with its error figure
#[derive(Debug, Parser)]
#[command(name = "crm", version)]
enum Command {
    /// Show what the project does, on built-in real data
    Demo(demo::Demo),
    #[command(flatten)]
    Priors(priors::Command),
    #[command(flatten)]
    Series(series::Command),
    #[command(flatten)]
    Tables(tables::Command),
    /// Find the topics of a stream of documents, and how many there are
    Topics(Box<topics::Command>),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Demo(command) => command.run(),
        Command::Priors(command) => command.run(),
        Command::Series(command) => command.run(),
        Command::Tables(command) => command.run(),
        Command::Topics(command) => command.run(),
    };
    result.map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}
