//! Simulated data: from a drawn measure, or exactly from a marginal process.

mod buffets;
mod observations;
mod restaurant;

pub use buffets::{GammaPoisson, IndianBuffet};
pub use observations::{Count, Observations};
pub use restaurant::{ChineseRestaurant, Seating};
