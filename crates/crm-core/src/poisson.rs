//! Poisson processes on the half-line.

use crm_math::random::Lanes;
use crm_traits::ParameterError;
use rand::{Rng, RngExt};

use crate::measures::{check_positive, parameters};

/// A Poisson process of constant rate on (0, ∞).
///
/// For a varying rate, pass the points through the inverse of the cumulative intensity, or use
/// [`PoissonProcess::thinned`].
///
/// ```
/// use crm_core::PoissonProcess;
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let count = PoissonProcess::new(50.0)?.points(&mut rng).take_while(|&t| t < 200.0).count();
/// assert!(count.abs_diff(10_000) < 400);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoissonProcess {
    rate: f64,
}

parameters!(PoissonProcess { rate });

impl PoissonProcess {
    /// The process with `rate` points to the unit.
    ///
    /// # Errors
    /// Unless the rate lies between 1e-100 and 1e100.
    pub fn new(rate: f64) -> Result<Self, ParameterError> {
        Ok(Self {
            rate: check_positive("rate", rate)?,
        })
    }

    /// Fills `points` with the first points after `start`, in order.
    pub fn fill<R: Rng + ?Sized>(&self, rng: &mut R, start: f64, points: &mut [f64]) {
        Lanes::new(rng).arrivals(start, self.rate.recip(), points);
    }

    /// All the points, in order and without end.
    pub fn points<R: Rng + ?Sized>(&self, rng: &mut R) -> impl Iterator<Item = f64> + use<R> {
        let (mut lanes, gap, mut last) = (Lanes::new(rng), self.rate.recip(), 0.0);
        let blocks = std::iter::repeat_with(move || {
            let mut block = [0.0; 32];
            last = lanes.arrivals(last, gap, &mut block);
            block
        });
        blocks.flatten()
    }

    /// The points before `end` of a process with `intensity`, which is capped at this one's rate.
    ///
    /// ```
    /// # use rand::{SeedableRng, rngs::StdRng};
    /// # let mut rng = StdRng::seed_from_u64(1);
    /// let rising = crm_core::PoissonProcess::new(100.0)?.thinned(&mut rng, 100.0, |t| t);
    /// assert!(rising.count().abs_diff(5000) < 300);
    /// # Ok::<(), crm_core::Error>(())
    /// ```
    pub fn thinned<R: Rng + ?Sized, F: FnMut(f64) -> f64>(
        &self,
        rng: &mut R,
        end: f64,
        mut intensity: F,
    ) -> impl Iterator<Item = f64> + use<R, F> {
        let (mut coins, rate) = (Lanes::new(rng), self.rate);
        (self.points(rng).take_while(move |&t| t < end))
            .filter(move |&t| coins.random::<f64>() * rate < intensity(t))
    }
}
