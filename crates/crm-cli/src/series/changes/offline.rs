//! `crm changes` on a whole file.

use std::io;
use std::sync::Arc;

use anyhow::{Result, bail};
use delta_mix::changes::{Detector, Error, Segmentation};
use rayon::prelude::*;

use super::Changes;
use super::report::Report;
use crate::failure::Usage;
use crate::output::{self, OutputFile, counted, note};
use crate::plot::{Color, Envelope, Layer, Panel};
use crate::progress::Progress;
use crate::series::input::Input;
use crate::series::picture::{self, Backdrop};
use crate::series::rows::Rows;
use crate::series::seasons;
use crate::series::streams::Streams;
use crate::table::Source;

const MAX_VALUES: usize = 100_000_000;

/// One stream, read whole and in order of time.
#[derive(Debug)]
pub struct Series {
    pub columns: Vec<Vec<f64>>,
    /// The position of its first column among the input's values.
    nth: usize,
    /// Shared by the streams that `--each` makes.
    pub rows: Arc<Rows>,
}

pub fn run(flags: &Changes, plot: Option<OutputFile>) -> Result<()> {
    let mut detector = flags.detector()?;
    let source = Source::open(&flags.input.file)?;
    let mut input = flags.input.open(source, flags.reading())?;
    let groups = read(&mut input)?;
    let streams = arrange(&input, groups);
    let mut values = streams
        .iter()
        .flat_map(|(_, series)| series.columns.iter().flatten());
    if flags.gate.fail && values.all(|value| value.is_nan()) {
        bail!(
            "every value in {} is missing, so --fail has nothing to judge",
            input.table.name()
        );
    }
    if flags.each || flags.gate.fail {
        detector = detector.with_streams(streams.len());
    }
    let (mut found, gate) = (detect(&input, &streams, detector)?, &flags.gate);
    let given = flags.season.periods()?.map_or(0, |periods| periods.len());
    if found.iter().any(|found| found.seasons.len() < given) {
        note("a --season is left out: it must span two rows, and the series one and a half of it");
    }
    let mut dropped = 0;
    for ((_, series), found) in streams.iter().zip(&mut found) {
        dropped += found.changes.len();
        gate.filter(found, series.columns[0].len());
        dropped -= found.changes.len();
    }
    if dropped > 0 && !(flags.json || flags.csv) {
        note(format_args!(
            "--min-change, --direction or --last left out {}",
            counted(dropped as u64, "change")
        ));
    }
    if let Some(file) = plot {
        let mut shown: Vec<_> = streams.iter().zip(&found).collect();
        if flags.each {
            // Of many benchmarks, those that changed are the ones to see.
            shown.sort_by_key(|(_, found)| found.changes.is_empty());
        }
        let (input, width) = (&input, streams[0].1.columns.len());
        let panels = shown.into_iter().flat_map(|((name, series), found)| {
            (0..width).map(move |nth| panel(input, name, series, found, nth))
        });
        picture::save(&file, "Changes in", input, found.len() * width, panels)?;
    }
    let report = Report::new(&input, &streams, &found);
    let printed = match (flags.json, flags.csv) {
        (true, _) => output::print_json(&report),
        (_, true) => report.write_csv(io::stdout().lock(), gate.pending),
        _ => output::print(report),
    };
    // A reader that stops early, as `head` does, must not turn a failed gate into a pass.
    let left = |found: &Segmentation| {
        found.changes.len() as u64 + u64::from(gate.pending && found.pending.is_some())
    };
    gate.verdict(found.iter().map(left).sum())?;
    Ok(printed?)
}

/// The columns and the rows for each label of `--by`.
type Groups = Vec<(String, (Vec<Vec<f64>>, Rows))>;

