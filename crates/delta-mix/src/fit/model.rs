//! The hazard, the noise and the prior by maximum marginal likelihood.

use crm_math::minimize::simplex;

use super::{anchored, logistic, logit};
use crate::family::ConjugateFamily;
use crate::{Error, FamilyKind, Filter, FilterKind, Settings};

/// Settings fitted to a stream.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ModelFit {
    /// The given settings, with the fitted values filled in.
    pub settings: Settings,
    /// The log marginal likelihood of the stream under them.
    pub ln_likelihood: f64,
}

/// How a coordinate of the search moves a parameter from its first guess.
#[derive(Clone, Copy)]
enum Scale {
    Odds,
    Ratio,
    Shift(f64),
}

type Field = fn(&mut Settings) -> &mut Option<f64>;

/// A parameter that was left out.
struct Free {
    field: Field,
    guess: f64,
    scale: Scale,
}

impl Free {
    fn at(&self, x: f64) -> f64 {
        match self.scale {
            Scale::Odds => logistic(logit(self.guess) + x),
            Scale::Ratio => self.guess * x.exp(),
            Scale::Shift(unit) => self.guess + unit * x,
        }
    }
}

/// Fills in the hazard, noise, centre and prior that `settings` leave out, with the values under
/// which its filter gives `values` the highest probability. NaN is a missing value.
///
/// The search starts from what the filter learns online, and takes a few hundred passes. The
/// result does not depend on units. The Gaussian family's shape stays learned online, and a fixed
/// filter's rates and start are not fitted.
///
/// ```
/// use delta_mix::{FamilyKind, Settings, family::Mean, fit, simulate::Generator};
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let family = Mean::new().with_noise(2.0)?.with_prior_mean(50.0)?.with_prior_sd(10.0)?;
/// let stream = Generator::new(family, 0.05, StdRng::seed_from_u64(1))?;
/// let values: Vec<f64> = stream.take(2000).map(|step| step.value).collect();
///
/// let settings = Settings { family: FamilyKind::Mean, ..Settings::default() };
/// let fitted = fit::marginal_likelihood(&settings, &values)?.settings;
/// assert!(fitted.noise.is_some_and(|noise| (noise - 2.0).abs() < 0.2));
/// # Ok::<(), delta_mix::Error>(())
/// ```
///
/// # Errors
/// If the settings are refused, a value is impossible in the family, or no two values differ.
pub fn marginal_likelihood(settings: &Settings, values: &[f64]) -> Result<ModelFit, Error> {
    let mut estimates = vec![0.0; values.len()];
    let mut online = settings.build()?;
    online.run(values, &mut estimates)?;
    let mut present = values.iter().filter(|value| !value.is_nan());
    if present
        .next()
        .is_none_or(|first| present.all(|value| value == first))
    {
        return Err(Error::TooFewValues {
            task: "a fit",
            needs: "two values that differ",
        });
    }
    let free = left_out(settings, &online);
    let settings_at = |point: &[f64]| {
        let mut settings = settings.clone();
        for (parameter, &x) in free.iter().zip(point) {
            *(parameter.field)(&mut settings) = Some(parameter.at(x));
        }
        settings
    };
    let mut ln_likelihood = |point: &[f64]| settings_at(point).build()?.run(values, &mut estimates);
    let start = vec![0.0; free.len()];
    let loss = anchored(&start, |point| {
        ln_likelihood(point).map_or(f64::NAN, |sum| -sum)
    });
    let best = simplex(loss, &start, 0.4, 2e-3)?.point;
    Ok(ModelFit {
        ln_likelihood: ln_likelihood(&best)?,
        settings: settings_at(&best),
    })
}

/// The parameters to fit, each starting from what `online` has learned.
fn left_out(settings: &Settings, online: &Filter) -> Vec<Free> {
    let node = online.prior_node();
    let prior = online.family().estimate(node);
    let usable = |spread: f64| spread.clamp(1e-89, 1e89);
    let (noise, sd) = (
        usable(node.precision.sqrt().recip()),
        usable(prior.variance.sqrt()),
    );
    let mut free = Vec::new();
    let mut add = |field: Field, guess, scale| {
        free.push(Free {
            field,
            guess,
            scale,
        })
    };
    add(|s| &mut s.hazard, online.hazard(), Scale::Odds);
    let (mean, mean_scale, sd) = match settings.family {
        FamilyKind::Gaussian | FamilyKind::Mean => {
            add(|s| &mut s.noise, noise, Scale::Ratio);
            (prior.mean, Scale::Shift(sd), sd)
        }
        FamilyKind::Variance => {
            add(|s| &mut s.centre, node.mean, Scale::Shift(noise));
            (usable(prior.mean), Scale::Ratio, sd)
        }
        // Only a mean of ½ is sure to allow a given standard deviation.
        FamilyKind::Bernoulli if settings.prior_sd.is_some() => (0.5, Scale::Odds, sd),
        FamilyKind::Bernoulli => (prior.mean, Scale::Odds, sd),
        FamilyKind::Poisson => (usable(prior.mean), Scale::Ratio, sd),
    };
    if settings.filter != FilterKind::Fixed {
        add(|s| &mut s.prior_mean, mean, mean_scale);
        add(|s| &mut s.prior_sd, sd, Scale::Ratio);
    }
    let mut given = settings.clone();
    free.retain(|parameter| (parameter.field)(&mut given).is_none());
    free
}
