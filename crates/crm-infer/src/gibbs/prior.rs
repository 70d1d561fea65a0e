//! Every finite approximation in one form.
//!
//! Each keeps a share of the Lévy measure ν. A superposition's atoms are a Poisson process with that
//! intensity. All others have K independent atoms with a law in proportion to it. For a series, the share
//! depends on the point Γ at which the next term would come, which is then sampled too.

use std::sync::Arc;

use crm_bounds::crm_finite::NonNested;
use crm_bounds::{Method, Prior};
use crm_core::{
    GammaProcess, InverseTail, Poisson, Process, Usage, Weight, WeightFunction, check_count,
};
use crm_math::quadrature::peak_marks;
use crm_math::special::{exp_excess, ln_1m_exp, ln_1m_exp_neg_exp, ln_1p_exp, ln_exp_m1};
use crm_math::{NumericError, roots};
use crm_traits::{
    Interval, Leftover, Likelihood, Mapping, Removal, RemovedShare, RoundRemainder,
    SeriesRemainder, Tilt,
};

use crate::Error;

/// Γ is summed over a lattice with this step, in standard deviations.
const LATTICE_STEP: f64 = 0.35;
/// A round's decay is averaged over this many values.
const DECAYS: usize = 200;
const TOLERANCE: f64 = 1e-9;

/// A normalised prior at one level of one approximation, ready for a [`Chain`](super::Chain).
#[derive(Clone, Debug)]
pub struct FinitePrior {
    pub(super) process: Process,
    /// K, unless the number of atoms is Poisson.
    pub(super) atoms: Option<f64>,
    /// ν falls below its leading term about as e^(−λθ) does. This is ln λ.
    pub(super) ln_taper_rate: f64,
    share: Share,
    /// The share is a function of the weights of this process, before these mappings.
    source: Process,
    mappings: Vec<Arc<dyn Mapping>>,
}

#[derive(Clone, Debug)]
enum Share {
    /// The sticks are the atoms of a gamma process in the order in which they first fire, each at the rate
    /// of its weight. So 1 − e^(−tθ) is kept. With a discount, the process has a random mass.
    Sticks {
        concentration: f64,
    },
    Above(InverseTail),
    Thresholded(Weight),
    Shrunk {
        rate: f64,
    },
    Thinned {
        tilt: Tilt,
        ln_total: f64,
    },
    Custom(Arc<dyn RemovedShare>),
    NonNested {
        tilt: Tilt,
        power: f64,
        ln_excess: f64,
    },
    Used {
        likelihood: Arc<dyn Likelihood>,
        ln_level: f64,
    },
    /// The probabilities of the logarithms by which the removed weights are smaller.
    Decayed(Vec<(f64, f64)>),
}

/// Where a series is cut.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// For sticks, ln ψ(t). For another series, a point of the lattice.
    pub index: f64,
    pub ln_prior: f64,
    /// Of the intensity that is kept, with the terms that have no atom.
    pub ln_total: f64,
    /// Of the least weight that is kept.
    pub ln_floor: f64,
    /// For sticks, ln t.
    ln_time: f64,
}

