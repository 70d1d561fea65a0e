//! The map from one coordinate z to a positive variable t.
//!
//! A weight of a finite approximation has a density like t^(a−1) e^(−t), with a near 0. In ln t that
//! is a slope 1/a long that ends at a wall, and no step size suits both. Here the slope is squeezed
//! into a logistic curve, and past the wall t grows as z², so that e^(−t) is a Gaussian tail:
//!
//! ln t = ln s + L(z) + 2 ln(1 + ½ ln(1 + e^(z − z₀))), with L rising to 0.

/// The part L(z) below the wall, where σ is the logistic function.
#[derive(Clone, Copy, Debug)]
enum Slope {
    /// L = ln σ(z) / a, for a density like t^(a−1).
    Endless { shape: f64 },
    /// L = −ln(1 + d r σ(−z)) / d, for a density like t^(−1−d) that starts at a threshold.
    Cut { discount: f64, reach: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    slope: Slope,
    /// ln s.
    ln_scale: f64,
    /// z₀.
    wall: f64,
    /// Added to z, so that a typical value is near 0.
    shift: f64,
}

/// A function's value and derivative.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dual {
    pub value: f64,
    pub slope: f64,
}

impl Stretch {
    /// For a variable that is roughly Gamma(`shape`, `rate`).
    pub fn for_gamma(shape: f64, rate: f64) -> Self {
        let small = shape.min(1.0);
        Self {
            slope: Slope::Endless { shape: small },
            ln_scale: -rate.ln(),
            wall: -small.ln(),
            shift: 2.0 * (shape.max(1.0).sqrt() - 1.0),
        }
    }

    /// For a density like t^(−1−d) e^(−`rate` t), above a threshold.
    pub fn above(ln_threshold: f64, discount: f64, rate: f64) -> Self {
        let length = (-rate.ln() - ln_threshold).max(1.0);
        let reach = length * crm_math::special::exprel(discount * length);
        Self {
            slope: Slope::Cut { discount, reach },
            ln_scale: ln_threshold + length,
            wall: reach.ln(),
            shift: 0.0,
        }
    }

    /// ln t, and the logarithm of its derivative, as functions of z.
    pub fn at(&self, z: f64) -> (Dual, Dual) {
        let z = z + self.shift;
        let (up, down, ln_up) = logistic(z);
        let (low, low_slope, low_bend) = match self.slope {
            Slope::Endless { shape } => (ln_up / shape, down / shape, -up * down / shape),
            Slope::Cut { discount, reach } => {
                let excess = discount * reach * down;
                let slope = reach * up * down / (1.0 + excess);
                let value = if discount > 0.0 {
                    -excess.ln_1p() / discount
                } else {
                    -reach * down
                };
                (value, slope, slope * (down - up + discount * slope))
            }
        };
        let (before, past, ln_before) = logistic(self.wall - z);
        let root = 1.0 - 0.5 * ln_before;
        let high_slope = past / root;
        let slope = low_slope + high_slope;
        let bend = low_bend + high_slope * (before - 0.5 * high_slope);
        (
            Dual {
                value: self.ln_scale + low + 2.0 * root.ln(),
                slope,
            },
            Dual {
                value: slope.ln(),
                slope: bend / slope,
            },
        )
    }
}

/// σ(z), σ(−z) and ln σ(z).
fn logistic(z: f64) -> (f64, f64, f64) {
    let odds = (-z.abs()).exp();
    let (large, ln) = ((1.0 + odds).recip(), z.min(0.0) - odds.ln_1p());
    if z >= 0.0 {
        (large, odds * large, ln)
    } else {
        (odds * large, large, ln)
    }
}
