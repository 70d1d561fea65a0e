//! The prior of which rows have which features.

use std::cell::{OnceCell, RefCell};

use crm_core::{Bernoulli, FixedAtom, Process};
use crm_math::special::ln_gamma;

use crate::Error;

pub struct Allocation<'a> {
    process: &'a Process,
    /// By the number m of rows: the log of the expected number of features that just m given rows have.
    ln_intensities: Vec<OnceCell<f64>>,
    /// The expected number of features in all the rows.
    pub expected: f64,
    pub learns_mass: bool,
    failure: RefCell<Option<crm_core::Error>>,
}

impl<'a> Allocation<'a> {
    pub fn new(process: &'a Process, rows: usize, learns_mass: bool) -> Result<Self, Error> {
        Ok(Self {
            process,
            ln_intensities: vec![OnceCell::new(); rows + 1],
            expected: process.features(Bernoulli, rows as u64)?,
            learns_mass,
            failure: RefCell::new(None),
        })
    }

    pub fn ln_intensity(&self, owners: usize) -> f64 {
        *self.ln_intensities[owners].get_or_init(|| {
            let rows = self.ln_intensities.len() as u64 - 1;
            FixedAtom::new(self.process, Bernoulli, rows, &vec![1; owners]).map_or_else(
                |error| {
                    self.failure.replace(Some(error));
                    f64::NAN
                },
                |atom| atom.ln_intensity(),
            )
        })
    }

    /// The log odds that a row has a feature that so many `others` have.
    pub fn ln_odds(&self, others: usize) -> f64 {
        self.ln_intensity(others + 1) - self.ln_intensity(others)
    }

    /// Up to a constant, of features with these numbers of rows, with the mass integrated out.
    pub fn ln_probability(&self, owners: &[usize]) -> f64 {
        let count = owners.len() as f64;
        let of_mass = if self.learns_mass {
            ln_gamma(count + 1.0) - count * self.expected.ln_1p()
        } else {
            0.0
        };
        of_mass
            + owners
                .iter()
                .map(|&owners| self.ln_intensity(owners))
                .sum::<f64>()
    }

    /// An integral that has failed.
    pub fn failure(&self) -> Option<Error> {
        self.failure.take().map(Error::from)
    }
}
