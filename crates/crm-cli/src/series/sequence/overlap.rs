//! Finds where a resumed run's input starts, inside an hour that a clock change repeats.
//!
//! Equal rows may stand in both passes of the hour, so the first row can fit several places among
//! the stored ones. The rows after it rule places out: only the first pass is followed by a step
//! back in time.

use super::{HOUR, Sequence, Stamp, Window};

/// The places at which the input may have started.
#[derive(Debug)]
pub struct Overlap {
    /// Ascending positions among the window's rows. Their number stands for the first new row.
    starts: Vec<usize>,
    /// How many rows of the input have been compared.
    rows: usize,
    last_values: Vec<f64>,
    /// Whether all values so far are whole numbers, which are often equal by chance.
    are_whole: bool,
    /// Whether a row has had the values of the one before, and so could have them an hour later.
    has_stood_still: bool,
}

/// What the rows so far show of the input's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Later rows may tell.
    Open,
    /// Pass this to [`Sequence::start_at`].
    At(usize),
    /// The same rows would have come whether they are known or new.
    Ambiguous,
}

impl Overlap {
    /// There is one if `stamp` is the first of a run, and fits more than one place.
    #[inline]
    pub fn at(sequence: &mut Sequence, stamp: Stamp) -> Option<Self> {
        if std::mem::replace(&mut sequence.run.has_started, true) {
            return None;
        }
        let (window, time) = (sequence.window.as_ref()?, stamp.time?);
        let may_be_new = match window.is_second_pass {
            true => time.instant() > window.last,
            false if !time.may_come_twice() => return None,
            false => window.rows.first() == Some(&stamp.hash) && fills_its_hour(window),
        };
        let known = (0..window.rows.len()).filter(|&at| window.rows[at] == stamp.hash);
        let starts: Vec<_> = known
            .chain(may_be_new.then_some(window.rows.len()))
            .collect();
        (starts.len() > 1).then(|| Self {
            starts,
            rows: 0,
            last_values: Vec::new(),
            are_whole: true,
            has_stood_still: false,
        })
    }

    /// Compares the input's next row, from its first on.
    pub fn compare(&mut self, sequence: &Sequence, stamp: Stamp, values: &[f64]) -> Start {
        let Some(window) = &sequence.window else {
            return Start::At(0);
        };
        let stored = |start: usize| window.rows.get(start + self.rows);
        (self.starts).retain(|&start| stored(start).is_none_or(|&hash| hash == stamp.hash));
        // A start that explains more rows as known wins, since the others make one of them late.
        let start = self.starts.first().copied().unwrap_or(0);
        if !self.starts.is_empty() && stored(start).is_some() {
            self.rows += 1;
            self.are_whole &= stamp.is_whole;
            self.has_stood_still |= values == self.last_values;
            values.clone_into(&mut self.last_values);
            return Start::Open;
        }
        // One pass, and then the next hour: it may be the stored pass, or the second of two.
        let has_left = (stamp.time).is_some_and(|time| time.instant() - HOUR >= window.start);
        match has_left && !window.is_second_pass {
            true => self.end(sequence),
            false => Start::At(start),
        }
    }

    /// The answer if no later row can tell more.
    pub fn end(&self, sequence: &Sequence) -> Start {
        let Some(window) = &sequence.window else {
            return Start::At(0);
        };
        // Two places in one pass are only copies of a row.
        let is_in_later_pass = |start| window.is_second_pass || start == window.rows.len();
        let has_new_rows = |start| start + self.rows > window.rows.len();
        let may_be_chance = self.are_whole || self.has_stood_still;
        match self.starts[..] {
            [_, .., last] if is_in_later_pass(last) && has_new_rows(last) && may_be_chance => {
                Start::Ambiguous
            }
            _ => Start::At(self.starts.first().copied().unwrap_or(0)),
        }
    }
}

/// Whether one more step of the usual length would leave the hour.
fn fills_its_hour(window: &Window) -> bool {
    let steps = window.rows.len() as i128 - 1;
    let step = (window.last.saturating_sub(window.first)).checked_div(steps);
    step.is_none_or(|step| window.last.saturating_add(step) >= window.start.saturating_add(HOUR))
}
