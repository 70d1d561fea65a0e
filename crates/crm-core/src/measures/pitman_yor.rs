//! The Dirichlet and Pitman-Yor processes.

use crm_traits::ParameterError;

use super::{check_concentration, check_discount};

/// The Pitman-Yor process, whose weights are pₖ = Uₖ ∏ (1 − Uⱼ) over j < k, with independent
/// Uⱼ ~ Beta(1 − d, α + jd) (Pitman and Yor, 1997). At d = 0 it is the Dirichlet process.
///
/// ```
/// use crm_core::PitmanYor;
///
/// assert_eq!(PitmanYor::dirichlet(2.0), PitmanYor::new(2.0, 0.0));
/// assert!(PitmanYor::new(-0.5, 0.4).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PitmanYor {
    concentration: f64,
    discount: f64,
}

parameters!(PitmanYor {
    concentration,
    discount
});

impl PitmanYor {
    /// The process with concentration α > −d and discount 0 ≤ d < 1.
    ///
    /// # Errors
    /// If a parameter is out of range. Positive ones must lie between 1e-100 and 1e100.
    pub fn new(concentration: f64, discount: f64) -> Result<Self, ParameterError> {
        let discount = check_discount(discount)?;
        Ok(Self {
            concentration: check_concentration(concentration, discount)?,
            discount,
        })
    }

    /// The Dirichlet process with concentration α > 0.
    ///
    /// # Errors
    /// As for [`PitmanYor::new`].
    pub fn dirichlet(concentration: f64) -> Result<Self, ParameterError> {
        Self::new(concentration, 0.0)
    }
}