impl FinitePrior {
    /// The approximation of `prior` by `method` at `level`.
    ///
    /// # Errors
    /// If the prior is not normalised or lacks that approximation, the level is not from 1 to 2⁵³, or a
    /// Pitman-Yor process has no positive concentration. Also for the power-law and decoupled Bondesson
    /// forms of a measure with bounded weights.
    pub fn new(prior: &Prior, method: Method, level: u64) -> Result<Self, Error> {
        if prior.likelihood().is_some() {
            return Err(crm_core::Error::OtherPrior("that is normalised").into());
        }
        let count = Interval::at_least(1.0).check("level", check_count("level", level)?)?;
        let (source, mappings, removal) = match prior.approximation(method)?.leftover() {
            Leftover::Atoms {
                measure,
                mappings,
                removal,
            } => (Process::new(measure)?, mappings, removal),
            Leftover::Sticks {
                concentration,
                discount,
            } => {
                let process = Process::new(GammaProcess::new(1.0, 1.0, discount)?)?;
                if concentration <= 0.0 {
                    return Err(Error::Unsupported {
                        method: "a Gibbs sampler",
                        task: "sticks with a concentration of 0 or less",
                        supported: "a positive one, or the variational fit",
                    });
                }
                return Ok(Self {
                    source: process.clone(),
                    process,
                    atoms: Some(count),
                    ln_taper_rate: 0.0,
                    share: Share::Sticks { concentration },
                    mappings: Vec::new(),
                });
            }
        };
        let atoms = (!matches!(removal, Removal::Superposition(_))).then_some(count);
        let share = match removal {
            Removal::Series(SeriesRemainder::Below(envelope)) => {
                Share::Above(InverseTail::new(Process::new(envelope)?)?)
            }
            Removal::Series(SeriesRemainder::Shrunk { rate }) => Share::Shrunk { rate },
            Removal::Series(SeriesRemainder::Thinned { tilt, ln_total }) => {
                Share::Thinned { tilt, ln_total }
            }
            Removal::Series(SeriesRemainder::Share(share)) => Share::Custom(share),
            Removal::Superposition(RoundRemainder::Unused(likelihood)) => Share::Used {
                likelihood,
                ln_level: count.ln(),
            },
            // Each decay would put the support's end at another weight, and those do not average smoothly.
            Removal::Superposition(RoundRemainder::Decayed { .. })
                if source.support().is_bounded() =>
            {
                return Err(Error::Unsupported {
                    method: method.name(),
                    task: "a Gibbs sampler on bounded weights",
                    supported: "a series, or size-biased",
                });
            }
            Removal::Superposition(RoundRemainder::Decayed { rate, discount }) => {
                Share::Decayed(decays(rate, discount, count)?)
            }
            Removal::Thresholded => {
                Share::Thresholded(InverseTail::new(source.clone())?.weight(count)?)
            }
            Removal::NonNested => {
                let form = NonNested::new(source.measure().clone())?;
                Share::NonNested {
                    tilt: source.tilt(),
                    power: form.power(level)?,
                    ln_excess: form.ln_excess(level)?,
                }
            }
        };
        let process = match prior.measure().filter(|_| !mappings.is_empty()) {
            Some(measure) => Process::new(measure.clone())?,
            None => source.clone(),
        };
        Ok(Self {
            ln_taper_rate: ln_taper_rate(&process),
            process,
            atoms,
            share,
            source,
            mappings,
        })
    }

    /// Whether the cut is random.
    pub(super) fn is_series(&self) -> bool {
        self.atoms.is_some()
            && !matches!(self.share, Share::Thresholded(_) | Share::NonNested { .. })
    }

    pub(super) fn is_sticks(&self) -> bool {
        matches!(self.share, Share::Sticks { .. })
    }

    /// The likeliest index of the cut, and about its standard deviation.
    pub(super) fn first_index(&self) -> (f64, f64) {
        let (Share::Sticks { concentration }, Some(atoms)) = (&self.share, self.atoms) else {
            return (0.0, LATTICE_STEP.recip());
        };
        let variance = (atoms + 1.0).recip() + (self.process.discount() / concentration).min(1.0);
        (((atoms + 1.0) / concentration).ln(), variance.sqrt())
    }

