//! Tells the user of the rows that a run passes over.

use anyhow::{Error, Result, bail};

use super::sequence::Verdict;
use crate::output::{counted, note};
use crate::table::{Table, explain};

/// With this many bad rows and no good one, the input is not what it was taken for.
const MAX_BAD_FIRST_ROWS: u64 = 100;

#[derive(Debug, Default)]
pub struct Skipped {
    pub has_good_row: bool,
    bad: u64,
    seen: u64,
    repeats: u64,
    late: u64,
}

impl Skipped {
    pub fn bad_row(&mut self, error: Error, outcome: &str) -> Result<()> {
        self.bad += 1;
        if !self.has_good_row && self.bad >= MAX_BAD_FIRST_ROWS {
            return Err(error);
        }
        note(format_args!("{error}; {outcome}"));
        Ok(())
    }

    /// Whether the current row of `table`, whose time is in `column`, is to be learned.
    #[inline]
    pub fn lets_through(&mut self, verdict: Verdict, table: &Table, column: usize) -> bool {
        let tell = |what: &str| note(explain(&table.cell_error(column, what)));
        match verdict {
            Verdict::New => return true,
            Verdict::ClockSetBack => {
                tell("starts its hour again, which was taken for a clock change");
                return true;
            }
            Verdict::Seen => {
                if self.seen == 0 {
                    tell("is already in the state; skipping such rows");
                }
                (self.seen, self.has_good_row) = (self.seen + 1, true);
            }
            Verdict::Repeat => self.repeats += 1,
            Verdict::Late(is_first) => {
                if is_first {
                    tell("is earlier than the row before it; skipping to the next new time");
                }
                self.late += 1;
            }
        }
        false
    }

    /// Sums up at the end of the input, which fails if it had only bad rows.
    pub fn report(&self, file: &str) -> Result<()> {
        for (count, noun) in [
            (self.seen, "known row"),
            (self.repeats, "repeated row"),
            (self.late, "late row"),
        ] {
            if count > 0 {
                note(format_args!("{file}: skipped {}", counted(count, noun)));
            }
        }
        if self.bad > 0 && !self.has_good_row {
            bail!("{file} has no row with a value that can be read");
        }
        Ok(())
    }
}
