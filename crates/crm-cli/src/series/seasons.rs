//! `--season`, and how periods are written.

use delta_mix::changes::{Error, Period};

use crate::failure::Usage;

const YEAR: f64 = 365.2425 * 86_400.0;

#[derive(Debug, clap::Args)]
pub struct SeasonFlag {
    /// A season's period, in rows or as a duration such as 1d, or none; may be repeated
    /// [default: found from the data]
    #[arg(long, value_name = "P", value_parser = period, allow_hyphen_values = true)]
    season: Vec<Given>,
}

/// A period, or nothing for `none`.
#[derive(Clone, Debug)]
struct Given(Option<Period>);

fn period(text: &str) -> Result<Given, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Given(None));
    }
    let years = || Some(text.strip_suffix('y')?.trim().parse::<f64>().ok()? * YEAR);
    let duration = || Some(crm_table::parse_duration(text).ok()?.as_secs_f64());
    let seconds = || years().or_else(duration).map(Period::Seconds);
    (text.parse().ok().map(Period::Rows).or_else(seconds))
        .map(|period| Given(Some(period)))
        .ok_or("must be a number of rows, a duration such as 90m, 1d or 1y, or none")
}

impl SeasonFlag {
    /// The values as a state file records them.
    pub fn typed(&self) -> Option<Vec<String>> {
        let text = |given: &Given| match given.0 {
            None => "none".into(),
            Some(Period::Rows(rows)) => rows.to_string(),
            Some(Period::Seconds(seconds)) => duration(seconds),
        };
        (!self.season.is_empty()).then(|| self.season.iter().map(text).collect())
    }

    /// The periods that were given, unless they are to be found.
    pub fn periods(&self) -> Result<Option<Vec<Period>>, Usage> {
        let periods: Vec<_> = self.season.iter().filter_map(|given| given.0).collect();
        if !periods.is_empty() && periods.len() < self.season.len() {
            return Err(Usage("--season none cannot go with a period".into()));
        }
        Ok((!self.season.is_empty()).then_some(periods))
    }
}

/// An error of the detectors, in terms of the flag that it concerns.
pub fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::NoTimes(_) => Usage(
            "--season is a duration, but the rows have no dates or times; give it in rows".into(),
        )
        .into(),
        Error::Seasons(_) => Usage(format!("--season: {error}")).into(),
        other => other.into(),
    }
}

/// `seconds` as `--season` would take it.
pub fn duration(seconds: f64) -> String {
    const UNITS: [(&str, f64); 5] = [
        ("y", YEAR),
        ("d", 86_400.0),
        ("h", 3600.0),
        ("m", 60.0),
        ("s", 1.0),
    ];
    let is_whole = |count: f64| count > 0.5 && (count / count.round() - 1.0).abs() < 1e-6;
    let whole = UNITS.into_iter().find(|unit| is_whole(seconds / unit.1));
    let (name, size) = whole.unwrap_or(UNITS[if seconds > 60_000.0 { 2 } else { 4 }]);
    format!("{}{name}", (seconds / size * 1e3).round() / 1e3)
}
