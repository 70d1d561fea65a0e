//! How each fixed-count approximation makes its weights out of independent variables.

use crm_bounds::crm_finite::NonNested;
use crm_core::{InverseTail, Process, Weight};
use crm_math::roots;
use crm_traits::{Law, Removal, SeriesRemainder};

use super::stretch::Dual;
use super::variable::{Variable, differentiate};
use crate::Error;

const EXPONENTIAL: Law = Law::Gamma {
    shape: 1.0,
    rate: 1.0,
};

/// The variables, and the recipe that takes their logarithms to the log weights.
#[derive(Clone, Debug)]
pub enum Form {
    /// Each variable is a weight.
    Independent(Variable),
    /// The variables are the sticks' odds Uₖ/(1 − Uₖ).
    Sticks(Vec<Variable>),
    /// The variables are the gaps Γₖ − Γₖ₋₁.
    InverseLevy {
        gap: Variable,
        inverse: Box<InverseTail>,
    },
    /// The variables are the K gaps, and then the K marks unless they are all 1.
    Bondesson {
        gap: Variable,
        rate: f64,
        mark: Mark,
    },
}

#[derive(Clone, Debug)]
pub enum Mark {
    One,
    Standard(Variable),
    /// The variable is the exponential −ln(Vν(V)/c), to be solved for V.
    Solved(Process),
}

impl Form {
    pub fn sticks(concentration: f64, discount: f64, level: u64) -> Self {
        let odds = |k: u64| Law::BetaPrime {
            a: 1.0 - discount,
            b: concentration + k as f64 * discount,
        };
        Self::Sticks(
            (1..=level)
                .map(|k| Variable::standard(odds(k), 0.0))
                .collect(),
        )
    }

    /// `None` if the removal is not one of a fixed-count approximation.
    pub fn atoms(
        process: Process,
        removal: &Removal,
        level: u64,
        observations: f64,
    ) -> Result<Option<Self>, Error> {
        let gap = Variable::standard(EXPONENTIAL, 0.0);
        let measure = process.measure().clone();
        Ok(Some(match *removal {
            Removal::NonNested => {
                let form = NonNested::new(measure)?;
                Self::Independent(match form.law(level)?.standard() {
                    Some(law) => Variable::standard(law, observations),
                    None => {
                        let (power, ln_total) = (
                            form.power(level)?,
                            form.ln_excess(level)? + (level as f64).ln(),
                        );
                        Variable::tilted(process, power, ln_total, observations)
                    }
                })
            }
            Removal::Thresholded => {
                Self::Independent(Variable::thresholded(process, level as f64, observations)?)
            }
            Removal::Series(SeriesRemainder::Below(_)) => {
                let inverse = Box::new(InverseTail::new(process)?.tabulated(f64::INFINITY)?);
                Self::InverseLevy { gap, inverse }
            }
            Removal::Series(SeriesRemainder::Shrunk { rate }) => {
                let mark = match measure.closed_forms().bondesson_mark() {
                    Some(Law::Beta { b: 0.0, .. }) => Mark::One,
                    Some(law) => Mark::Standard(Variable::standard(law, 0.0)),
                    None => Mark::Solved(process),
                };
                Self::Bondesson { gap, rate, mark }
            }
            _ => return Ok(None),
        }))
    }

    pub fn variables_an_atom(&self) -> usize {
        match self {
            Self::Bondesson {
                mark: Mark::Standard(_) | Mark::Solved(_),
                ..
            } => 2,
            _ => 1,
        }
    }

    pub fn variable(&self, index: usize, level: usize) -> &Variable {
        match self {
            Self::Sticks(sticks) => &sticks[index],
            Self::Bondesson {
                mark: Mark::Standard(mark),
                ..
            } if index >= level => mark,
            Self::Independent(variable)
            | Self::InverseLevy { gap: variable, .. }
            | Self::Bondesson { gap: variable, .. } => variable,
        }
    }

