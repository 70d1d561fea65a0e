//! `crm changes --online`: a JSON line for each change, as soon as it is sure.

use std::io::Write;

use anyhow::Result;
use delta_mix::FamilyKind;
use delta_mix::changes::{Error, OnlineChange, OnlineDetector};
use serde::Serialize;

use super::Changes;
use super::watch::Watch;
use crate::output::{self, OutputFile};
use crate::series::picture::{self, Backdrop, Sketches};
use crate::series::run::Run;

/// What a state file must agree on.
#[derive(Serialize)]
struct Settings {
    family: FamilyKind,
    sensitivity: f64,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    #[serde(flatten)]
    change: OnlineChange,
    time: Option<&'a str>,
    detected_time: Option<&'a str>,
}

pub fn run(flags: &Changes, plot: Option<OutputFile>) -> Result<()> {
    let (family, sensitivity) = (flags.family.family, flags.sensitivity);
    let fresh = OnlineDetector::new()
        .with_family(family)
        .with_sensitivity(sensitivity)?;
    let settings = Settings {
        family,
        sensitivity,
    };
    let Run {
        mut input,
        mut streams,
        state,
    } = Run::start(
        &flags.input,
        flags.state.as_deref(),
        "changes --online",
        &settings,
    )?;
    let mut sketches = plot.as_ref().map(|_| Sketches::default());
    let mut out = output::stdout();
    while input.table.advance()? {
        let value = input.value(0)?;
        let time = input.time()?;
        let (position, watch) = streams.of_row(&input, || Watch::new(fresh.clone()))?;
        let index = watch.steps();
        let change = watch.step(time, value).map_err(|error| match error {
            Error::Value { allowed, .. } => input.value_error(allowed),
            other => other.into(),
        })?;
        let marks = sketches
            .as_mut()
            .and_then(|s| s.push(position, index, time, value));
        let Some(change) = change else { continue };
        marks
            .into_iter()
            .for_each(|marks: &mut Vec<_>| marks.push(change.index as f64));
        let (name, watch) = &streams.all()[position];
        let line = Line {
            stream: input.columns.by.map(|_| name.as_str()),
            change,
            time: watch.time_of(change.index),
            detected_time: time,
        };
        output::json_line(&mut out, &line)?;
        out.flush()?;
    }
    if let Some((file, sketches)) = plot.zip(sketches) {
        let panel = |(stream, backdrop, marks): &(usize, Backdrop, Vec<f64>)| {
            let marks = picture::change_marks(marks.iter().copied());
            backdrop
                .panel(&input, 0, &streams.all()[*stream].0)
                .with(marks)
        };
        let count = streams.all().len();
        picture::save(
            &file,
            "Changes in",
            &input,
            count,
            sketches.iter().map(panel),
        )?;
    }
    state.map_or(Ok(()), |state| state.save(streams.all()))
}
