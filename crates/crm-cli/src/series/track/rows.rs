//! The rows that `crm track` writes.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::model::Model;
use crate::output::CsvWriter;
use crate::series::labels::Labels;
use crate::series::run;

const BATCH_ROWS: usize = 2048;
const NAMES: [&str; 5] = ["value", "estimate", "sd", "run_length", "ln_predictive"];
const DETAIL_NAMES: [&str; 6] = [
    "forecast",
    "forecast_low",
    "forecast_high",
    "change_probability",
    "learning_rate",
    "hazard",
];

/// A filter's answer to one value. NaN stands for what is missing.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub stream: usize,
    pub index: u64,
    pub value: f64,
    pub estimate: f64,
    pub sd: f64,
    run_length: f64,
    ln_predictive: f64,
}

impl Step {
    /// Reads `model`, which has just seen `row`.
    #[inline]
    pub fn new(row: &run::Row, model: &Model) -> Self {
        let [estimate, sd, run_length, ln_predictive] = model.summary();
        Self {
            stream: row.stream,
            index: (model.steps() - 1).saturating_add(row.passed_over),
            value: row.values[0],
            estimate,
            sd,
            run_length,
            ln_predictive,
        }
    }

    /// In the order of [`NAMES`].
    fn numbers(&self) -> [f64; 5] {
        [
            self.value,
            self.estimate,
            self.sd,
            self.run_length,
            self.ln_predictive,
        ]
    }
}

/// Rows on their way to the writer.
#[derive(Debug)]
pub struct Batch {
    steps: Vec<Step>,
    details: Vec<[f64; 6]>,
    times: Labels,
    streams: Labels,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            steps: Vec::with_capacity(BATCH_ROWS),
            details: Vec::new(),
            times: Labels::default(),
            streams: Labels::default(),
        }
    }
}

impl Batch {
    #[inline]
    pub fn add(&mut self, step: Step, time: Option<&str>, stream: Option<&str>) {
        self.steps.push(step);
        self.times.extend(time);
        self.streams.extend(stream);
    }

    pub fn add_details(&mut self, details: [f64; 6]) {
        self.details.push(details);
    }

    pub fn is_full(&self) -> bool {
        self.steps.len() == BATCH_ROWS
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.steps.iter().enumerate().map(|(position, step)| Row {
            step,
            details: self.details.get(position).map_or(&[], |details| details),
            time: self.times.get(position),
            stream: self.streams.get(position),
        })
    }
}

pub struct Row<'a> {
    pub step: &'a Step,
    details: &'a [f64],
    pub time: Option<&'a str>,
    stream: Option<&'a str>,
}

impl Row<'_> {
    pub fn write_csv(&self, out: &mut CsvWriter<impl Write>) -> io::Result<()> {
        out.integer(self.step.index).text(self.time.unwrap_or(""));
        for &number in self.step.numbers().iter().chain(self.details) {
            out.float(number);
        }
        if let Some(stream) = self.stream {
            out.text(stream);
        }
        out.end_row()
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("index", &self.step.index)?;
        map.serialize_entry("time", &self.time)?;
        let numbers = self.step.numbers();
        let names = NAMES.iter().chain(&DETAIL_NAMES);
        for (name, number) in names.zip(numbers.iter().chain(self.details)) {
            map.serialize_entry(name, number)?;
        }
        if let Some(stream) = self.stream {
            map.serialize_entry("stream", stream)?;
        }
        map.end()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub is_json: bool,
    pub has_header: bool,
    pub has_details: bool,
    pub has_streams: bool,
}

impl Layout {
    pub fn header(self) -> Vec<&'static str> {
        let details = DETAIL_NAMES.into_iter().filter(|_| self.has_details);
        let names = ["index", "time"].into_iter().chain(NAMES).chain(details);
        names.chain(self.has_streams.then_some("stream")).collect()
    }
}
