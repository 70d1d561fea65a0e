//! `crm rates`: the best fixed learning rates for a level that jumps.

use anyhow::Result;
use delta_mix::analysis::{BestRates, Horizon, LevelModel, MAX_BEST_RATES};

use crate::count;
use crate::output::{self, TextTable, number};
use crate::plot::{Axis, Chart, Color, Layer, Panel, PlotFlag};
use crate::progress::Progress;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  crm rates --hazard 0.01 --noise 1 --prior-sd 3 --nodes 3")]
pub struct Rates {
    /// The chance of a change at each step
    #[arg(long, value_name = "H", allow_hyphen_values = true)]
    hazard: f64,
    /// The standard deviation of the noise
    #[arg(long, value_name = "SD", allow_hyphen_values = true)]
    noise: f64,
    /// The standard deviation of the levels that changes lead to
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    prior_sd: f64,
    /// The mean of those levels, on which the long run does not depend
    #[arg(
        long,
        value_name = "M",
        default_value_t = 0.0,
        allow_hyphen_values = true
    )]
    prior_mean: f64,
    /// The number of delta rules
    #[arg(long, default_value_t = 1, allow_hyphen_values = true)]
    #[arg(value_parser = count::within(1..=MAX_BEST_RATES as u64))]
    nodes: u64,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
}

impl Rates {
    pub fn run(self) -> Result<()> {
        let model = LevelModel::new(self.hazard, self.noise, self.prior_sd)?;
        let model = model.with_prior_mean(self.prior_mean)?;
        let plot = self.plot.file(&[])?;
        let progress = Progress::new("searching", None);
        let best = model.best_rates(self.nodes as usize)?;
        drop(progress);
        if let Some(file) = plot {
            self.chart(&model, &best)?.save(&file)?;
        }
        if self.json {
            output::print_json(&best)?;
        } else {
            output::print(table(&best))?;
        }
        Ok(())
    }

    fn chart(&self, model: &LevelModel, best: &BestRates) -> Result<Chart> {
        const POINTS: u32 = 120;
        let slowest = best
            .rates
            .iter()
            .fold(0.01, |low, rate| f64::min(low, rate / 10.0));
        let point = |step: u32| {
            let rate = slowest.powf(f64::from(step) / f64::from(POINTS)).max(1e-15);
            Ok((rate, model.rule_error(rate, Horizon::LongRun)?))
        };
        let curve: Vec<_> = (0..=POINTS).map(point).collect::<Result<_>>()?;
        let chosen = best
            .rates
            .iter()
            .map(|&rate| (rate, best.mean_squared_error));
        let mut panel = Panel::new(Axis::log("learning rate"), Axis::log("mean squared error"))
            .with(Layer::line(curve).with_name("one rule"))
            .with(Layer::line(chosen.clone()).with_color(Color::Nth(1)))
            .with(
                Layer::points(chosen)
                    .with_color(Color::Nth(1))
                    .with_name("best rates"),
            );
        if let Some(exact) = best.exact_mean_squared_error {
            let line = Layer::horizontal([exact]).with_color(Color::Nth(2));
            panel = panel.with(line.with_name("exact filter"));
        }
        let [hazard, noise, sd] = [self.hazard, self.noise, self.prior_sd].map(number);
        let title = format!("Forecast error at hazard {hazard}, noise {noise} and prior sd {sd}");
        Ok(Chart::new(title, [panel]))
    }
}

fn table(best: &BestRates) -> TextTable {
    let (error, exact) = (best.mean_squared_error, best.exact_mean_squared_error);
    let rates: Vec<_> = best.rates.iter().map(|&rate| number(rate)).collect();
    let ratio = number(exact.map_or(f64::NAN, |exact| error / exact));
    let mut table = TextTable::new(["filter", "rates", "mean squared error", "times exact"]);
    table.row(["fixed", &rates.join(","), &number(error), &ratio]);
    if let Some(exact) = exact {
        table.row(["exact", "", &number(exact), "1"]);
    }
    table
}
