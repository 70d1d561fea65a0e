//! The random factor e^(−T) that scales the atoms past round K.

use std::f64::consts::TAU;

use crm_math::NumericError;
use crm_math::quadrature::{ln_gamma_expectation, ln_peaked_integral};
use crm_math::special::{exp_excess, ln_1p_exp, ln_gamma_ratio, stirling_error};

use super::OUTER;

/// T ~ Gamma(K, rate) if d = 0. Otherwise B = e^(−dT) ~ Beta(rate/d + 1, K), and averages carry the
/// factor 1/B.
///
/// For the power-law representation this is exact: the Mellin transform of ∏ (1 − Uⱼ) telescopes,
/// and times that of the later rounds it leaves ν's own times E B^(s/d − 1).
#[derive(Clone, Copy, Debug)]
pub struct Decay {
    pub rate: f64,
    pub discount: f64,
}

impl Decay {
    /// ln of the average of exp(`ln_f`(−T)). `bend` is a value of T at which that bends.
    pub fn ln_average(
        self,
        level: u64,
        bend: f64,
        ln_f: impl Fn(f64) -> f64,
    ) -> Result<f64, NumericError> {
        let (k, d) = (level as f64, self.discount);
        if d == 0.0 || level == 0 {
            let kinks = [bend * self.rate];
            let ln_scale = |g: f64| if g == 0.0 { 0.0 } else { -g / self.rate };
            return ln_gamma_expectation(
                |g| ln_f(ln_scale(g)),
                k,
                &kinks[..usize::from(bend > 0.0)],
                OUTER,
            );
        }
        // y is the log odds of 1 − B, less their mode. About the mode nothing large cancels.
        let a = (self.rate + d) / d;
        let (p, q) = (k / (a + k), a / (a + k));
        let ln_top = 0.5 * (a * p / TAU).ln() + stirling_error(a + k)
            - stirling_error(a)
            - stirling_error(k);
        let ln_mode_odds = (k / a).ln();
        let integrand = |y: f64| {
            let ln_density =
                ln_top - a * exp_excess(-ln_mix(p, q, y)) - k * exp_excess(-ln_mix(q, p, -y));
            let ln_inverse = ln_1p_exp(ln_mode_odds + y);
            ln_density + ln_inverse + ln_f(-ln_inverse / d)
        };
        ln_peaked_integral(integrand, 0.0, (a * p).sqrt().recip().min(1.0), &[], OUTER)
    }

    /// ln of the share of the mean mass that is left, ∏ (rate + jd)/(rate + jd + 1 − d), rounded up.
    pub fn ln_mean_share(self, level: u64) -> f64 {
        let (k, d) = (level as f64, self.discount);
        if d == 0.0 {
            return -k * self.rate.recip().ln_1p();
        }
        let (a, shift) = ((self.rate + d) / d, (1.0 - d) / d);
        let (short, long) = (k.min(shift), k.max(shift));
        let (first, second) = (ln_gamma_ratio(a, short), ln_gamma_ratio(a + long, short));
        // The last factor is the largest, which gives a bound where the difference is all rounding.
        let ln_largest_factor = -((1.0 - d) / (self.rate + k.max(1.0) * d)).ln_1p();
        (first - second + 8.0 * f64::EPSILON * second.abs()).min(k * ln_largest_factor)
    }
}

/// ln(p eʸ + q), for p + q = 1.
fn ln_mix(p: f64, q: f64, y: f64) -> f64 {
    if y < 500.0 && (y > -1.0 || p < 0.5) {
        return (p * y.exp_m1()).ln_1p();
    }
    q.ln() + ln_1p_exp(y + (p / q).ln())
}
