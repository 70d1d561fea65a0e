//! How many new features will more observations bring?
//!
//! From which features each observation showed (words in documents, variants in genomes, species at
//! sites), [`Discovery`] fits a beta or a gamma process with a discount, and forecasts.
//!
//! ```
//! use crm_core::{BetaProcess, IndianBuffet};
//! use crm_infer::discovery::{Discovery, Tally};
//! use rand::{SeedableRng, rngs::StdRng};
//!
//! let buffet = IndianBuffet::new(BetaProcess::new(20.0, 3.0, 0.5)?);
//! let counts = buffet.observe(200, &mut StdRng::seed_from_u64(1))?;
//! let tally = Tally::from_counts(200, counts.collect::<Result<Vec<_>, _>>()?)?;
//!
//! let fit = Discovery::fit(&tally, tally.suitable_model())?;
//! let forecast = fit.forecast(600, 0.9)?;
//! println!("{:.0} new features, from {} to {}", forecast.mean, forecast.low, forecast.high);
//! assert!((fit.process().discount() - 0.5).abs() < 0.1);
//! # Ok::<(), crm_infer::Error>(())
//! ```

mod forecast;
mod model;
mod posterior;
mod tally;

use crm_core::{MAX_COUNT, check_count};
use crm_traits::Interval;

pub use forecast::Forecast;
pub use model::{FittedProcess, Model};
pub use tally::{Frequency, Tally};

use crate::Error;
use posterior::{Cell, Data};

/// The greatest count that is used as it is, where the model does not fit them all.
const RARE_UP_TO: u32 = 3;

/// The posterior of a process's mass γ, discount d, and concentration α or rate λ.
///
/// If feature k has count mₖ in N observations, the marginal likelihood is e^(−Φ(N)) times a product
/// over the features of
///
/// - γ B(mₖ − d, N − mₖ + α + d) / B(1 − d, α + d) for [`Model::Beta`] (Teh and Görür, 2009);
/// - γ λ^(1−d) Γ(mₖ − d) / (Γ(1 − d) (λ + N)^(mₖ−d)) for [`Model::Gamma`].
///
/// The prior is flat in ln γ, and very wide in ln(α + d) or ln λ. The discount is 0 with probability
/// ¼, and otherwise uniform. The mass is integrated out exactly and the other two on a grid, so
/// nothing is random.
///
/// Real data depart from these models in two ways, and each is tested for and allowed for.
///
/// - Common features may follow another law than rare ones, as in any text, and it is the rare ones
///   that foretell the new. If Pearson's test rejects the fit at the 1% level, it is made again from
///   only the numbers of features seen once, twice, three times and more often.
/// - Observations may differ in size. The posterior's and the forecast's variances are multiplied by
///   [`Tally::dispersion`].
#[derive(Clone, Debug)]
pub struct Discovery {
    model: Model,
    observations: u64,
    features: f64,
    cells: Vec<Cell>,
    process: FittedProcess,
    dispersion: f64,
    rare_only: bool,
}

impl Discovery {
    /// Fits `model` to `tally`.
    ///
    /// # Errors
    /// If Φ misses its accuracy.
    pub fn fit(tally: &Tally, model: Model) -> Result<Self, Error> {
        let whole = Data {
            tally,
            model,
            rare_up_to: None,
            dispersion: 1.0,
        };
        let mut cells = posterior::cells(whole)?;
        let (rare_only, dispersion) = (whole.is_misfit(&cells), tally.dispersion());
        if rare_only || dispersion > 1.0 {
            let rare_up_to = rare_only.then_some(RARE_UP_TO);
            cells = posterior::cells(Data {
                rare_up_to,
                dispersion,
                ..whole
            })?;
        }
        let mean = |of: fn(&Cell) -> f64| cells.iter().map(|c| c.weight * of(c)).sum::<f64>();
        let (shape, discount) = (mean(|c| c.shape.ln()).exp(), mean(|c| c.discount));
        let (observations, features) = (tally.observations(), tally.features() as f64);
        let mass = features
            / model
                .process(1.0, shape, discount)?
                .features(observations)?;
        Ok(Self {
            model,
            observations,
            features,
            process: model.process(mass, shape, discount)?,
            cells,
            dispersion,
            rare_only,
        })
    }

    /// Whether the model did not fit all the counts, and was fitted to the rare features only.
    pub fn is_of_rare_features(&self) -> bool {
        self.rare_only
    }

    /// The process at the centre of the posterior: the means of d and of ln(α + d) or ln λ, and the
    /// mass at which Φ(N) is the number of features seen.
    pub fn process(&self) -> FittedProcess {
        self.process
    }

    /// The features that `ahead` more observations will be the first to show, with an interval that
    /// holds their number with at least the given `probability`.
    ///
    /// Given the parameters that number is Poisson(Φ(N + M) − Φ(N)). The forecast averages this
    /// over the posterior, so the interval includes the parameters' uncertainty.
    ///
    /// # Errors
    /// Unless the probability is between 0 and 1, and N + M is at most 2⁵³.
    pub fn forecast(&self, ahead: u64, probability: f64) -> Result<Forecast, Error> {
        let room = Interval::at_least(0.0).at_most((MAX_COUNT - self.observations) as f64);
        room.check("ahead", check_count("ahead", ahead)?)?;
        Interval::above(0.0)
            .below(1.0)
            .check("probability", probability)?;
        // Over so short a span Φ is straight, and a plain difference would be all rounding.
        let span = ahead
            .max(self.observations >> 24)
            .min(MAX_COUNT - self.observations);
        let growths = self.cells.iter().map(|cell| {
            let later = self
                .model
                .process(1.0, cell.shape, cell.discount)?
                .features(self.observations + span)?;
            let growth =
                (later / cell.unit_features - 1.0).max(0.0) * (ahead as f64 / span.max(1) as f64);
            Ok((cell.weight, growth))
        });
        Ok(Forecast::new(
            self.features,
            self.dispersion,
            &growths.collect::<Result<Vec<_>, Error>>()?,
            probability,
        ))
    }
}
