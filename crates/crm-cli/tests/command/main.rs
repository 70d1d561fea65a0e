//! Every command, run as a user runs it.

mod changes;
mod columns;
#[cfg(unix)]
mod daemon;
mod demo;
mod discover;
mod gate;
mod harness;
mod mixture;
mod online;
mod priors;
mod rates;
mod seasons;
mod state;
mod times;
mod topics;
mod track;
