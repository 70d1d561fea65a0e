//! Every command, run as a user runs it.

mod changes;
mod columns;
mod demo;
mod discover;
mod harness;
mod mixture;
mod online;
mod priors;
mod rates;
mod state;
mod track;
