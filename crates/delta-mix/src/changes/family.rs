//! What the detectors need to know of a family.

use crm_traits::family::ConjugateFamily;

use super::Error;
use crate::FamilyKind;
use crate::family::{AnyFamily, Bernoulli, Gaussian, Mean, Poisson, Variance};

/// The family, with everything about it left to be learned.
pub fn learned(kind: FamilyKind) -> AnyFamily {
    match kind {
        FamilyKind::Gaussian => AnyFamily::Gaussian(Gaussian::new()),
        FamilyKind::Mean => AnyFamily::Mean(Mean::new()),
        FamilyKind::Variance => AnyFamily::Variance(Variance::new()),
        FamilyKind::Bernoulli => AnyFamily::Bernoulli(Bernoulli::new()),
        FamilyKind::Poisson => AnyFamily::Poisson(Poisson::new()),
    }
}

/// Refuses a value that the family cannot produce. NaN is a missing value, which all allow.
#[inline(always)]
pub fn check(family: &AnyFamily, value: f64, index: u64, column: usize) -> Result<(), Error> {
    let allowed = if value.is_finite() {
        family.check(value).err()
    } else {
        value.is_infinite().then_some("a finite number")
    };
    allowed.map_or(Ok(()), |allowed| {
        Err(Error::Value {
            index,
            column,
            value,
            allowed,
        })
    })
}
