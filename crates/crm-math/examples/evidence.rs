//! The evidence and a credible interval for a Poisson rate with a half-Cauchy prior.
//!
//! With this much data the evidence is near e^(−2500), so everything stays in logarithms.

use crm_math::NumericError;
use crm_math::quadrature::ln_integral;
use crm_math::roots;
use crm_math::special::ln_1p_exp;

fn main() -> Result<(), NumericError> {
    let (events, days) = (1200.0, 3650.0);
    // In z = ln rate, with the change of variable.
    let ln_joint = |z: f64| {
        events * z - days * z.exp() + z - ln_1p_exp(2.0 * z) + std::f64::consts::FRAC_2_PI.ln()
    };
    let (mode, width) = (f64::ln(events / days), f64::sqrt(events).recip());
    let ln_evidence = ln_integral(
        ln_joint,
        &[f64::NEG_INFINITY, mode, f64::INFINITY],
        width,
        1e-10,
    )?;
    println!("ln evidence: {ln_evidence:.4}");

    for share in [0.05, 0.5, 0.95] {
        let ln_below =
            |z| ln_integral(ln_joint, &[f64::NEG_INFINITY, z], width, 1e-10).unwrap_or(f64::NAN);
        let z = roots::of_rising(|z| ln_below(z) - ln_evidence - f64::ln(share), mode, 1e-9)?;
        println!("{share:.2} quantile: {:.4} a day", z.exp());
    }
    Ok(())
}
