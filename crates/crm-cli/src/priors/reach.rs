//! `crm plan -k`: how many observations a level serves.

use anyhow::Result;
use crm_bounds::{Error, Method, Prior};
use serde::Serialize;

use super::plan::reason;
use crate::output::{self, TextTable};

#[derive(Serialize)]
struct Report {
    level: u64,
    options: Vec<Reach>,
}

#[derive(Serialize)]
struct Reach {
    rep: Method,
    observations: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

pub fn run(prior: &Prior, level: u64, tolerance: f64, is_json: bool) -> Result<()> {
    let reach = |rep| match prior
        .error_model(rep)
        .and_then(|model| model.most_observations(level, tolerance))
    {
        Ok(observations) => Ok(Reach {
            rep,
            observations: Some(observations),
            reason: None,
        }),
        Err(error @ Error::Parameter(_)) => Err(error),
        Err(error) => Ok(Reach {
            rep,
            observations: None,
            reason: Some(reason(&error)),
        }),
    };
    let mut options = prior.methods().map(reach).collect::<Result<Vec<_>, _>>()?;
    options.sort_by_key(|option| std::cmp::Reverse(option.observations));
    if is_json {
        return Ok(output::print_json(&Report { level, options })?);
    }
    let mut table = TextTable::new(["representation", "observations", ""]);
    for Reach {
        rep,
        observations,
        reason,
    } in options
    {
        table.row([
            rep.name().into(),
            observations.map_or("-".into(), |n| n.to_string()),
            reason.unwrap_or_default(),
        ]);
    }
    Ok(output::print(table)?)
}
