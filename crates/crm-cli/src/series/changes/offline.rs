//! `crm changes` on a whole file.

use anyhow::{Result, bail};
use delta_mix::changes::{Detector, Error, Segment, Segmentation};
use rayon::prelude::*;

use super::report::Report;
use crate::failure::Usage;
use crate::output::{self, OutputFile};
use crate::plot::{Layer, Panel};
use crate::progress::Progress;
use crate::series::input::Input;
use crate::series::labels::Labels;
use crate::series::picture::{self, Backdrop};
use crate::series::streams::Streams;

const MOST_VALUES: usize = 100_000_000;

/// One stream, read whole.
#[derive(Debug)]
pub struct Series {
    pub columns: Vec<Vec<f64>>,
    pub times: Labels,
    lines: Vec<u64>,
}

pub fn run(
    mut input: Input,
    detector: Detector,
    json: bool,
    plot: Option<OutputFile>,
) -> Result<()> {
    let streams = read(&mut input)?;
    let found = detect(&input, streams.all(), detector)?;
    if let Some(file) = plot {
        let width = input.columns.values.len();
        let input = &input;
        let panels = (streams.all().iter().zip(&found)).flat_map(|((name, series), found)| {
            (0..width).map(move |nth| panel(input, name, series, found, nth))
        });
        picture::save(&file, "Changes in", input, found.len() * width, panels)?;
    }
    let report = Report::new(&input, streams.all(), &found);
    if json {
        output::print_json(&report)?;
    } else {
        output::print(report)?;
    }
    Ok(())
}

fn read(input: &mut Input) -> Result<Streams<Series>> {
    let (width, most) = (input.columns.values.len(), Detector::MAX_COLUMNS);
    if width > most {
        return Err(Usage(format!(
            "--column names {width} columns, but the limit is {most}"
        ))
        .into());
    }
    let mut streams = Streams::new(Vec::new());
    let mut count = 0;
    while input.table.advance()? {
        count += width;
        if count > MOST_VALUES {
            bail!(input.table.row_error(format_args!(
                "there are more than the limit of {MOST_VALUES} values; --online has no limit"
            )));
        }
        let (_, series) = streams.of_row(input, || Series {
            columns: vec![Vec::new(); width],
            times: Labels::default(),
            lines: Vec::new(),
        })?;
        for (nth, column) in series.columns.iter_mut().enumerate() {
            column.push(input.value(nth)?);
        }
        series.times.extend(input.time()?);
        series.lines.push(input.table.line());
    }
    Ok(streams)
}

fn detect(
    input: &Input,
    streams: &[(String, Series)],
    detector: Detector,
) -> Result<Vec<Segmentation>> {
    let total = Some(streams.len() as u64).filter(|&count| count > 1);
    let progress = Progress::new("finding changes", total);
    let results: Vec<_> = (streams.par_iter())
        .map(|(_, series)| detector.detect_columns(&series.columns))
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
                series.lines[index as usize],
                input.columns.values[column],
                format_args!("the value is {value:?}, but must be {allowed}"),
            )
            .into(),
        other => other.into(),
    };
    (results.into_iter().zip(streams))
        .map(|(result, (_, series))| result.map_err(|error| locate(error, series)))
        .collect()
}

fn panel(input: &Input, name: &str, series: &Series, found: &Segmentation, nth: usize) -> Panel {
    let mut backdrop = Backdrop::new(0);
    for (index, &value) in series.columns[nth].iter().enumerate() {
        backdrop.push(series.times.get(index), value);
    }
    let ends = |segment: &Segment| {
        let level = |index| segment.levels_at(index).nth(nth).unwrap_or(f64::NAN);
        [segment.start, segment.end - 1].map(|index| (index as f64, level(index)))
    };
    let gap = (f64::NAN, f64::NAN);
    let lines = (found.segments.iter().map(ends)).flat_map(|[first, last]| [first, last, gap]);
    let changes = found.changes.iter().map(|change| change.index as f64);
    (backdrop.panel(input, nth, name))
        .with(picture::change_marks(changes))
        .with(Layer::line(lines).with_name("segments"))
}
