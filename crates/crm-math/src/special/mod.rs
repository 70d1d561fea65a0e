//! Special functions. The workspace reaches every one of them through this module.

mod gamma;
mod incomplete;
mod logs;

pub use gamma::{harmonic_sums, ln_beta, ln_gamma, ln_gamma_ratio, stirling_error};
pub use incomplete::{UpperBeta, UpperGamma};
pub use logs::{exp_excess, ln_1m_exp, ln_1m_exp_neg_exp, ln_1p_exp, ln_add_exp, ln_exp_m1};
pub use xsf::{
    betainc, betaincc, betaincinv, digamma, erfc, exprel, gammainc, gammaincc, gammaincinv,
    kolmogorov, log1pmx, ndtr, ndtri, stdtr, stdtri, trigamma,
};
