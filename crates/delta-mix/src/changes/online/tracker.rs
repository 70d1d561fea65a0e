//! Estimates and forecasts from the model of the detectors.

use super::follower::{Follower, WARM_UP};
use super::running::Running;
use crate::changes::filter::Belief;
use crate::changes::model::{Component, Link};
use crate::changes::settings::Settings;
use crate::changes::{Error, Period};
use crate::family::{AnyFamily, Gaussian};
use crate::{Filter, Forecast};

/// A filter that is taken over answers for this many values, while the model is being learned.
const HANDOVER: u64 = 64;
/// The values that the recent mean of the noise rests on.
const RECENT: f64 = 32.0;
/// How far a value outside the forecast's interval widens the next ones, as a logarithm.
const WIDENING: f64 = 0.03;

/// Follows a signal with seasons, drift and any kind of noise, and has nothing to tune.
///
/// Where a [`Filter`] has a level that jumps, this has the whole model of [`changes`](crate::changes),
/// and learns it as [`OnlineDetector`](super::OnlineDetector) does. So its forecast knows a season
/// once two or three cycles have passed. It keeps some thousands of values to do so.
///
/// ```
/// use delta_mix::Tracker;
///
/// let mut tracker = Tracker::new();
/// for day in 0..68_u32 {
///     let noise = f64::from(day.pow(3).wrapping_mul(2_654_435_761) >> 24) / 256.0;
///     let visits = if day % 7 < 5 { 100.0 } else { 40.0 };
///     tracker.step_at(86_400.0 * f64::from(day), visits + noise)?;
/// }
/// // Today is the fifth day of the week.
/// assert!(tracker.estimate().is_some_and(|today| (today - 100.5).abs() < 1.0));
/// assert!(tracker.forecast().is_some_and(|tomorrow| 39.0 < tomorrow.low && tomorrow.high < 42.0));
/// # Ok::<(), delta_mix::changes::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(
        into = "super::stored::StoredTracker",
        try_from = "super::stored::StoredTracker"
    )
)]
pub struct Tracker {
    pub(super) settings: Settings,
    pub(super) steps: u64,
    pub(super) follower: Follower,
    pub(super) warm_up: Option<WarmUp>,
    pub(super) latest: Latest,
}

/// The filter that answers until there is a model, on (value − origin) / unit.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct WarmUp {
    filter: Box<Filter>,
    origin: Option<f64>,
    unit: Option<f64>,
    until: u64,
}

/// What is kept of the latest steps.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Latest {
    /// The steps of the clock since the last value.
    idle: f64,
    ln_predictive: Option<f64>,
    /// The logarithm of the factor on the interval that keeps its coverage, as in adaptive conformal
    /// inference ([Gibbs and Candès, 2021](https://arxiv.org/abs/2106.00170)).
    widening: f64,
    /// The largest value so far.
    largest: f64,
    /// The recent mean of the noise, which differs from its law's if a change has ended a skew.
    noise_mean: f64,
}

impl Default for Tracker {
    fn default() -> Self {
        Self::new()
    }
}

/// A tracker that goes on where `filter` stopped. The filter answers until the model is learned.
impl From<Filter> for Tracker {
    fn from(filter: Filter) -> Self {
        let steps = filter.steps();
        let warm_up = WarmUp {
            filter: Box::new(filter),
            origin: Some(0.0),
            unit: Some(1.0),
            until: HANDOVER,
        };
        Self {
            steps,
            warm_up: Some(warm_up),
            ..Self::new()
        }
    }
}

impl Tracker {
    /// The share of values that the interval of a [`forecast`](Self::forecast) holds.
    pub const COVERAGE: f64 = super::running::COVERAGE;

    /// A tracker at the start of a stream.
    pub fn new() -> Self {
        let filter = Box::new(Filter::adaptive(AnyFamily::Gaussian(Gaussian::new())));
        let warm_up = Some(WarmUp {
            filter,
            origin: None,
            unit: None,
            until: WARM_UP as u64,
        });
        Self {
            settings: Settings::DEFAULT,
            steps: 0,
            follower: Follower::default(),
            warm_up,
            latest: Latest::default(),
        }
    }

    /// Fits these seasons, as [`Detector::with_seasons`](super::Detector::with_seasons) does.
    ///
    /// # Errors
    /// As there.
    pub fn with_seasons(self, periods: &[Period]) -> Result<Self, Error> {
        Ok(Self {
            settings: self.settings.with_seasons(periods)?,
            ..self
        })
    }

    /// Observes the next of equally spaced values, or NaN for a missing one.
    ///
    /// # Errors
    /// [`Error::Value`] for an infinity, and [`Error::NoTimes`] if a season was given in seconds. The
    /// tracker is then as it was.
    pub fn step(&mut self, value: f64) -> Result<(), Error> {
        self.observe(None, value)
    }

    /// Observes a value at `time`, in seconds.
    ///
    /// # Errors
    /// [`Error::Value`] or [`Error::Time`] for an infinity. The tracker is then as it was.
    pub fn step_at(&mut self, time: f64, value: f64) -> Result<(), Error> {
        self.observe(Some(time), value)
    }