    pub(super) fn cut(&self, index: f64) -> Result<Cut, NumericError> {
        let (atoms, d) = (self.atoms.unwrap_or(1.0), self.process.discount());
        let mut cut = Cut {
            index,
            ln_prior: 0.0,
            ln_total: atoms.ln(),
            ln_floor: f64::NEG_INFINITY,
            ln_time: 0.0,
        };
        if let Share::Sticks { concentration } = self.share {
            // ψ(t) is Γ over the mass, which is α or else d times a Gamma(α/d) variate.
            let ln_growth;
            (cut.ln_prior, ln_growth) = if d == 0.0 {
                (
                    -(atoms + 1.0) * exp_excess(index - self.first_index().0),
                    index.exp(),
                )
            } else {
                let ln_odds = index + d.ln();
                let ln_growth = ln_1p_exp(ln_odds) / d;
                (
                    -(atoms + 1.0) * ln_1p_exp(-ln_odds) - concentration * ln_growth,
                    ln_growth,
                )
            };
            (cut.ln_total, cut.ln_time) = (index, ln_exp_m1(ln_growth));
        } else if self.is_series() {
            let ln_ratio = index * LATTICE_STEP / (atoms + 1.0).sqrt();
            (cut.ln_prior, cut.ln_total) = (
                -(atoms + 1.0) * exp_excess(ln_ratio),
                atoms.ln_1p() + ln_ratio,
            );
        }
        match &self.share {
            Share::Above(envelope) => {
                cut.ln_floor = self.image(envelope.weight(cut.ln_total.exp())?).ln()
            }
            Share::Thresholded(floor) => cut.ln_floor = self.image(*floor).ln(),
            _ => {}
        }
        Ok(cut)
    }

    /// The log of the share of ν that is kept at `weight`.
    #[inline]
    pub(super) fn ln_share(&self, cut: &Cut, weight: Weight) -> f64 {
        let source =
            (self.mappings.iter().rev()).fold(weight, |weight, mapping| mapping.invert(weight));
        // ν with every weight smaller by e^(−decay), over ν, apart from their leading terms.
        let shrunk = |decay: f64| {
            let ln_taper = |weight| ln_taper(&self.source, weight);
            -(ln_taper(Weight::from_ln(source.ln() + decay)) - ln_taper(source)).exp_m1()
        };
        match &self.share {
            Share::Sticks { .. } if cut.ln_time + weight.ln() > 4.0 => 0.0,
            Share::Sticks { .. } => ln_1m_exp_neg_exp(cut.ln_time + weight.ln()),
            Share::Above(_) | Share::Thresholded(_) if weight.ln() < cut.ln_floor => {
                f64::NEG_INFINITY
            }
            Share::Above(_) | Share::Thresholded(_) => 0.0,
            Share::Shrunk { rate } => shrunk(cut.ln_total.exp() / rate).max(0.0).ln(),
            Share::Thinned { tilt, ln_total } => {
                (cut.ln_total + tilt.ln_value(source) - ln_total).min(0.0)
            }
            Share::Custom(share) => ln_1m_exp(share.ln_share(source, cut.ln_total.exp())),
            Share::NonNested {
                tilt,
                power,
                ln_excess,
            } => power * tilt.ln_value(source) - ln_excess,
            Share::Used {
                likelihood,
                ln_level,
            } => Usage::new(likelihood, *ln_level).ln_value(source),
            Share::Decayed(decays) => (decays
                .iter()
                .map(|&(chance, decay)| chance * shrunk(decay))
                .sum::<f64>())
            .max(0.0)
            .ln(),
        }
    }

    /// ln ∫ (1 − e^(−uθ)) of the intensity that is kept.
    pub(super) fn ln_exponent(&self, cut: &Cut, ln_u: f64) -> Result<f64, NumericError> {
        let (support, usage) = (self.process.support(), Usage::new(&Poisson, ln_u));
        let bend = self.source.support().weight(self.source.marks(&[])[0]).ln();
        let edge = match &self.share {
            Share::Shrunk { rate } => Weight::from_ln(bend - cut.ln_total.exp() / rate),
            Share::Thinned { tilt, ln_total } => tilt.invert(ln_total - cut.ln_total),
            Share::Custom(share) => share.edge(cut.ln_total.exp()),
            Share::Used {
                likelihood,
                ln_level,
            } => Usage::new(likelihood, *ln_level).edge(),
            Share::Decayed(decays) => Weight::from_ln(bend - decays[DECAYS / 2].1),
            _ => Weight::from_ln(bend),
        };
        // Below this, too little is left of the integral for a bend to matter.
        let least = (-ln_u).min(bend) - 30.0 / (1.0 - self.process.discount());
        let coordinate = |ln_weight: f64| {
            if ln_weight > least {
                support.coordinate(Weight::from_ln(ln_weight))
            } else {
                f64::NEG_INFINITY
            }
        };
        let ln_g = |weight| usage.ln_value(weight) + self.ln_share(cut, weight);
        let marks = [coordinate(-ln_u), coordinate(self.image(edge).ln())];
        (self.process).ln_integral_over(
            coordinate(cut.ln_floor)..f64::INFINITY,
            ln_g,
            &marks,
            TOLERANCE,
        )
    }

