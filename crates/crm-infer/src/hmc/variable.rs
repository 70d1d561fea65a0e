//! One independent positive variable θ of an approximation, as a function of one coordinate.

use crm_core::Process;
use crm_math::special::{ln_1m_exp_neg_exp, ln_1p_exp, ln_beta, ln_gamma};
use crm_traits::{Law, Tilt};

use super::stretch::{Dual, Stretch};
use crate::Error;

/// How θ depends on the stretched variable t. Each makes the chance of a zero count e^(−t), under
/// the likelihood that goes with such weights.
#[derive(Clone, Copy, Debug)]
enum Link {
    /// θ = t.
    Same,
    /// θ = limit · (1 − e^(−t)).
    Below { ln_limit: f64 },
    /// θ = eᵗ − 1.
    Odds,
}

impl Link {
    fn of(process: &Process) -> Self {
        match process.tilt() {
            _ if process.support().is_bounded() => Self::Below {
                ln_limit: process.support().limit().ln(),
            },
            Tilt::Probability => Self::Odds,
            Tilt::Weight => Self::Same,
        }
    }

    /// ln θ and the support's free coordinate, as functions of ln t.
    fn at(self, ln_t: f64) -> (Dual, Dual) {
        let plain = Dual {
            value: ln_t,
            slope: 1.0,
        };
        let chance_and_odds = || {
            let (t, ln_chance) = (ln_t.exp(), ln_1m_exp_neg_exp(ln_t));
            let chance = Dual {
                value: ln_chance,
                slope: (ln_t - t - ln_chance).exp(),
            };
            (
                chance,
                Dual {
                    value: ln_chance + t,
                    slope: chance.slope + t,
                },
            )
        };
        match self {
            Self::Same => (plain, plain),
            Self::Below { ln_limit } => {
                let (chance, odds) = chance_and_odds();
                (
                    Dual {
                        value: ln_limit + chance.value,
                        ..chance
                    },
                    odds,
                )
            }
            Self::Odds => {
                let odds = chance_and_odds().1;
                (odds, odds)
            }
        }
    }

    /// ln t at a free coordinate.
    fn invert(self, coordinate: f64) -> f64 {
        match self {
            Self::Below { .. } | Self::Odds if coordinate > -37.0 => ln_1p_exp(coordinate).ln(),
            _ => coordinate,
        }
    }
}

/// The density, without its constant.
#[derive(Clone, Debug)]
enum Density {
    Gamma {
        shape: f64,
        rate: f64,
    },
    /// Of 1 − e^(−t).
    Beta {
        a: f64,
        b: f64,
    },
    /// q(θ)^power ν(θ).
    Levy {
        process: Process,
        tilt: Tilt,
        power: f64,
    },
}

#[derive(Clone, Debug)]
pub struct Variable {
    stretch: Stretch,
    link: Link,
    density: Density,
    ln_total: f64,
}

impl Variable {
    /// A variable with a standard law, that `observations` will each multiply by about e^(−t).
    pub fn standard(law: Law, observations: f64) -> Self {
        let beta = |a: f64, b: f64, link| Self {
            stretch: Stretch::for_gamma(a, b + observations),
            link,
            density: Density::Beta { a, b },
            ln_total: ln_beta(a, b),
        };
        match law {
            Law::Gamma { shape, rate } => Self {
                stretch: Stretch::for_gamma(shape, rate + observations),
                link: Link::Same,
                density: Density::Gamma { shape, rate },
                ln_total: ln_gamma(shape) - shape * rate.ln(),
            },
            Law::Beta { a, b } => beta(a, b, Link::Below { ln_limit: 0.0 }),
            Law::BetaPrime { a, b } => beta(a, b, Link::Odds),
        }
    }

    /// A variable with density q^`power` ν, over its total.
    pub fn tilted(process: Process, power: f64, ln_total: f64, observations: f64) -> Self {
        Self {
            stretch: Stretch::for_gamma(power, own_rate(&process) + observations),
            link: Link::of(&process),
            ln_total,
            density: Density::Levy {
                tilt: process.tilt(),
                process,
                power,
            },
        }
    }

    /// A variable with density ν / `level`, above the weight whose tail mass is `level`.
    pub fn thresholded(process: Process, level: f64, observations: f64) -> Result<Self, Error> {
        let link = Link::of(&process);
        let ln_threshold = link.invert(
            process
                .support()
                .coordinate(process.inverse_tail_mass(level)?),
        );
        Ok(Self {
            stretch: Stretch::above(
                ln_threshold,
                process.discount(),
                own_rate(&process) + observations,
            ),
            link,
            ln_total: level.ln(),
            density: Density::Levy {
                process,
                tilt: Tilt::Weight,
                power: 0.0,
            },
        })
    }

    /// ln θ and the log density of z, as functions of z.
    pub fn at(&self, z: f64) -> (Dual, Dual) {
        let (ln_t, ln_jacobian) = self.stretch.at(z);
        let (ln_weight, odds) = self.link.at(ln_t.value);
        let ln_density = self.ln_density(ln_t.value, odds);
        (
            Dual {
                value: ln_weight.value,
                slope: ln_weight.slope * ln_t.slope,
            },
            Dual {
                value: ln_density.value + ln_jacobian.value - self.ln_total,
                slope: ln_density.slope * ln_t.slope + ln_jacobian.slope,
            },
        )
    }

    /// Of ln t, given the free coordinate there.
    fn ln_density(&self, ln_t: f64, free: Dual) -> Dual {
        let t = ln_t.exp();
        match self.density {
            Density::Gamma { shape, rate } => Dual {
                value: shape * ln_t - rate * t,
                slope: shape - rate * t,
            },
            Density::Beta { a, b } => Dual {
                value: a * (free.value - t) + (ln_t - free.value) + (1.0 - b) * t,
                slope: a * (free.slope - t) + (1.0 - free.slope) + (1.0 - b) * t,
            },
            Density::Levy {
                ref process,
                tilt,
                power,
            } => differentiate(ln_t, |ln_t| {
                let free = self.link.at(ln_t).1;
                let (weight, ln_density) = process.at(free.value);
                ln_density + power * tilt.ln_value(weight) + free.slope.ln()
            }),
        }
    }
}

/// One over the t at which a measure leaves its power law.
fn own_rate(process: &Process) -> f64 {
    (-Link::of(process).invert(process.marks(&[])[0])).exp()
}

/// By a central difference, since a Lévy measure gives only its density. The error, near 10⁻¹⁰,
/// does not bias HMC, which corrects for it.
pub fn differentiate(x: f64, f: impl Fn(f64) -> f64) -> Dual {
    const STEP: f64 = 1.0 / 65536.0;
    Dual {
        value: f(x),
        slope: (f(x + STEP) - f(x - STEP)) / (2.0 * STEP),
    }
}
