//! The result of `crm changes`, as JSON and as tables.

use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};

use delta_mix::changes::{self, Fit, Segmentation};
use serde::{Serialize, Serializer};

use super::offline::Series;
use crate::output::{self, CsvWriter, TextTable, number, number_showing};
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
    #[serde(skip)]
    has_streams: bool,
    #[serde(skip)]
    is_each: bool,
    /// The name of the column of labels.
    #[serde(skip)]
    label: Option<String>,
}

/// A row of a stream.
#[derive(Clone, Copy, Debug, Serialize)]
struct Place<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    index: usize,
    time: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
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
        let width = streams[0].1.columns.len();
        let mut report = Self {
            observations: 0,
            missing: 0,
            columns: (width > 1).then(|| (0..width).map(|nth| input.value_name(nth)).collect()),
            changes: Vec::new(),
            segments: Vec::new(),
            outliers: Vec::new(),
            has_streams: input.has_streams(),
            is_each: input.columns.is_each,
            label: (input.columns.label).map(|column| input.table.columns()[column].name()),
        };
        for ((name, series), found) in streams.iter().zip(found) {
            report.add(input.has_streams().then_some(name), series, found);
        }
        report
    }

    fn add(&mut self, stream: Option<&'a str>, series: &'a Series, found: &Segmentation) {
        let rows = &series.rows;
        let place = |position| Place {
            stream,
            index: rows.index(position),
            time: rows.time(position),
            label: rows.label(position),
        };
        let range =
            |change: &changes::Change| (change.earliest..=change.latest).map(|at| rows.index(at));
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
                earliest: range(change).min().unwrap_or_default(),
                latest: range(change).max().unwrap_or_default(),
            }));
        self.segments.extend(found.segments.iter().map(|segment| {
            let each = |field: fn(&Fit) -> f64| PerColumn(segment.fits.iter().map(field).collect());
            Segment {
                stream,
                start: rows.index(segment.start),
                end: rows.index(segment.end - 1) + 1,
                first_time: rows.time(segment.start),
                last_time: rows.time(segment.end - 1),
                level: each(|fit| fit.level),
                slope: each(|fit| fit.slope),
                spread: each(|fit| fit.spread),
            }
        }));
    }

    /// A row for each change, and for each column if there are several.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = CsvWriter::for_stdout(out);
        let optional = [
            ("label", self.label.is_some()),
            ("stream", self.has_streams),
            ("column", self.columns.is_some()),
        ];
        let mut names = vec![
            "index",
            "time",
            "earliest",
            "latest",
            "probability",
            "before",
            "after",
        ];
        names.extend(
            optional
                .iter()
                .filter(|(_, is_there)| *is_there)
                .map(|(name, _)| name),
        );
        csv.header(&names)?;
        for change in &self.changes {
            let Place {
                stream,
                index,
                time,
                label,
            } = change.place;
            for (nth, (&before, &after)) in change.before.0.iter().zip(&change.after.0).enumerate()
            {
                csv.integer(index).text(time.unwrap_or(""));
                csv.integer(change.earliest).integer(change.latest);
                csv.float(change.probability).float(before).float(after);
                let column = self.columns.as_ref().map(|names| names[nth].as_str());
                for text in [label, stream, column].into_iter().flatten() {
                    csv.text(text);
                }
                csv.end_row()?;
            }
        }
        csv.flush()
    }
}

impl Change<'_> {
    fn cells<'a>(&self, label_name: &'a str) -> Cells<'a> {
        let jump = |column: usize| self.after.0[column] - self.before.0[column];
        let range = format!("{} to {}", self.earliest, self.latest);
        vec![
            ("stream", self.place.stream.map(String::from)),
            ("index", Some(self.place.index.to_string())),
            ("time", self.place.time.map(String::from)),
            (label_name, self.place.label.map(String::from)),
            ("95% range", Some(range)),
            ("probability", Some(number(self.probability))),
            ("before", Some(self.before.text(jump))),
            ("after", Some(self.after.text(jump))),
        ]
    }
}

impl Segment<'_> {
    fn cells(&self) -> Cells<'static> {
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
        // Hundreds of calm benchmarks would bury the one that changed.
        let changed: HashSet<_> = self.changes.iter().map(|c| c.place.stream).collect();
        let is_shown = |segment: &&Segment| !self.is_each || changed.contains(&segment.stream);
        write_table(f, self.segments.iter().filter(is_shown).map(Segment::cells))
    }
}
