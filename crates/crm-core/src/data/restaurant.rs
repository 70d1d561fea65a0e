//! The marginal processes of normalised measures.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crm_math::random::Lanes;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use crate::{GammaProcess, PitmanYor};

/// The Chinese restaurant process: exact data from a normalised measure, with no truncation.
///
/// For Pitman-Yor, a customer joins a table of m with odds m − d, or opens a new one, beside k
/// others, with odds α + kd. For the normalised gamma process with a discount, the odds of a new
/// table follow a latent clock (James, Lijoi and Prünster, 2009).
///
/// ```
/// use crm_core::{ChineseRestaurant, PitmanYor};
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let restaurant = ChineseRestaurant::new(PitmanYor::dirichlet(2.0)?);
/// let tables: Vec<u64> = restaurant.seat(&mut StdRng::seed_from_u64(1)).take(100).collect();
/// assert_eq!(tables[0], 0);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum ChineseRestaurant {
    /// Of a Dirichlet or Pitman-Yor process.
    PitmanYor(PitmanYor),
    /// Of a normalised gamma process.
    NormalizedGamma(GammaProcess),
}

impl ChineseRestaurant {
    /// The restaurant of a Dirichlet or Pitman-Yor process.
    pub fn new(process: PitmanYor) -> Self {
        Self::PitmanYor(process)
    }

    /// Each customer's table, without end. Tables are numbered from 0 as they open.
    pub fn seat<R: Rng + ?Sized>(&self, rng: &mut R) -> Seating {
        let mut seating = Seating {
            restaurant: *self,
            pulls: Vec::new(),
            arrivals: BinaryHeap::new(),
            hazard: 0.0,
            rng: Lanes::new(rng),
        };
        seating.schedule_opening(0.0);
        seating
    }
}

/// The customers of a [`ChineseRestaurant`]. Memory follows the tables, not the customers.
///
/// Each table, and the next to open, waits an exponential time at the rate of its odds.
#[derive(Clone, Debug)]
pub struct Seating {
    restaurant: ChineseRestaurant,
    /// m − d for each table.
    pulls: Vec<f64>,
    /// The time of each table's next customer, as bits, which order as the positive floats do.
    arrivals: BinaryHeap<Reverse<(u64, usize)>>,
    /// The cumulative intensity of openings, for the normalised gamma process.
    hazard: f64,
    rng: Lanes,
}

impl Seating {
    fn schedule_opening(&mut self, now: f64) {
        let (open, wait) = (self.pulls.len(), self.rng.sample::<f64, _>(Exp1));
        self.hazard += wait;
        let time = match self.restaurant {
            ChineseRestaurant::NormalizedGamma(gamma) => gamma.ln_stretch_at(self.hazard),
            ChineseRestaurant::PitmanYor(_) if open == 0 => now,
            ChineseRestaurant::PitmanYor(process) => {
                now + wait / (process.concentration() + open as f64 * process.discount())
            }
        };
        self.arrivals.push(Reverse((time.to_bits(), open)));
    }
}

impl Iterator for Seating {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let Reverse((bits, table)) = self.arrivals.pop()?;
        let now = f64::from_bits(bits);
        if table == self.pulls.len() {
            self.pulls.push(-match self.restaurant {
                ChineseRestaurant::PitmanYor(process) => process.discount(),
                ChineseRestaurant::NormalizedGamma(gamma) => gamma.discount(),
            });
            self.schedule_opening(now);
        }
        self.pulls[table] += 1.0;
        let again = now + self.rng.sample::<f64, _>(Exp1) / self.pulls[table];
        self.arrivals.push(Reverse((again.to_bits(), table)));
        Some(table as u64)
    }
}
