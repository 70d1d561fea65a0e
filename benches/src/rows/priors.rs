//! Rows for priors.

use crate::Scoreboard;

/// Times the rows.
pub fn run(_board: &mut Scoreboard) {}
