//! Fits the model and its changes to a series.
//!
//! Every explanation gets one score: the log probability that the filter gives the values, less the
//! costs of its changes and parameters. Learning the model and finding the changes take turns, from
//! a few starts, and the best score wins. A long series is learned on a stretch of it first.

mod explanation;
mod race;
pub mod search;
mod start;
mod trace;
mod tune;

pub use explanation::Explanation;
pub use trace::Trace;

use super::model::{Model, Transform};
use super::series::Series;
use crate::FamilyKind;
use crate::season::{self, Periods, Season};

/// The values on which the starts compete, and the cycles of the longest season that they must hold.
const STRETCH: usize = 2048;
const STRETCH_CYCLES: f64 = 4.0;
/// If the whole series gains this many nats on what the stretch taught, it is learned in full.
const MISLED: f64 = 30.0;

/// The best explanation of a series that is not empty. The stretch that is learned first lies
/// `focus` of the way along it.
pub fn explain(series: Series, family: FamilyKind, periods: &Periods, focus: f64) -> Explanation {
    let transforms = start::transforms(series, family);
    let is_robust = |transform: &Transform| !transform.link.is_discrete();
    let value = |i| transforms[0].apply(series.values[i]);
    let seasons = season::find(series.positions, &value, periods, is_robust(&transforms[0]));
    let longest = seasons.iter().map(Season::period).fold(0.0, f64::max);
    let length = STRETCH.max((STRETCH_CYCLES * longest) as usize);
    let is_whole = 5 * length > 2 * series.len();
    let length = if is_whole { series.len() } else { length };
    let first = (focus * (series.len() - length) as f64) as usize;
    let stretch = series.slice(first..first + length);

    let mut runners = Vec::new();
    for (i, transform) in transforms.iter().enumerate() {
        let mut all = seasons.clone();
        if i > 0 && !all.is_empty() {
            all = season::fit_alike(
                &seasons,
                stretch.positions,
                transform.apply_all(stretch.values),
                is_robust(transform),
            );
        }
        // A few steps at even distances look like a season, so one that nobody expects must win.
        let expected: Vec<_> = all.iter().filter(|s| s.is_expected()).cloned().collect();
        for seasons in (expected.len() < all.len())
            .then_some(expected)
            .into_iter()
            .chain([all])
        {
            let model = start::plain(stretch, *transform, seasons);
            runners.extend(race::starts(Explanation::new(stretch, model, family)));
        }
    }
    let best = race::race(runners);
    if is_whole {
        best
    } else {
        extended(best, series, family)
    }
}

/// What was learned on a stretch of `series`, carried over to all of it.
fn extended(
    Explanation {
        mut model,
        rows,
        changes,
        ..
    }: Explanation,
    series: Series,
    family: FamilyKind,
) -> Explanation {
    if !model.seasons.is_empty() {
        let (values, link) = (
            model.transform.apply_all(series.values),
            model.transform.link,
        );
        season::refit(
            &mut model.seasons,
            series.positions,
            values,
            !link.is_discrete(),
        );
    }
    // A stretch cannot tell so slow a return from none, and a false one would add up.
    if model.dynamics.memory(rows.len()).is_some() {
        model.dynamics.reversion *= rows.len() as f64 / series.len() as f64;
    }
    let mut whole = Explanation::new(series, start::rescaled(series, model), family);
    whole.search(changes.len() * series.len() / rows.len(), &|cost| cost);
    if race::review(&mut whole) > MISLED {
        race::race(vec![whole.into()])
    } else {
        whole
    }
}

/// `model`, improved on a series in which about `expected` changes are expected.
pub fn update(series: Series, model: Model, family: FamilyKind, expected: usize) -> Explanation {
    let mut explanation = Explanation::new(series, start::rescaled(series, model), family);
    explanation.search(expected, &|cost| cost);
    race::improve(&mut explanation, true);
    explanation
}