    fn observe(&mut self, time: Option<f64>, value: f64) -> Result<(), Error> {
        let (index, follower) = (self.steps, &mut self.follower);
        let time = self.settings.check_row(index, time, &[value])?;
        self.steps += 1;
        self.warm_up
            .take_if(|warm_up| follower.count >= warm_up.until && follower.running.is_some());
        self.latest.ln_predictive = self
            .warm_up
            .as_mut()
            .and_then(|warm_up| warm_up.step(value));
        if !follower.is_reading(index, value) {
            self.latest.idle = follower.running.as_ref().map_or(0.0, |running| {
                follower.history.reach(&running.clock, index, time).1
            });
            return Ok(());
        }
        (self.latest.idle, self.latest.largest) = (0.0, self.latest.largest.max(value));
        let row = follower.push(index, time, value);
        if let Some((running, row)) = follower
            .running
            .as_deref()
            .zip(row)
            .filter(|(running, _)| !running.model.transform.link.is_discrete())
        {
            let belief = running.mixture.belief(&running.model, row.gap, row.season);
            let nearest = |part: &&Component| (row.value - belief.mean - part.mean).abs().to_bits();
            let mode = running
                .model
                .noise
                .0
                .iter()
                .min_by_key(nearest)
                .map_or(0.0, |part| part.mean);
            self.latest.noise_mean += (mode - self.latest.noise_mean) / RECENT;
            let [low, high] = interval(running, &belief, self.latest.widening);
            let miss = f64::from(!(low..=high).contains(&row.value)) - (1.0 - Self::COVERAGE);
            self.latest.widening = (self.latest.widening
                + WIDENING.max(4.0 / (follower.count as f64 + 10.0)) * miss)
                .clamp(-1.0, 2.0);
        }
        let ln_unit = follower
            .running
            .as_deref()
            .map(|running| running.model.transform)
            .map(|g| {
                if g.link.is_discrete() {
                    0.0
                } else {
                    g.unit_at(value).ln()
                }
            });
        let density = follower.filter(row, &self.settings);
        if self.warm_up.is_none() {
            self.latest.ln_predictive = density
                .zip(ln_unit)
                .map(|(density, ln_unit)| density - ln_unit)
                .filter(|density| density.is_finite());
        }
        follower.confirm(&self.settings);
        Ok(())
    }

    /// The number of steps so far, missing values included.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The model and what it believes `ahead` steps on, unless it is not yet learned.
    #[inline]
    fn belief(&self, ahead: f64) -> Result<(&Running, Belief), Option<&WarmUp>> {
        let running = self
            .follower
            .running
            .as_deref()
            .filter(|_| self.warm_up.is_none())
            .ok_or(self.warm_up.as_ref())?;
        let gap = self.latest.idle + ahead;
        let position = self.follower.history.positions.last().unwrap_or(&0.0) + gap;
        Ok((
            running,
            running
                .mixture
                .belief(&running.model, gap, running.model.season_at(position)),
        ))
    }

    /// The posterior mean of the signal at the latest step, with its season and drift, and its
    /// standard deviation. There is no mean before the first value, and no deviation until two differ.
    pub fn estimate_and_sd(&self) -> (Option<f64>, Option<f64>) {
        match self.belief(0.0) {
            Ok((running, belief)) => {
                let mean = self.capped(running, self.expected(running, belief));
                (
                    Some(mean),
                    Some(
                        (belief.variance.sqrt() * running.model.transform.unit_at(mean))
                            .min(f64::MAX),
                    )
                    .filter(|_| !running.model.transform.is_constant()),
                )
            }
            Err(warm_up) => {
                let sd = warm_up.and_then(|w| Some(w.filter.sd()? * w.unit?.abs()));
                (
                    warm_up.and_then(|w| Some(w.restored(w.filter.estimate()?))),
                    sd.filter(|&sd| sd > 0.0),
                )
            }
        }
    }

    /// The mean of a value. The noise's law gives its mean, unless the recent values deny it.
    fn expected(&self, running: &Running, mut belief: Belief) -> f64 {
        let noise = &running.model.noise;
        let difference = self.latest.noise_mean - noise.mean();
        // Three standard errors, for a delta rule of this rate.
        if difference.powi(2) > 4.5 * noise.variance(0.0) / RECENT {
            belief.mean += difference;
        }
        running.model.expected(&belief)
    }

    /// Under the logarithm a wide law has absurd ends, so nothing is put past twice the largest value.
    fn capped(&self, running: &Running, value: f64) -> f64 {
        let most = (2.0 * self.latest.largest).min(f64::MAX);
        match running.model.transform.link {
            Link::Log { .. } => value.min(most).max(0.0),
            _ => value,
        }
    }

    /// The first half of [`estimate_and_sd`](Self::estimate_and_sd).
    pub fn estimate(&self) -> Option<f64> {
        self.estimate_and_sd().0
    }

    /// The log density, or for counts the log probability, that the latest value had before it was
    /// seen. There is none for a missing value, or for one that came before the noise had shown itself.
    pub fn ln_predictive(&self) -> Option<f64> {
        self.latest.ln_predictive
    }

