//! The series commands, run as a user runs them.

mod changes;
mod columns;
mod harness;
mod online;
mod rates;
mod state;
mod track;
