//! The result of `crm changes`, as JSON and as CSV.

use std::io::{self, Write};

use delta_mix::changes::{self, ChangeKind, Fit, Segmentation};
use serde::Serialize;

use super::columns::{Move, PerColumn};
use super::offline::Series;
use crate::output::CsvWriter;
use crate::series::input::Input;
use crate::series::seasons;

#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub observations: usize,
    pub missing: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    pub changes: Vec<Change<'a>>,
    pub segments: Vec<Segment<'a>>,
    pub outliers: Vec<Place<'a>>,
    pub seasons: Vec<Season<'a>>,
    pub turns: Vec<Place<'a>>,
    /// The first of `all_pending`, which has one for each stream that has any.
    pub pending: Option<Pending<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub all_pending: Vec<Pending<'a>>,
    #[serde(skip)]
    pub has_streams: bool,
    #[serde(skip)]
    pub is_each: bool,
    /// The name of the column of labels.
    #[serde(skip)]
    pub label: Option<String>,
}

/// A row of a stream.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Place<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<&'a str>,
    pub index: usize,
    pub time: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct Change<'a> {
    #[serde(flatten)]
    pub place: Place<'a>,
    pub probability: f64,
    pub kind: ChangeKind,
    #[serde(flatten)]
    pub levels: Move,
    pub earliest: usize,
    pub latest: usize,
}

#[derive(Debug, Serialize)]
pub struct Segment<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<&'a str>,
    pub start: usize,
    pub end: usize,
    pub first_time: Option<&'a str>,
    pub last_time: Option<&'a str>,
    pub level: PerColumn,
    pub slope: PerColumn,
    pub spread: PerColumn,
}

#[derive(Debug, Serialize)]
pub struct Pending<'a> {
    #[serde(flatten)]
    pub place: Place<'a>,
    #[serde(flatten)]
    pub levels: Move,
}

#[derive(Debug, Serialize)]
pub struct Season<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<&'a str>,
    pub period: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<String>,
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
            seasons: Vec::new(),
            turns: Vec::new(),
            pending: None,
            all_pending: Vec::new(),
            has_streams: input.has_streams(),
            is_each: input.columns.is_each,
            label: (input.columns.label).map(|column| input.table.columns()[column].name()),
        };
        for ((name, series), found) in streams.iter().zip(found) {
            report.add(input, input.has_streams().then_some(name), series, found);
        }
        report
    }

    fn add(
        &mut self,
        input: &Input,
        stream: Option<&'a str>,
        series: &'a Series,
        found: &Segmentation,
    ) {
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
                kind: change.kind,
                levels: Move::new(
                    input,
                    &change.moved,
                    [&change.before, &change.after],
                    &change.percent,
                ),
                earliest: range(change).min().unwrap_or_default(),
                latest: range(change).max().unwrap_or_default(),
            }));
        self.turns.extend(found.turns.iter().copied().map(place));
        self.seasons
            .extend(found.seasons.iter().map(|season| Season {
                stream,
                period: season.period,
                duration: season.seconds.map(seasons::duration),
            }));
        let pending = || {
            found.pending.as_ref().map(|pending| Pending {
                place: place(pending.index),
                levels: Move::new(
                    input,
                    &pending.moved,
                    [&pending.before, &pending.after],
                    &pending.percent,
                ),
            })
        };
        self.pending = self.pending.take().or_else(pending);
        self.all_pending.extend(pending());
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

    /// A row for each change, and for each column that moved if there are several.
    pub fn write_csv(&self, out: impl Write, has_pending: bool) -> io::Result<()> {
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
            "percent",
            "kind",
        ];
        names.extend(
            optional
                .iter()
                .filter(|(_, is_there)| *is_there)
                .map(|(name, _)| name),
        );
        csv.header(&names)?;
        let changes = (self.changes.iter()).map(|c| {
            (
                c.place,
                [c.earliest, c.latest],
                c.probability,
                c.kind.name(),
                &c.levels,
            )
        });
        let pending = (self.all_pending.iter().filter(|_| has_pending))
            .map(|p| (p.place, [p.place.index; 2], f64::NAN, "pending", &p.levels));
        for (place, [earliest, latest], probability, kind, levels) in changes.chain(pending) {
            for &nth in &levels.columns {
                csv.integer(place.index).text(place.time.unwrap_or(""));
                csv.integer(earliest).integer(latest).float(probability);
                csv.float(levels.before.0[nth]).float(levels.after.0[nth]);
                csv.float(levels.percent.0[nth]).text(kind);
                let column = self.columns.as_ref().map(|names| names[nth].as_str());
                for text in [place.label, place.stream, column].into_iter().flatten() {
                    csv.text(text);
                }
                csv.end_row()?;
            }
        }
        csv.flush()
    }
}
