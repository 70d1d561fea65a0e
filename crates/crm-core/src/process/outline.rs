//! The rough shape of a density: its leading term at 0, and where it bends.

use crm_traits::{Expansion, LevyMeasure};

use crate::Error;

/// Past this, in z, a user's density may overflow in its own arithmetic.
const FARTHEST: f64 = 700.0;
const GRID_STEP: f64 = 0.125;
/// A density this many nats below its value at the first bend no longer matters.
const NEGLIGIBLE: f64 = 70.0;

pub struct Outline {
    pub expansion: Expansion,
    /// Whether the expansion is the measure's own, and not only a leading term found by probing.
    pub is_analytic: bool,
    /// The rest are values of the free coordinate z.
    pub power_law_below: f64,
    pub negligible_above: f64,
    /// Never empty.
    pub marks: Vec<f64>,
    pub power_end: Option<PowerEnd>,
}

/// The power law that stands in for the density at the far end of its support.
#[derive(Clone, Copy)]
pub struct PowerEnd {
    /// Where it takes over, with the log density in z there, and the slope of that.
    pub z: f64,
    ln_density: f64,
    slope: f64,
    /// Whether that is because the density loses its digits on the way there.
    pub is_rough: bool,
}

impl PowerEnd {
    /// Rounding, of order ε e^z, and the departure from a power law, of order e^(−z), meet here.
    const START: f64 = 18.0;

    pub fn ln_density_at(self, z: f64) -> f64 {
        self.ln_density + self.slope * (z - self.z)
    }

    fn of_rough(ln_density: impl Fn(f64) -> f64) -> Option<Self> {
        let bend = |z: f64, step: f64| {
            (ln_density(z - step) - 2.0 * ln_density(z) + ln_density(z + step)).abs()
        };
        let last = ln_density(Self::START);
        let slope = 0.5 * (last - ln_density(Self::START - 2.0));
        let is_rough = !(bend(34.0, 2.3) < 1e-9 * (1.0 + slope.abs()));
        (is_rough && bend(Self::START - 2.0, 2.0) < 1e-5 * (1.0 + slope.abs())).then_some(Self {
            z: Self::START,
            ln_density: last,
            slope,
            is_rough,
        })
    }
}

impl Outline {
    pub fn new(measure: &dyn LevyMeasure) -> Result<Self, Error> {
        let Some(expansion) = measure.closed_forms().expansion() else {
            return Self::scan(measure);
        };
        let support = measure.support();
        let bend = if support.is_bounded() {
            (expansion.ln_scale - support.limit().ln()).min(0.0)
        } else {
            expansion.ln_scale
        };
        let slow_tail = measure
            .closed_forms()
            .tail_power()
            .filter(|&power| power < 1.0);
        let power_end = slow_tail.map(|power| {
            let z = bend + 40.0;
            PowerEnd {
                z,
                ln_density: ln_density_in_z(measure, z),
                slope: -power,
                is_rough: false,
            }
        });
        Ok(Self {
            expansion,
            is_analytic: true,
            power_law_below: bend - 37.0,
            negligible_above: bend + NEGLIGIBLE,
            marks: vec![bend],
            power_end,
        })
    }

    /// Points that cover everything but the pure power law and the far tail.
    pub fn grid(&self) -> impl Iterator<Item = f64> + use<> {
        grid(self.power_law_below, self.negligible_above)
    }

    fn scan(measure: &dyn LevyMeasure) -> Result<Self, Error> {
        let support = measure.support();
        let (depth, ln_coefficient, discount) = leading_term(measure)?;
        let in_z = |z: f64| ln_density_in_z(measure, z);
        let power_end = support
            .is_bounded()
            .then(|| PowerEnd::of_rough(in_z))
            .flatten();
        let point = |z: f64| {
            let ln_density = power_end
                .filter(|end| z > end.z)
                .map_or_else(|| in_z(z), |end| end.ln_density_at(z));
            Point {
                z,
                ln_density,
                departure: (ln_density - ln_coefficient + discount * support.weight(z).ln()).abs(),
            }
        };
        let points: Vec<Point> = grid(depth, FARTHEST).map(point).collect();
        let first_past = |limit: &dyn Fn(&Point) -> f64| {
            points
                .iter()
                .position(|point| !(point.departure < limit(point)))
        };
        let bend = first_past(&|_| 0.3)
            .unwrap_or((-depth / GRID_STEP) as usize)
            .max(1)
            - 1;
        let rounding =
            |point: &Point| 1e-15 * (point.z.abs() + depth.abs() + ln_coefficient.abs()) * 2.0;
        // Three more units of z take a departure of order θ down to rounding.
        let power_law_below = points[first_past(&rounding).unwrap_or(bend).min(bend)].z - 3.0;
        let floor = points[bend].ln_density - NEGLIGIBLE;
        let last = points
            .iter()
            .rposition(|point| point.ln_density > floor)
            .unwrap_or(bend);

        let mut marks = vec![points[bend].z];
        for around in points[bend..=last].windows(3) {
            let curvature =
                around[0].ln_density - 2.0 * around[1].ln_density + around[2].ln_density;
            let matters = around[1].ln_density > floor + 0.6 * NEGLIGIBLE;
            if matters
                && curvature.abs() > 0.1 * GRID_STEP * GRID_STEP
                && around[1].z > marks[marks.len() - 1] + 1.0
            {
                marks.push(around[1].z);
            }
        }
        let ln_scale = support.weight(power_law_below).ln();
        let expansion = Expansion {
            ln_coefficient,
            discount,
            ln_scale,
            terms: [0.0; Expansion::TERMS],
        };
        Ok(Self {
            expansion,
            is_analytic: false,
            power_law_below,
            negligible_above: points[last].z,
            marks,
            power_end,
        })
    }
}

struct Point {
    z: f64,
    ln_density: f64,
    /// How far the log density is from the leading term's.
    departure: f64,
}

fn ln_density_in_z(measure: &dyn LevyMeasure, z: f64) -> f64 {
    let (weight, ln_slope) = measure.support().weight_and_ln_slope(z);
    measure.ln_density(weight) + ln_slope
}

fn grid(from: f64, to: f64) -> impl Iterator<Item = f64> {
    (0..=((to - from) / GRID_STEP) as u32).map(move |i| from + f64::from(i) * GRID_STEP)
}

/// A z at which θν(θ) has settled to C θ^(−d), with ln C and d.
fn leading_term(measure: &dyn LevyMeasure) -> Result<(f64, f64, f64), Error> {
    let mut power = f64::NAN;
    // The nearer probes serve densities whose own arithmetic overflows at tiny weights.
    for depth in [-320.0, -160.0, -80.0, -40.0] {
        let [near, middle, far] = [1.0, 1.5, 2.0].map(|times| {
            let weight = measure.support().weight(times * depth);
            (weight.ln(), measure.ln_density(weight) + weight.ln())
        });
        let slope = (near.1 - far.1) / (near.0 - far.0);
        if slope.is_finite() {
            power = slope - 1.0;
        }
        let discount = if slope.abs() < 1e-14 { 0.0 } else { -slope };
        if (near.1 - 2.0 * middle.1 + far.1).abs() < 1e-10 && (0.0..1.0).contains(&discount) {
            return Ok((depth, near.1 + discount * near.0, discount));
        }
    }
    if power.is_nan()
        && measure
            .ln_density(measure.support().weight(-1.0))
            .is_finite()
    {
        let weight = measure.support().weight(-80.0);
        return Err(Error::Cancellation {
            weight: weight.value(),
            ln_density: measure.ln_density(weight),
        });
    }
    Err(Error::NotALevyMeasure { power })
}
