//! The gamma-Poisson example: plan, draw, and check the bound by simulation.

use std::fmt;

use anyhow::Result;
use crm_bounds::crm_core::{GammaProcess, Poisson};
use crm_bounds::{Bound, Check, Method, Prior};
use rand::RngExt;
use rand::rngs::ChaCha12Rng;
use serde::Serialize;

use crate::output::{TextTable, number};
use crate::priors::plan_table;

const OBSERVATIONS: u64 = 100;
const TOLERANCE: f64 = 0.01;

#[derive(Serialize)]
pub struct Report {
    #[serde(skip)]
    plan: TextTable,
    level: u64,
    weights: Vec<f64>,
    bound: Bound,
    check: Check,
}

impl Report {
    pub fn new(rng: &mut ChaCha12Rng) -> Result<Self> {
        let prior = Prior::new(GammaProcess::new(1.0, 1.0, 0.0)?, Poisson)?;
        let choice = prior.choose(Method::Bondesson, OBSERVATIONS, TOLERANCE)?;
        Ok(Self {
            plan: plan_table(&prior.plan(OBSERVATIONS, TOLERANCE)?),
            level: choice.level,
            weights: rng.sample(choice.sampler()?).weights(),
            bound: prior.bound(choice.method, OBSERVATIONS, choice.level)?,
            check: prior.check(choice.method, OBSERVATIONS, choice.level, 50_000, rng)?,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            plan,
            level,
            weights,
            bound,
            check,
        } = self;
        let first: Vec<String> = weights.iter().take(5).copied().map(number).collect();
        let mut table =
            TextTable::new(["chance that some observation uses a removed atom", "", ""]);
        table.row([
            "simulated".into(),
            number(check.rate),
            format!("± {:.5}, from {} draws", check.standard_error, check.draws),
        ]);
        for (name, value) in [
            ("our bound", Some(bound.error)),
            ("the published theorem", bound.theorem),
            ("its closed form", bound.closed_form),
        ] {
            table.row([name.into(), number(value.unwrap_or(f64::NAN))]);
        }
        write!(
            f,
            "A gamma process has infinitely many atoms. How many do {OBSERVATIONS} Poisson observations need,\n\
             for an error of at most {TOLERANCE}?\n\n{plan}\n\
             One draw of Bondesson's series at level {level}: {}, ...\n\n{table}",
            first.join(", "),
        )
    }
}
