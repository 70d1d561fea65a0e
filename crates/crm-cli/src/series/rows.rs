//! The rows of a stream that is read whole, in order of time and without repeats.

use crm_table::Time;

use super::labels::Labels;
use super::sequence::{Sequence, Stamp, Verdict};

/// All of a stream but its values. A position counts rows in order of time, and an index counts
/// them as the file has them.
#[derive(Debug, Default)]
pub struct Rows {
    /// By index.
    times: Labels,
    labels: Labels,
    lines: Vec<u64>,
    /// The index at each position, unless they are the same.
    order: Option<Vec<usize>>,
    /// By position. It is empty if the times are only labels.
    parsed: Vec<Option<Time>>,
}

/// What [`Rows::arrange`] did.
#[derive(Debug, Default)]
pub struct Arranged {
    pub was_sorted: bool,
    pub repeats: usize,
}

impl Rows {
    #[inline]
    pub fn push(&mut self, line: u64, time: Option<&str>, label: Option<&str>) {
        self.lines.push(line);
        self.times.extend(time);
        self.labels.extend(label);
    }

    /// Gives the last row its time, in a file that has a clock.
    #[inline]
    pub fn push_parsed(&mut self, time: Option<Time>) {
        self.parsed.push(time);
    }

    #[inline]
    pub fn index(&self, position: usize) -> usize {
        self.order
            .as_ref()
            .map_or(position, |order| order[position])
    }

    pub fn line(&self, position: usize) -> u64 {
        self.lines[self.index(position)]
    }

    /// The time as typed.
    #[inline]
    pub fn time(&self, position: usize) -> Option<&str> {
        self.times.get(self.index(position))
    }

    pub fn label(&self, position: usize) -> Option<&str> {
        self.labels.get(self.index(position))
    }

    /// The wall clock at each position, in seconds that never fall. A row with no time has that of
    /// its neighbour.
    pub fn seconds(&self) -> Option<Vec<f64>> {
        let mut latest = self.parsed.iter().flatten().next()?.wall_seconds();
        let seconds = self.parsed.iter().map(|time| {
            latest = time.map_or(latest, |time| latest.max(time.wall_seconds()));
            latest
        });
        Some(seconds.collect())
    }

    /// Puts the rows, and their values in `columns`, in order of time, and drops the repeats.
    pub fn arrange(&mut self, columns: &mut [Vec<f64>]) -> Arranged {
        let instants = || self.parsed.iter().flatten().map(|time| time.instant());
        if instants().is_sorted_by(|a, b| a < b) {
            return Arranged::default();
        }
        let steps = instants().zip(instants().skip(1));
        let is_reversed = steps.map(|(a, b)| (b - a).signum()).sum::<i128>() < 0;
        let mut order: Vec<usize> = (0..self.parsed.len()).collect();
        if is_reversed {
            order.reverse();
        }
        let stamp = |i: usize| Stamp::new(self.parsed[i], columns.iter().map(|column| column[i]));
        let mut sequence = Sequence::default();
        let is_late = |&index: &usize| matches!(sequence.place(stamp(index)), Verdict::Late(_));
        // Sorting would shuffle together the two passes of an hour that a clock change repeats.
        let needs_sorting = order.iter().any(is_late);
        if needs_sorting {
            let mut instant = i128::MIN;
            let keyed = order.iter().map(|&index| {
                instant = self.parsed[index].map_or(instant, Time::instant);
                (instant, index)
            });
            let mut keyed: Vec<_> = keyed.collect();
            keyed.sort_by_key(|&(instant, _)| instant);
            order = keyed.into_iter().map(|(_, index)| index).collect();
            sequence = Sequence::default();
            order.iter().for_each(|&i| _ = sequence.place(stamp(i)));
        }
        let mut sequence = sequence.with_hindsight();
        order.retain(|&index| sequence.place(stamp(index)) != Verdict::Repeat);

        let repeats = self.parsed.len() - order.len();
        for column in columns {
            *column = order.iter().map(|&index| column[index]).collect();
        }
        self.parsed = order.iter().map(|&index| self.parsed[index]).collect();
        self.order = Some(order);
        Arranged {
            was_sorted: is_reversed || needs_sorting,
            repeats,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Contents, Request, Source, TableFlags};

    #[test]
    fn seconds_follow_the_wall_clock_and_never_fall() {
        let text = b"t,v\n1970-01-01T03:00+01,4\n1970-01-01T02:00+01,3\n\
                     1970-01-01T02:30+02,2\n1970-01-01T02:00+02,1\n";
        let (flags, request) = (TableFlags::default(), Request::new(Contents::Series));
        let mut table = Source::built_in("f", text).table(&flags, request).unwrap();
        let mut clock = table.clock(0, None).unwrap().unwrap();
        let (mut rows, mut columns) = (Rows::default(), [Vec::new()]);
        while table.advance().unwrap() {
            rows.push_parsed(table.time(&mut clock).unwrap());
            columns[0].extend(table.number(1).unwrap());
        }
        rows.arrange(&mut columns);
        assert_eq!(columns[0], [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(rows.seconds().unwrap(), [7200.0, 9000.0, 9000.0, 10_800.0]);
    }
}
