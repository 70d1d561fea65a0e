//! Rows for changes.

use crate::Scoreboard;

/// Times the rows.
pub fn run(_board: &mut Scoreboard) {}
