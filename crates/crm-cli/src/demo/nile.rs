//! The Nile's annual flow: track its level, and find where it changed.

use std::fmt;

use anyhow::Result;
use delta_mix::Filter;
use delta_mix::changes::Detector;
use delta_mix::family::Gaussian;
use serde::Serialize;

use crate::output::TextTable;
use crate::table::{Contents, Request, Source, TableFlags};

const NILE: &[u8] = include_bytes!("../../data/nile.csv");
const SHOWN: [&str; 11] = [
    "1880", "1890", "1897", "1898", "1899", "1900", "1901", "1902", "1905", "1930", "1970",
];
/// The flow that one character of a bar stands for.
const BAR_UNIT: f64 = 30.0;

#[derive(Serialize)]
pub struct Report {
    years: Vec<Year>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Year {
    time: String,
    value: f64,
    estimate: f64,
}

#[derive(Serialize)]
struct Change {
    time: String,
    probability: f64,
    before: f64,
    after: f64,
}

impl Report {
    pub fn new() -> Result<Self> {
        let mut table = Source::built_in("nile", NILE)
            .table(&TableFlags::default(), Request::new(Contents::Numbers))?;
        let (mut filter, mut years) = (Filter::adaptive(Gaussian::new()), Vec::new());
        while table.advance()? {
            let value = table.number(1)?.unwrap_or(f64::NAN);
            filter.step(value)?;
            years.push(Year {
                time: table.text(0)?.into(),
                value,
                estimate: filter.estimate().unwrap_or(f64::NAN),
            });
        }
        let flows: Vec<f64> = years.iter().map(|year| year.value).collect();
        let change = |found: &delta_mix::changes::Change| Change {
            time: years[found.index].time.clone(),
            probability: found.probability,
            before: found.before[0],
            after: found.after[0],
        };
        let changes = Detector::new()
            .detect(&flows)?
            .changes
            .iter()
            .map(change)
            .collect();
        Ok(Self { years, changes })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(["year", "flow", "level", ""]);
        for Year {
            time,
            value,
            estimate,
        } in self
            .years
            .iter()
            .filter(|year| SHOWN.contains(&&*year.time))
        {
            table.row([
                time.clone(),
                format!("{value:.0}"),
                format!("{estimate:.0}"),
                "#".repeat((estimate / BAR_UNIT) as usize),
            ]);
        }
        writeln!(
            f,
            "The Nile's flow at Aswan, 1871 to 1970, in 1e8 m³ (Cobb, 1978; public domain)."
        )?;
        writeln!(
            f,
            "A filter with no settings follows its level, a year at a time:\n\n{table}"
        )?;
        self.changes.iter().try_for_each(|Change { time, probability, before, after }| {
            writeln!(f, "Looking back, it changed in {time}, from {before:.0} to {after:.0}, with probability {probability:.2}.")
        })
    }
}