    /// The next value, one usual step on. Its interval holds [`COVERAGE`](Self::COVERAGE) of the
    /// values in the long run, or more where they are a few whole numbers.
    pub fn forecast(&self) -> Option<Forecast> {
        let (running, belief) = match self.belief(1.0) {
            Ok(known) => known,
            Err(warm_up) => return warm_up?.forecast(),
        };
        let (transform, mean) = (running.model.transform, self.expected(running, belief));
        let whole = |end: f64| match transform.link {
            Link::Binary => end.round().clamp(0.0, 1.0),
            Link::Counts => end.round().max(0.0),
            _ => end,
        };
        let widening = if transform.link.is_discrete() {
            0.0
        } else {
            self.latest.widening
        };
        let [low, high] = interval(running, &belief, widening).map(|end| {
            if transform.is_constant() {
                mean
            } else {
                transform.invert(whole(end))
            }
        });
        let sd = ((belief.variance + belief.noise + running.model.noise.variance(belief.scale))
            .sqrt()
            * transform.unit_at(mean))
        .min(f64::MAX);
        let [mean, sd, low, high] =
            [mean, sd, low, high].map(|number| self.capped(running, number));
        Some(Forecast {
            mean,
            sd,
            low,
            high,
        })
    }

    /// The expected number of steps in the current segment, counting the latest.
    pub fn run_length(&self) -> f64 {
        self.either(Filter::run_length, |running| {
            self.mean_of_ages(running, |age| age).max(1.0)
        })
    }

    /// The probability that one of the latest `within` steps opened a new segment.
    pub fn change_probability(&self, within: u64) -> f64 {
        let of_model = |running: &_| {
            self.mean_of_ages(running, |age| u64::from(age <= within))
                .min(1.0)
        };
        self.either(|filter| filter.change_probability(within), of_model)
    }

    /// The mean over the nodes of a function of the steps since their last change.
    #[inline]
    fn mean_of_ages(&self, running: &Running, of_age: impl Fn(u64) -> u64) -> f64 {
        let age = |at| {
            self.steps
                .saturating_sub(running.row_of(&self.follower.history, at))
        };
        running.mixture.mean_over_changes(|at| of_age(age(at)))
    }

    /// The share of the latest error that the estimate took up.
    pub fn learning_rate(&self) -> f64 {
        self.either(Filter::learning_rate, |_| {
            self.belief(1.0).map_or(0.0, |(_, belief)| {
                belief.variance / (belief.variance + belief.noise)
            })
        })
        .min(1.0)
    }

    /// The chance of a change at the next step.
    pub fn hazard(&self) -> f64 {
        self.either(Filter::hazard, |running| (-running.cost).exp())
    }

    fn either(
        &self,
        of_filter: impl FnOnce(&Filter) -> f64,
        of_model: impl FnOnce(&Running) -> f64,
    ) -> f64 {
        match (&self.warm_up, &self.follower.running) {
            (Some(warm_up), _) => of_filter(&warm_up.filter),
            (None, running) => running.as_deref().map_or(f64::NAN, of_model),
        }
    }
}

/// The ends of the forecast's interval, in the model's units.
#[inline]
fn interval(running: &Running, belief: &Belief, widening: f64) -> [f64; 2] {
    let [low, high] = running.quantiles;
    let (sd, reach) = (
        (belief.variance + belief.noise).sqrt(),
        0.5 * (high - low) * (1.0 + widening * (1.0 + 0.5 * widening)),
    );
    [-reach, reach].map(|reach| belief.mean + sd * (0.5 * (low + high) + reach))
}

impl WarmUp {
    /// Returns the log density that `value` had.
    fn step(&mut self, value: f64) -> Option<f64> {
        if !value.is_nan() {
            let distance = 0.5 * value - 0.5 * *self.origin.get_or_insert(value);
            self.unit = self.unit.or((distance != 0.0).then_some(distance.abs()));
        }
        let standard = 2.0
            * ((0.5 * value - 0.5 * self.origin.unwrap_or(0.0)) / self.unit.unwrap_or(1.0))
                .clamp(-1e300, 1e300);
        let had_spread = self.filter.sd().is_some_and(|sd| sd > 0.0);
        self.filter.step(standard).ok()?;
        Some(
            self.filter
                .ln_predictive()
                .filter(|density| had_spread && density.is_finite())?
                - self.unit?.ln(),
        )
    }

    fn restored(&self, standard: f64) -> f64 {
        (self.origin.unwrap_or(0.0) + self.unit.unwrap_or(0.0) * standard).clamp(f64::MIN, f64::MAX)
    }

    fn forecast(&self) -> Option<Forecast> {
        let Forecast {
            mean,
            sd,
            low,
            high,
        } = self.filter.forecast(Tracker::COVERAGE).ok()?;
        let [mean, low, high] = [mean, low, high].map(|standard| self.restored(standard));
        Some(Forecast {
            mean,
            sd: sd * self.unit.unwrap_or(0.0),
            low,
            high,
        })
    }
}
