//! `crm changes --online`: a JSON line for each change, as soon as it is sure.

use std::io::{BufWriter, Write};

use anyhow::Result;
use delta_mix::FamilyKind;
use delta_mix::changes::{Alert, ChangeKind, Error, OnlineDetector, Status};
use serde::Serialize;
use serde_json::json;

use super::Changes;
use super::columns::Move;
use super::gate::Gate;
use super::watch::{Marks, Watch};
use crate::failure;
use crate::output::{self, OutputFile};
use crate::series::input::Input;
use crate::series::picture::{self, Backdrop, Sketches};
use crate::series::run::{Follower, Job, Row, Run};
use crate::series::seasons;
use crate::series::state::Identity;

/// What a state file must agree on.
#[derive(Serialize)]
struct Settings {
    family: FamilyKind,
    sensitivity: f64,
    season: Option<Vec<String>>,
    each: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    status: Status,
    index: u64,
    earliest: u64,
    latest: u64,
    detected_at: u64,
    probability: Option<f64>,
    kind: Option<ChangeKind>,
    #[serde(flatten)]
    levels: Move,
    time: Option<&'a str>,
    detected_time: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
}

pub fn run(flags: &Changes, plot: Option<OutputFile>) -> Result<()> {
    let mut detector = flags.detector()?;
    let settings = Settings {
        family: detector.family(),
        sensitivity: detector.sensitivity(),
        season: flags.season.typed(),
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
    if flags.each {
        detector = detector.with_streams(run.input.columns.values.len());
    }
    let mut watcher = Watcher {
        fresh: detector.into(),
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
    let pending = run
        .streams
        .all()
        .iter()
        .filter_map(|(_, stream)| stream.model.pending());
    let left = pending.filter(|alert| is_shown(&flags.gate, alert)).count() as u64;
    run.finish()?;
    flags.gate.verdict(watcher.count + left)
}

fn is_shown(gate: &Gate, alert: &Alert) -> bool {
    (gate.pending || alert.status == Status::Confirmed)
        && gate.keeps(&alert.moved, &alert.before, &alert.after)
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
        let (step, time) = (watch.steps(), input.time()?);
        let marks = Marks {
            time,
            seconds: row.seconds,
            label: input.label()?,
            passed_over: row.passed_over,
        };
        let alerts = watch.step(marks, row.values).map_err(|error| match error {
            Error::Value {
                column, allowed, ..
            } => input.value_error(row.nth + column, allowed),
            other => seasons::explain(other),
        })?;
        let mut starts =
            (self.sketches.as_mut()).and_then(|s| s.push(row.stream, step, time, row.values[0]));
        for alert in alerts.iter().filter(|alert| is_shown(self.gate, alert)) {
            let is_change = alert.status == Status::Confirmed;
            if is_change {
                self.count += 1;
                starts
                    .iter_mut()
                    .for_each(|starts| starts.push(alert.index as f64));
            }
            let line = Line {
                stream: row.name,
                status: alert.status,
                index: watch.index_of(alert.index),
                earliest: watch.index_of(alert.earliest),
                latest: watch.index_of(alert.latest),
                detected_at: watch.index_of(alert.detected_at),
                probability: alert.probability,
                kind: is_change.then_some(alert.kind),
                levels: Move::new(
                    input,
                    &alert.moved,
                    [&alert.before, &alert.after],
                    &alert.percent,
                ),
                time: watch.time_of(alert.index),
                detected_time: time,
                label: watch.label_of(alert.index),
            };
            output::json_line(&mut self.out, &line)?;
        }
        Ok(())
    }

    fn flush(&mut self, _: bool) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
