//! The series commands, run as a user runs them.

mod changes;
mod columns;
mod harness;
mod state;
mod track;
