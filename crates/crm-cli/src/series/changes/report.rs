//! The result of `crm changes`, as JSON and as tables.

use std::fmt;

use delta_mix::changes::{Fit, Segmentation};
use serde::{Serialize, Serializer};

use super::offline::Series;
use crate::output::{TextTable, number, number_showing};
use crate::series::input::Input;

#[derive(Debug, Serialize)]
pub struct Report<'a> {
    observations: usize,
    missing: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<String>>,
    changes: Vec<Change<'a>>,
    segments: Vec<Segment<'a>>,
    outliers: Vec<Place<'a>>,
}

/// A row of a stream.
#[derive(Clone, Copy, Debug, Serialize)]
struct Place<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    index: usize,
    time: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct Change<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    probability: f64,
    before: PerColumn,
    after: PerColumn,
    earliest: usize,
    latest: usize,
}

#[derive(Debug, Serialize)]
struct Segment<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    start: usize,
    end: usize,
    first_time: Option<&'a str>,
    last_time: Option<&'a str>,
    level: PerColumn,
    slope: PerColumn,
    spread: PerColumn,
}

/// A number for each column: in JSON a plain number for one column, and a list for several.
#[derive(Debug)]
struct PerColumn(Vec<f64>);

impl Serialize for PerColumn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0[..] {
            [only] => only.serialize(serializer),
            _ => self.0.serialize(serializer),
        }
    }
}

impl PerColumn {
    /// The numbers, each with the digits to show a difference of `detail(column)`.
    fn text(&self, detail: impl Fn(usize) -> f64) -> String {
        let texts = (self.0.iter().enumerate()).map(|(i, &x)| number_showing(x, detail(i)));
        texts.collect::<Vec<_>>().join(", ")
    }
}

impl<'a> Report<'a> {
    pub fn new(input: &Input, streams: &'a [(String, Series)], found: &[Segmentation]) -> Self {
        let width = input.columns.values.len();
        let mut report = Self {
            observations: 0,
            missing: 0,
            columns: (width > 1).then(|| (0..width).map(|nth| input.value_name(nth)).collect()),
            changes: Vec::new(),
            segments: Vec::new(),
            outliers: Vec::new(),
        };
        for ((name, series), found) in streams.iter().zip(found) {
            report.add(input.columns.by.map(|_| name.as_str()), series, found);
        }
        report
    }

    fn add(&mut self, stream: Option<&'a str>, series: &'a Series, found: &Segmentation) {
        let place = |index| Place {
            stream,
            index,
            time: series.times.get(index),
        };
        self.observations += series.columns[0].len();
        self.missing += series
            .columns
            .iter()
            .flatten()
            .filter(|x| x.is_nan())
            .count();
        self.outliers
            .extend(found.outliers.iter().copied().map(place));
        self.changes
            .extend(found.changes.iter().map(|change| Change {
                place: place(change.index),
                probability: change.probability,
                before: PerColumn(change.before.clone()),
                after: PerColumn(change.after.clone()),
                earliest: change.earliest,
                latest: change.latest,
            }));
        self.segments.extend(found.segments.iter().map(|segment| {
            let each = |field: fn(&Fit) -> f64| PerColumn(segment.fits.iter().map(field).collect());
            Segment {
                stream,
                start: segment.start,
                end: segment.end,
                first_time: series.times.get(segment.start),
                last_time: series.times.get(segment.end - 1),
                level: each(|fit| fit.level),
                slope: each(|fit| fit.slope),
                spread: each(|fit| fit.spread),
            }
        }));
    }
}

impl Change<'_> {
    fn cells(&self) -> Cells {
        let jump = |column: usize| self.after.0[column] - self.before.0[column];
        let range = format!("{} to {}", self.earliest, self.latest);
        vec![
            ("stream", self.place.stream.map(String::from)),
            ("index", Some(self.place.index.to_string())),
            ("time", self.place.time.map(String::from)),
            ("95% range", Some(range)),
            ("probability", Some(number(self.probability))),
            ("before", Some(self.before.text(jump))),
            ("after", Some(self.after.text(jump))),
        ]
    }
}

impl Segment<'_> {
    fn cells(&self) -> Cells {
        let times = self.first_time.zip(self.last_time);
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
            ("level", Some(self.level.text(|i| self.spread.0[i]))),
            ("slope", Some(self.slope.text(|_| f64::INFINITY))),
            ("spread", Some(self.spread.text(|_| f64::INFINITY))),
        ]
    }
}

/// Headings with their cells. A column that does not apply has none.
type Cells = Vec<(&'static str, Option<String>)>;

fn write_table(f: &mut fmt::Formatter, rows: impl Iterator<Item = Cells>) -> fmt::Result {
    let mut rows = rows.peekable();
    let Some(first) = rows.peek() else {
        return Ok(());
    };
    let present = first.iter().filter(|(_, cell)| cell.is_some());
    let mut table = TextTable::new(present.map(|(heading, _)| heading));
    rows.for_each(|row| table.row(row.into_iter().filter_map(|(_, cell)| cell)));
    write!(f, "\n{table}")
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counted = |count: usize, noun: &str| match count {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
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
        write_table(f, self.changes.iter().map(Change::cells))?;
        write_table(f, self.segments.iter().map(Segment::cells))
    }
}