    /// The log weights from the log variables, and what [`Form::pull_back`] needs.
    pub fn forward(&self, ln_variables: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let level = ln_variables.len() / self.variables_an_atom();
        let (first, marks) = ln_variables.split_at(level);
        let mut sum = 0.0;
        let arrivals = first.iter().map(|ln_gap| {
            sum += ln_gap.exp();
            sum
        });
        match self {
            Self::Independent(_) => (first.to_vec(), Vec::new()),
            Self::Sticks(_) => {
                let mut ln_left = 0.0;
                let stick = |&ln_odds: &f64| {
                    let share = Weight::from_ln_odds(ln_odds);
                    let ln_weight = ln_left + share.ln();
                    ln_left += share.ln_complement();
                    (ln_weight, share.value())
                };
                first.iter().map(stick).unzip()
            }
            Self::InverseLevy { inverse, .. } => {
                let mut ln_weights: Vec<f64> = arrivals.collect();
                inverse.sorted_in_place(&mut ln_weights);
                // The tail mass falls by θν(θ) for each unit of ln θ.
                let slope =
                    |&ln: &f64| -(-ln - inverse.process().ln_density(Weight::from_ln(ln))).exp();
                let slopes = ln_weights.iter().map(slope).collect();
                (ln_weights, slopes)
            }
            Self::Bondesson { rate, mark, .. } => (arrivals.enumerate())
                .map(|(k, arrival)| {
                    let ln_mark = mark.ln_value(marks.get(k).copied().unwrap_or_default());
                    (ln_mark.value - arrival / rate, ln_mark.slope)
                })
                .unzip(),
        }
    }

    /// Turns derivatives with respect to the log weights into those for the log variables.
    pub fn pull_back(&self, ln_variables: &[f64], saved: &[f64], slopes: &mut Vec<f64>) {
        let level = slopes.len();
        // Variable k bears on every later weight.
        let mut later = 0.0;
        match self {
            Self::Independent(_) => {}
            Self::Sticks(_) => {
                for (slope, share) in slopes.iter_mut().zip(saved).rev() {
                    later += *slope;
                    *slope -= share * later;
                }
            }
            Self::InverseLevy { .. } => {
                for k in (0..level).rev() {
                    later += slopes[k] * saved[k];
                    slopes[k] = later * ln_variables[k].exp();
                }
            }
            Self::Bondesson { rate, .. } => {
                slopes.extend_from_within(..ln_variables.len() - level);
                (slopes[level..].iter_mut().zip(saved))
                    .for_each(|(slope, of_mark)| *slope *= of_mark);
                for k in (0..level).rev() {
                    later -= slopes[k] / rate;
                    slopes[k] = later * ln_variables[k].exp();
                }
            }
        }
    }
}

impl Mark {
    /// ln V as a function of the log variable.
    fn ln_value(&self, ln_variable: f64) -> Dual {
        let Self::Solved(process) = self else {
            return Dual {
                value: ln_variable,
                slope: 1.0,
            };
        };
        let support = process.support();
        let excess = |z: f64| {
            let weight = support.weight(z);
            process.ln_coefficient() - process.ln_density(weight) - weight.ln() - ln_variable.exp()
        };
        let range = (
            process.power_law_below(),
            if support.is_bounded() { 700.0 } else { 200.0 },
        );
        match roots::between(excess, range.0, range.1, 1e-13) {
            Ok(z) => {
                let ln_weight = differentiate(z, |z| support.weight(z).ln());
                let slope = ln_weight.slope * ln_variable.exp() / differentiate(z, excess).slope;
                Dual {
                    value: ln_weight.value,
                    slope,
                }
            }
            // A density that stops short at its limit leaves the marks an atom there.
            Err(_) => Dual {
                value: support
                    .weight(if excess(range.0) > 0.0 {
                        range.0
                    } else {
                        range.1
                    })
                    .ln(),
                slope: 0.0,
            },
        }
    }
}
