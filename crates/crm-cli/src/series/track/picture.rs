//! The plot of `crm track`: the values, the estimate and its band.

use anyhow::Result;

use super::rows::Step;
use crate::output::OutputFile;
use crate::plot::{Envelope, Layer};
use crate::series::input::Input;
use crate::series::picture::{self, Backdrop, Sketches};

/// What is drawn over a stream's values.
#[derive(Debug, Default)]
struct Estimates {
    middle: Envelope,
    band: Envelope,
}

#[derive(Debug, Default)]
pub struct Pictures(Sketches<Estimates>);

impl Pictures {
    pub fn add(&mut self, step: &Step, time: Option<&str>) {
        if let Some(estimates) = self.0.push(step.stream, step.index, time, step.value) {
            let reach = 2.0 * step.sd;
            estimates.middle.push(step.estimate);
            estimates
                .band
                .push_range(step.estimate - reach, step.estimate + reach);
        }
    }

    pub fn save<T>(&self, file: &OutputFile, input: &Input, streams: &[(String, T)]) -> Result<()> {
        let panel = |(stream, backdrop, estimates): &(usize, Backdrop, Estimates)| {
            let start = backdrop.start as f64;
            let middle = estimates.middle.spans(start);
            let line = middle.flat_map(|(x, low, high)| [(x, low), (x, high)]);
            (backdrop.panel(input, 0, &streams[*stream].0))
                .with(Layer::band(estimates.band.spans(start)).with_name("± 2 sd"))
                .with(Layer::line(line).with_name("estimate"))
        };
        picture::save(
            file,
            "Tracking",
            input,
            streams.len(),
            self.0.iter().map(panel),
        )
    }
}
