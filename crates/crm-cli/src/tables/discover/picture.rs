//! The number of features against the number of observations: seen, fitted and forecast.

use anyhow::Result;
use crm_infer::discovery::{Discovery, Tally};

use super::PROBABILITY;
use crate::plot::{Axis, Chart, Color, Layer, Panel};

const STEPS: u32 = 32;

pub fn chart(tally: &Tally, fit: &Discovery, ahead: u64) -> Result<Chart> {
    let (seen, features) = (tally.observations(), tally.features() as f64);
    let (mut found, mut fitted, mut means, mut spans) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for count in steps(seen) {
        found.push((count as f64, tally.rarefied(count)));
        fitted.push((count as f64, fit.process().features(count)?));
    }
    for count in steps(ahead) {
        let (at, forecast) = ((seen + count) as f64, fit.forecast(count, PROBABILITY)?);
        means.push((at, features + forecast.mean));
        spans.push((at, features + forecast.low, features + forecast.high));
    }
    let panel = Panel::new(
        Axis::linear("observations"),
        Axis::linear("distinct features"),
    )
    .with(
        Layer::points(found)
            .with_color(Color::Gray)
            .with_name("seen, in random order"),
    )
    .with(Layer::line(fitted).with_name("fitted"))
    .with(
        Layer::band(spans)
            .with_color(Color::Nth(1))
            .with_name("90% interval"),
    )
    .with(
        Layer::line(means)
            .with_color(Color::Nth(1))
            .with_name("forecast"),
    );
    Ok(Chart::new("Features found, and still to come", [panel]))
}

/// Whole numbers from 0 to `last`, closer together at the start, where the curves bend.
fn steps(last: u64) -> Vec<u64> {
    let share = |step| (f64::from(step) / f64::from(STEPS)).powi(2);
    let mut steps: Vec<u64> = (0..=STEPS)
        .map(|step| (last as f64 * share(step)).ceil() as u64)
        .collect();
    steps.dedup();
    steps
}
