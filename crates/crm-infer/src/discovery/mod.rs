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
pub use model::{FinitePool, FittedProcess, Model};
pub use tally::{Frequency, Tally};

use crate::Error;
use posterior::{Cell, Data};

/// The greatest count that is used as it is, where the model does not fit them all.
const RARE_UP_TO: u32 = 3;
/// Real pools follow their law only roughly. So the logarithm of what one has left is uncertain by this
/// much for each factor e by which the sample grows, up to so many factors.
const DISCREPANCY: f64 = 0.15;
const MAX_REACH: f64 = 2.0;

/// The posterior of a process's mass γ, discount d, and concentration α or rate λ.
///
/// If feature k has count mₖ in N observations, the marginal likelihood is e^(−Φ(N)) times a product
/// over the features of
///
/// - γ B(mₖ − d, N − mₖ + α + d) / B(1 − d, α + d) for [`Model::Beta`] (Teh and Görür, 2009);
/// - γ λ^(1−d) Γ(mₖ − d) / (Γ(1 − d) (λ + N)^(mₖ−d)) for [`Model::Gamma`].
///
/// A negative discount means finitely many features. The prior is flat in ln γ, and very wide in
/// ln(α + d) or ln λ. The discount is positive with probability 0.13, and 0 with probability 0.03.
/// With probability 0.36 all features are equally common.
/// The mass is integrated out exactly and the other two on a grid, so
/// nothing is random.
///
/// Real data depart from these models in three ways, and each is allowed for.
///
/// - Common features may follow another law than rare ones, as in any text, and it is the rare ones
///   that foretell the new. If Pearson's test rejects the fit at the 5% level, it is made again from
///   only the numbers of features seen once, twice, three times and more often.
/// - Observations may differ in size. The posterior's and the forecast's variances are multiplied by
///   [`Tally::dispersion`].
/// - A pool may hold more or fewer rare features than its law says. Its forecast is uncertain by a
///   further 15% for each factor e by which the sample grows, up to 30%.
#[derive(Clone, Debug)]
pub struct Discovery {
    model: Model,
    observations: u64,
    features: f64,
    /// The sum of the counts that are fitted.
    entries: f64,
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
        // Both are averaged on the grid's own scales, where they are bounded.
        let slant = mean(|c| c.discount / c.stretch());
        let stretch = (1.0 + slant.min(0.0)).recip();
        let (shape, discount) = (
            stretch * mean(|c| (c.shape / c.stretch()).ln()).exp(),
            stretch * slant,
        );
        let (observations, features) = (tally.observations(), tally.features() as f64);
        let mass = features
            / model
                .process(1.0, shape, discount)?
                .features(observations)?;
        Ok(Self {
            model,
            observations,
            features,
            entries: tally.entries(model),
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

    /// The process at the centre of the posterior: the mean discount and shape, and the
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
            Ok(self.doubted(cell, growth, ahead as f64))
        });
        Ok(Forecast::new(
            self.features,
            self.dispersion,
            &growths.collect::<Result<Vec<_>, Error>>()?.concat(),
            probability,
        ))
    }

    /// The `growth` of `cell` over `ahead` more observations, as three weighted values with that mean:
    /// the Gauss-Hermite rule for a lognormal law.
    fn doubted(&self, cell: &Cell, growth: f64, ahead: f64) -> [(f64, f64); 3] {
        let reach = (ahead / self.observations as f64).ln_1p().min(MAX_REACH);
        let sd = f64::from(cell.discount < 0.0) * DISCREPANCY * reach;
        let factor = (3f64.sqrt() * sd).exp();
        let mean = (factor.recip() + 4.0 + factor) / 6.0;
        [(1.0, factor.recip()), (4.0, 1.0), (1.0, factor)]
            .map(|(sixths, factor)| (cell.weight * sixths / 6.0, growth * factor / mean))
    }

    /// The share of the next observation that is of features already seen: of its features under
    /// [`Model::Beta`], and of its count under [`Model::Gamma`].
    pub fn coverage(&self) -> f64 {
        // Good's identity: what is new in the last observation is what only it has shown.
        let ahead = u64::from(self.model == Model::Beta);
        let new = |cell: &Cell| {
            let mut spectrum =
                self.model
                    .expected_spectrum(self.observations + ahead, cell.shape, cell.discount);
            cell.weight * spectrum.next().unwrap_or(0.0) / cell.unit_features
        };
        let each = self.features * self.cells.iter().map(new).sum::<f64>()
            / (self.observations + ahead) as f64;
        (1.0 - each * self.observations as f64 / self.entries).clamp(0.0, 1.0)
    }

    /// The posterior probability that there are finitely many features.
    pub fn finite_probability(&self) -> f64 {
        let finite = self.cells.iter().filter(|cell| cell.discount < 0.0);
        finite.fold(0.0, |sum, cell| sum + cell.weight).min(1.0)
    }

    /// How many features there are in all, seen or not, given that they are finitely many. It is `None`
    /// if they more likely are not.
    ///
    /// # Errors
    /// Unless the probability is between 0 and 1.
    pub fn total(&self, probability: f64) -> Result<Option<Forecast>, Error> {
        Interval::above(0.0)
            .below(1.0)
            .check("probability", probability)?;
        let (finite, mut growths) = (self.finite_probability(), Vec::new());
        if finite < 0.5 {
            return Ok(None);
        }
        for cell in &self.cells {
            if let FittedProcess::Finite(pool) =
                self.model.process(1.0, cell.shape, cell.discount)?
            {
                let growth = (pool.size() / cell.unit_features - 1.0).max(0.0);
                let doubted = self.doubted(cell, growth, f64::INFINITY);
                growths.extend(doubted.map(|(weight, growth)| (weight / finite, growth)));
            }
        }
        let Forecast { mean, low, high } =
            Forecast::new(self.features, self.dispersion, &growths, probability);
        let [mean, low, high] = [mean, low, high].map(|unseen| self.features + unseen);
        Ok(Some(Forecast { mean, low, high }))
    }
}
