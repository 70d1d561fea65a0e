//! `crm changes --online`: a JSON line for each change, as soon as it is sure.

use std::io::{BufWriter, Write};

use anyhow::Result;
use delta_mix::FamilyKind;
use delta_mix::changes::{Error, OnlineChange, OnlineDetector};
use serde::Serialize;
use serde_json::json;

use super::Changes;
use super::gate::Gate;
use super::watch::{Marks, Watch};
use crate::failure;
use crate::output::{self, OutputFile};
use crate::series::input::Input;
use crate::series::picture::{self, Backdrop, Sketches};
use crate::series::run::{Follower, Job, Row, Run};
use crate::series::state::Identity;

/// What a state file must agree on.
#[derive(Serialize)]
struct Settings {
    family: FamilyKind,
    sensitivity: f64,
    each: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    #[serde(flatten)]
    change: OnlineChange,
    time: Option<&'a str>,
    detected_time: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
}

pub fn run(flags: &Changes, plot: Option<OutputFile>) -> Result<()> {
    let (family, sensitivity) = (flags.family.family, flags.sensitivity);
    let fresh = OnlineDetector::new()
        .with_family(family)
        .with_sensitivity(sensitivity)?;
    let settings = Settings {
        family,
        sensitivity,
        each: flags.each,
    };
    let has_by = flags.input.columns.by.is_some();
    let job = Job {
        flags: &flags.input,
        reading: flags.reading(),
        state: flags.state.as_deref(),
        identity: Identity::new("changes --online", has_by, settings, json!({}))?,
        has_plot: plot.is_some(),
    };
    let Some(mut run) = Run::start(job)? else {
        return Ok(());
    };
    let mut watcher = Watcher {
        fresh,
        gate: &flags.gate,
        out: BufWriter::new(run.output()?),
        sketches: plot.as_ref().map(|_| Sketches::default()),
        count: 0,
    };
    run.follow(&mut watcher).or_else(|error| {
        // A reader that stops early, as `head` does, must not turn a failed gate into a pass.
        let kept = if failure::is_closed_pipe(&error) {
            watcher.count
        } else {
            0
        };
        flags.gate.verdict(kept).and(Err(error))
    })?;
    if let Some((file, sketches)) = plot.zip(watcher.sketches) {
        let (input, streams) = (&run.input, run.streams.all());
        let panel = |(stream, backdrop, marks): &(usize, Backdrop, Vec<f64>)| {
            let marks = picture::change_marks(marks.iter().copied());
            backdrop.panel(input, 0, &streams[*stream].0).with(marks)
        };
        picture::save(
            &file,
            "Changes in",
            input,
            streams.len(),
            sketches.iter().map(panel),
        )?;
    }
    run.finish()?;
    flags.gate.verdict(watcher.count)
}

struct Watcher<'a> {
    fresh: OnlineDetector,
    gate: &'a Gate,
    out: BufWriter<Box<dyn Write + Send>>,
    /// With the steps at which changes start.
    sketches: Option<Sketches<Vec<f64>>>,
    /// Of the changes that were printed.
    count: u64,
}

impl Follower for Watcher<'_> {
    type Model = Watch;

    fn start(&self) -> Watch {
        Watch::new(self.fresh.clone())
    }

    fn step(&mut self, input: &Input, row: Row, watch: &mut Watch) -> Result<()> {
        let (step, value, time) = (watch.steps(), row.values[0], input.time()?);
        let marks = Marks {
            time,
            label: input.label()?,
            passed_over: row.passed_over,
        };
        let change = watch.step(marks, value).map_err(|error| match error {
            Error::Value { allowed, .. } => input.value_error(row.nth, allowed),
            other => other.into(),
        })?;
        let starts = (self.sketches.as_mut()).and_then(|s| s.push(row.stream, step, time, value));
        let Some(mut change) = change.filter(|c| self.gate.keeps(&[c.before], &[c.after])) else {
            return Ok(());
        };
        let start = change.index;
        if let Some(starts) = starts {
            starts.push(start as f64);
        }
        for step in [
            &mut change.index,
            &mut change.earliest,
            &mut change.latest,
            &mut change.detected_at,
        ] {
            *step = watch.index_of(*step);
        }
        let line = Line {
            stream: row.name,
            change,
            time: watch.time_of(start),
            detected_time: time,
            label: watch.label_of(start),
        };
        self.count += 1;
        Ok(output::json_line(&mut self.out, &line)?)
    }

    fn flush(&mut self, _: bool) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
