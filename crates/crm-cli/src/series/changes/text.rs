//! The result of `crm changes`, as readable tables.

use std::collections::HashSet;
use std::fmt;

use super::columns::Move;
use super::report::{Change, Place, Report, Segment};
use crate::output::{self, TextTable, number};

/// Headings with their cells. A column that does not apply has none.
type Cells<'a> = Vec<(&'a str, Option<String>)>;

fn write_table<'a>(f: &mut fmt::Formatter, rows: impl Iterator<Item = Cells<'a>>) -> fmt::Result {
    let mut rows = rows.peekable();
    let Some(first) = rows.peek() else {
        return Ok(());
    };
    let present = first.iter().filter(|(_, cell)| cell.is_some());
    let mut table = TextTable::new(present.map(|(heading, _)| heading));
    rows.for_each(|row| table.row(row.into_iter().filter_map(|(_, cell)| cell)));
    write!(f, "\n{table}")
}

impl Place<'_> {
    fn cells<'a>(&self, label_name: &'a str) -> Cells<'a> {
        vec![
            ("stream", self.stream.map(String::from)),
            ("index", Some(self.index.to_string())),
            ("time", self.time.map(String::from)),
            (label_name, self.label.map(String::from)),
        ]
    }
}

impl Move {
    /// Of the columns that moved.
    fn cells(&self) -> Cells<'static> {
        let columns = || self.columns.iter().copied();
        let jump = |column: usize| self.after.0[column] - self.before.0[column];
        let percent = |column: usize| match self.percent.0[column] {
            percent if percent.is_nan() => "-".into(),
            percent if percent.abs() < 1e6 => format!(
                "{percent:+.*}%",
                usize::from(percent.abs() < 100.0) + usize::from(percent.abs() < 1.0)
            ),
            percent => format!("{percent:+.1e}%"),
        };
        vec![
            ("moved", self.moved.as_ref().map(|names| names.join(", "))),
            ("before", Some(self.before.text(columns(), jump))),
            ("after", Some(self.after.text(columns(), jump))),
            (
                "percent",
                Some(columns().map(percent).collect::<Vec<_>>().join(", ")),
            ),
        ]
    }
}

impl Change<'_> {
    fn cells<'a>(&self, label_name: &'a str) -> Cells<'a> {
        let own = vec![
            (
                "95% range",
                Some(format!("{} to {}", self.earliest, self.latest)),
            ),
            ("probability", Some(number(self.probability))),
            ("kind", Some(self.kind.name().into())),
        ];
        [self.place.cells(label_name), own, self.levels.cells()].concat()
    }
}

impl Segment<'_> {
    fn cells(&self) -> Cells<'static> {
        let times = self.first_time.zip(self.last_time);
        let all = || 0..self.level.0.len();
        vec![
            ("stream", self.stream.map(String::from)),
            (
                "segment",
                Some(format!("{} to {}", self.start, self.end - 1)),
            ),
            (
                "times",
                times.map(|(first, last)| format!("{first} to {last}")),
            ),
            ("level", Some(self.level.text(all(), |i| self.spread.0[i]))),
            ("slope", Some(self.slope.text(all(), |_| f64::INFINITY))),
            ("spread", Some(self.spread.text(all(), |_| f64::INFINITY))),
        ]
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counted = |count: usize, noun: &str| match count {
            0 => format!("no {noun}s"),
            _ => output::counted(count as u64, noun),
        };
        let changes = counted(self.changes.len(), "change");
        write!(
            f,
            "Found {changes} in {}",
            counted(self.observations, "observation")
        )?;
        for (count, noun) in [
            (self.missing, "missing value"),
            (self.outliers.len(), "outlier"),
        ] {
            if count > 0 {
                write!(f, "; {}", counted(count, noun))?;
            }
        }
        writeln!(f, ".")?;
        let label_name = self.label.as_deref().unwrap_or_default();
        write_table(f, self.changes.iter().map(|c| c.cells(label_name)))?;
        if !self.all_pending.is_empty() {
            writeln!(
                f,
                "\nThe newest rows are far off, but too few to tell a change from a spike:"
            )?;
            write_table(
                f,
                self.all_pending
                    .iter()
                    .map(|p| [p.place.cells(label_name), p.levels.cells()].concat()),
            )?;
        }
        // Hundreds of calm benchmarks would bury the one that changed.
        let changed: HashSet<_> = self.changes.iter().map(|c| c.place.stream).collect();
        let is_shown = |stream| !self.is_each || changed.contains(&stream);
        write_table(
            f,
            self.segments
                .iter()
                .filter(|s| is_shown(s.stream))
                .map(Segment::cells),
        )?;
        let seasons = self.seasons.iter().filter(|season| is_shown(season.stream));
        write_table(
            f,
            seasons.map(|season| {
                vec![
                    ("stream", season.stream.map(String::from)),
                    ("season", season.duration.clone()),
                    ("period in rows", Some(number(season.period))),
                ]
            }),
        )?;
        let mut turns = self
            .turns
            .iter()
            .filter(|turn| is_shown(turn.stream))
            .peekable();
        if turns.peek().is_some() {
            writeln!(
                f,
                "\nThe series wanders. These turns describe it, and are no changes:"
            )?;
        }
        write_table(f, turns.map(|turn| turn.cells(label_name)))
    }
}
