//! Special functions. The workspace reaches every one of them through this module.

mod gamma;
mod gamma_cdf;
mod incomplete;
mod logs;

pub use gamma::{
    complex_ln_gamma_ratio, harmonic_sums, ln_beta, ln_gamma, ln_gamma_ratio, stirling_error,
};
pub use gamma_cdf::ln_gamma_cdf;
pub use incomplete::{UpperBeta, UpperGamma};
pub use logs::{exp_excess, ln_1m_exp, ln_1m_exp_neg_exp, ln_1p_exp, ln_add_exp, ln_exp_m1};
pub use num_complex::Complex64;
pub use xsf::{
    betainc, betaincc, digamma, exprel, gammainc, gammaincc, kolmogorov, log1pmx, ndtr, ndtri,
    stdtr, trigamma,
};