fn read(input: &mut Input) -> Result<Groups> {
    let (width, most) = (input.columns.values.len(), Detector::MAX_COLUMNS);
    if width > most && !input.columns.is_each {
        bail!(Usage(format!(
            "--column names {width} columns, but the limit is {most}"
        )));
    }
    let mut groups = Streams::new(Vec::new());
    let mut count = 0;
    while input.table.advance()? {
        count += width;
        if count > MAX_VALUES {
            bail!(input.table.row_error(format_args!(
                "there are more than the limit of {MAX_VALUES} values; --online has no limit"
            )));
        }
        let start = || (vec![Vec::new(); width], Rows::default());
        let (_, (columns, rows)) = groups.named(&input.group()?, &input.table, start)?;
        for (nth, column) in columns.iter_mut().enumerate() {
            column.push(input.value(nth)?);
        }
        input.check_one_stream(columns[0][columns[0].len() - 1])?;
        rows.push(input.table.line(), input.time()?, input.label()?);
        if input.clock.is_some() {
            rows.push_parsed(input.parsed_time()?);
        }
    }
    Ok(groups.into_all())
}

fn arrange(input: &Input, groups: Groups) -> Vec<(String, Series)> {
    let (mut streams, mut was_sorted, mut repeats) = (Vec::new(), false, 0);
    for (name, (mut columns, mut rows)) in groups {
        let arranged = rows.arrange(&mut columns);
        was_sorted |= arranged.was_sorted;
        repeats += arranged.repeats as u64;
        let rows = Arc::new(rows);
        let series = |nth, columns| Series {
            columns,
            nth,
            rows: Arc::clone(&rows),
        };
        if input.columns.is_each {
            let each = |(nth, column)| (input.column_stream(&name, nth), series(nth, vec![column]));
            streams.extend(columns.into_iter().enumerate().map(each));
        } else {
            streams.push((name, series(0, columns)));
        }
    }
    let file = input.table.name();
    if was_sorted {
        note(format_args!("{file}: put the rows in order of time"));
    }
    if repeats > 0 {
        let rows = counted(repeats, "repeated row");
        note(format_args!(
            "{file}: skipped {rows}; --keep-order counts them"
        ));
    }
    streams
}

fn detect(
    input: &Input,
    streams: &[(String, Series)],
    detector: Detector,
) -> Result<Vec<Segmentation>> {
    let total = Some(streams.len() as u64).filter(|&count| count > 1);
    let progress = Progress::new("finding changes", total);
    let results: Vec<_> = (streams.par_iter())
        .map(|(_, series)| match series.rows.seconds() {
            Some(seconds) => detector.detect_at(&seconds, &series.columns),
            None => detector.detect_columns(&series.columns),
        })
        .inspect(|_| progress.advance(1))
        .collect();
    let locate = |error, series: &Series| match error {
        Error::Value {
            index,
            column,
            value,
            allowed,
        } => input
            .table
            .error_at(
                series.rows.line(index as usize),
                input.columns.values[series.nth + column],
                format_args!("the value is {value:?}, but must be {allowed}"),
            )
            .into(),
        other => seasons::explain(other),
    };
    (results.into_iter().zip(streams))
        .map(|(result, (_, series))| result.map_err(|error| locate(error, series)))
        .collect()
}

fn panel(input: &Input, name: &str, series: &Series, found: &Segmentation, nth: usize) -> Panel {
    let mut backdrop = Backdrop::new(0);
    for (index, &value) in series.columns[nth].iter().enumerate() {
        backdrop.push(series.rows.time(index), value);
    }
    let mut fitted = Envelope::default();
    found.fitted[nth]
        .iter()
        .for_each(|&value| fitted.push(value));
    let line = (fitted.spans(0.0)).flat_map(|(x, low, high)| [(x, low), (x, high)]);
    let name_of_line = if found.seasons.is_empty() {
        "segments"
    } else {
        "segments with seasons"
    };
    let changes = found
        .changes
        .iter()
        .filter(|change| change.moved.contains(&nth));
    let mut panel = (backdrop.panel(input, series.nth + nth, name))
        .with(Layer::line(line).with_name(name_of_line))
        .with(picture::change_marks(
            changes.map(|change| change.index as f64),
        ));
    if !found.turns.is_empty() {
        let turns = Layer::vertical(found.turns.iter().map(|&turn| turn as f64));
        panel = panel.with(turns.with_color(Color::Nth(2)).with_name("turns"));
    }
    panel
}
