//! The built-in priors, one to a file.

/// Getters for a type's parameters, and `serde` support that validates them through `new`.
macro_rules! parameters {
    ($type:ident { $($name:ident),+ }) => {
        impl $type {$(
            #[doc = concat!("The ", stringify!($name), ".")]
            pub fn $name(&self) -> f64 {
                self.$name
            }
        )+}

        #[cfg(feature = "serde")]
        const _: () = {
            #[derive(serde::Serialize, serde::Deserialize)]
            struct Parameters { $($name: f64),+ }

            impl serde::Serialize for $type {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    Parameters { $($name: self.$name),+ }.serialize(serializer)
                }
            }

            impl<'de> serde::Deserialize<'de> for $type {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    let Parameters { $($name),+ } = Parameters::deserialize(deserializer)?;
                    Self::new($($name),+).map_err(serde::de::Error::custom)
                }
            }
        };
    };
}
pub(crate) use parameters;

mod beta;
mod beta_prime;
mod gamma;
mod lomax;
mod pitman_yor;
mod stable;

use crm_traits::{Expansion, Interval, ParameterError};

pub use beta::BetaProcess;
pub use beta_prime::BetaPrimeProcess;
pub use gamma::GammaProcess;
pub use lomax::LomaxProcess;
pub use pitman_yor::PitmanYor;
pub use stable::StableProcess;

/// Products of two or three parameters within these limits are still floats.
const LEAST: f64 = 1e-100;
const GREATEST: f64 = 1e100;

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<f64, ParameterError> {
    Interval::POSITIVE.check(name, value)?;
    Interval::at_least(LEAST)
        .at_most(GREATEST)
        .check(name, value)
}

fn check_discount(discount: f64) -> Result<f64, ParameterError> {
    Interval::at_least(0.0)
        .below(1.0)
        .check("discount", discount)?;
    if discount > 0.0 {
        Interval::at_least(LEAST)
            .below(1.0)
            .check("discount", discount)?;
    }
    // Adding 0 turns -0 into 0.
    Ok(discount + 0.0)
}

fn check_concentration(concentration: f64, discount: f64) -> Result<f64, ParameterError> {
    if discount == 0.0 {
        return check_positive("concentration", concentration);
    }
    Interval::above(-discount).check("concentration", concentration)?;
    Interval::above(-discount)
        .at_most(GREATEST)
        .check("concentration", concentration)
}

/// The expansion whose terms have aⱼ/aⱼ₋₁ = `ratio`(j).
fn expansion(
    ln_coefficient: f64,
    discount: f64,
    ln_scale: f64,
    ratio: impl Fn(f64) -> f64,
) -> Expansion {
    let mut term = 1.0;
    let terms = std::array::from_fn(|i| {
        term *= ratio((i + 1) as f64);
        term
    });
    Expansion {
        ln_coefficient,
        discount,
        ln_scale,
        terms,
    }
}