    /// For sticks: ln E e^(−uθ) of one atom, which is (ψ(u + t) − ψ(u))/ψ(t).
    pub(super) fn ln_stick_transform(&self, cut: &Cut, ln_u: f64) -> f64 {
        let d = self.process.discount();
        // ln(ψ(a + b) − ψ(b)), from ln a and ln(1 + b).
        let ln_rise = |ln_a: f64, ln_stretch: f64| {
            let growth = ln_1p_exp(ln_a - ln_stretch);
            match ln_a - ln_stretch {
                ln_ratio @ ..-35.0 => d * ln_stretch + ln_ratio,
                _ if d == 0.0 => growth.ln(),
                _ => d * ln_stretch + ln_exp_m1(d * growth) - d.ln(),
            }
        };
        if ln_u > cut.ln_time {
            return ln_rise(cut.ln_time, ln_1p_exp(ln_u)) - cut.ln_total;
        }
        // At a high level it is so near 1 that only its complement has digits.
        let [whole, past] = [0.0, ln_1p_exp(cut.ln_time)]
            .map(|ln_stretch| (ln_rise(ln_u, ln_stretch) - cut.ln_total).exp());
        (past - whole).ln_1p()
    }

    fn image(&self, weight: Weight) -> Weight {
        (self.mappings.iter()).fold(weight, |weight, mapping| mapping.apply(weight))
    }
}

fn ln_taper(process: &Process, weight: Weight) -> f64 {
    process.ln_density(weight) + (1.0 + process.discount()) * weight.ln() - process.ln_coefficient()
}

/// Minus the log of the weight at which ν is 1/e of its leading term, or of the largest weight.
fn ln_taper_rate(process: &Process) -> f64 {
    let (support, bend) = (process.support(), process.marks(&[])[0]);
    let excess = |z: f64| ln_taper(process, support.weight(z)).max(-1e3) + 1.0;
    let past = (0..40)
        .map(|step| bend + f64::from(step))
        .find(|&z| excess(z) < 0.0);
    let root = past.and_then(|past| roots::between(excess, bend - 5.0, past, 1e-6).ok());
    -root.map_or(support.limit(), |z| support.weight(z)).ln()
}

/// The law of the decay T past round K, whose density is e^(−(rate + d)T) (1 − e^(−dT))ᴷ⁻¹, by the trapezoid
/// rule in ln T.
fn decays(rate: f64, d: f64, level: f64) -> Result<Vec<(f64, f64)>, NumericError> {
    let ln_density = |ln_decay: f64| {
        let ln_base = if d == 0.0 {
            ln_decay
        } else {
            ln_1m_exp_neg_exp(d.ln() + ln_decay)
        };
        ln_decay + (level - 1.0) * ln_base - (rate + d) * ln_decay.exp()
    };
    let mode = peak_marks(ln_density, 0.0)?[2];
    let top = ln_density(mode);
    let end = |side: f64| {
        let steps = (0..80).map(|doublings| side * 1e-9 * 1.4f64.powi(doublings));
        mode + steps
            .take_while(|step| ln_density(mode + step / 1.4) > top - 15.0)
            .last()
            .unwrap_or(0.0)
    };
    let (low, high) = (end(-1.0), end(1.0));
    let node = |i: usize| low + (high - low) * i as f64 / (DECAYS - 1) as f64;
    let chance = |i: usize| (ln_density(node(i)) - top).min(10.0).exp();
    let total: f64 = (0..DECAYS).map(chance).sum();
    Ok((0..DECAYS)
        .map(|i| (chance(i) / total, node(i).exp()))
        .collect())
}
