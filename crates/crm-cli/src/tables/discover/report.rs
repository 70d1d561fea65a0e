//! What `crm discover` prints.

use std::fmt::{self, Display};

use anyhow::Result;
use crm_infer::discovery::{self, Discovery, Model, Tally};
use serde::Serialize;

use super::PROBABILITY;
use super::input::Reading;
use crate::output::{TextTable, counted, number};

/// The curve has this many even steps up to the observations seen, and as many beyond.
const STEPS: u64 = 4;

#[derive(Serialize)]
pub struct Report {
    observations: u64,
    features: u64,
    read_as: Reading,
    process: &'static str,
    parameters: Parameters,
    ahead: u64,
    forecast: Forecast,
    good_toulmin: Option<f64>,
    coverage: f64,
    finite_probability: f64,
    total: Option<Forecast>,
    curve: Vec<Point>,
    rare_features_only: bool,
    dispersion: f64,
    #[serde(skip)]
    noun: &'static str,
}

#[derive(Serialize)]
struct Parameters {
    mass: f64,
    #[serde(flatten)]
    shape: Shape,
    discount: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Concentration(f64),
    Rate(f64),
}

#[derive(Serialize)]
struct Forecast {
    mean: f64,
    low: u128,
    high: u128,
}

/// The distinct features in so many observations, with an interval if some are yet to come.
#[derive(Serialize)]
struct Point {
    observations: u64,
    features: f64,
    low: Option<u128>,
    high: Option<u128>,
}

impl From<discovery::Forecast> for Forecast {
    fn from(discovery::Forecast { mean, low, high }: discovery::Forecast) -> Self {
        Self {
            mean,
            low: low as u128,
            high: high as u128,
        }
    }
}

impl Report {
    pub fn new(
        tally: &Tally,
        read_as: Reading,
        (model, fit): (Model, &Discovery),
        ahead: u64,
    ) -> Result<Self> {
        let (observations, features, process) =
            (tally.observations(), tally.features(), fit.process());
        let forecast = fit.forecast(ahead, PROBABILITY)?.into();
        let steps = |last: u64| (1..=STEPS).map(move |step| (step * last).div_ceil(STEPS));
        let seen = |observations| Point {
            observations,
            features: tally.rarefied(observations),
            low: None,
            high: None,
        };
        let mut curve: Vec<_> = steps(observations).map(seen).collect();
        for more in steps(ahead) {
            let Forecast { mean, low, high } = fit.forecast(more, PROBABILITY)?.into();
            let [low, high] = [low, high].map(|new| Some(u128::from(features) + new));
            curve.push(Point {
                observations: observations + more,
                features: features as f64 + mean,
                low,
                high,
            });
        }
        curve.dedup_by_key(|point| point.observations);
        let (name, shape) = match model {
            Model::Beta => (
                "beta",
                Shape::Concentration(process.concentration_or_rate()),
            ),
            Model::Gamma => ("gamma", Shape::Rate(process.concentration_or_rate())),
        };
        Ok(Self {
            observations,
            features,
            read_as,
            process: name,
            parameters: Parameters {
                mass: process.mass(),
                shape,
                discount: process.discount(),
            },
            ahead,
            forecast,
            good_toulmin: tally.good_toulmin(ahead),
            coverage: fit.coverage(),
            finite_probability: fit.finite_probability(),
            total: fit.total(PROBABILITY)?.map(Forecast::from),
            curve,
            rare_features_only: fit.is_of_rare_features(),
            dispersion: tally.dispersion(),
            noun: if tally.is_of_individuals() {
                "individual"
            } else {
                "observation"
            },
        })
    }

    fn curve_table(&self) -> TextTable {
        let mut table = TextTable::new([&format!("{}s", self.noun), "features", "90% interval"]);
        for point in &self.curve {
            let interval = point
                .low
                .zip(point.high)
                .map(|(low, high)| format!("{low} to {high}"));
            table.row([
                point.observations.to_string(),
                number(point.features),
                interval.unwrap_or_default(),
            ]);
        }
        table
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parameters { mass, discount, .. } = self.parameters;
        let (shape_name, shape) = match self.parameters.shape {
            Shape::Concentration(value) => ("concentration", value),
            Shape::Rate(value) => ("rate", value),
        };
        let [mass, shape, discount] = [mass, shape, discount].map(number);
        let Forecast { mean, low, high } = self.forecast;
        let mut table = TextTable::new(["", "new features", "90% interval"]);
        table.row([
            &format!("{} process", self.process),
            &number(mean),
            &format!("{low} to {high}"),
        ]);
        if let Some(estimate) = self.good_toulmin {
            table.row(["Good-Toulmin", &number(estimate)]);
        }
        let (seen, features) = (
            counted(self.observations, self.noun),
            counted(self.features, "feature"),
        );
        writeln!(
            f,
            "Observations: {}. Features: {}.",
            self.read_as.observations, self.read_as.features
        )?;
        writeln!(
            f,
            "{seen} showed {features}. The forecast for {} more:\n\n{table}",
            self.ahead
        )?;
        writeln!(
            f,
            "Coverage: {}% of what the next {} shows is known.",
            number(100.0 * self.coverage),
            self.noun
        )?;
        let finite = 100.0 * self.finite_probability;
        match self.total {
            Some(Forecast { mean, low, high }) => writeln!(
                f,
                "Total: about {} features, from {low} to {high}, if they have an end, which is {finite:.0}% likely.",
                number(mean)
            ),
            None => writeln!(
                f,
                "Total: none, since an end to the features is only {finite:.0}% likely."
            ),
        }?;
        writeln!(f, "\n{}", self.curve_table())?;
        writeln!(
            f,
            "The fit has mass {mass}, {shape_name} {shape} and discount {discount}."
        )?;
        if self.rare_features_only {
            writeln!(
                f,
                "It is a fit to the rare features, since the common ones follow another law."
            )?;
        }
        if self.dispersion > 1.0 {
            let factor = number(self.dispersion.sqrt());
            writeln!(
                f,
                "The observations differ in size, so the interval is {factor} times as wide."
            )?;
        }
        Ok(())
    }
}
