//! The commands on tables, run as a user runs them.

mod discover;
#[expect(dead_code, reason = "the series commands use the rest")]
#[path = "../series/harness.rs"]
mod harness;
mod mixture;
