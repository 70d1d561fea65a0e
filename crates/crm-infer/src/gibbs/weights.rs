//! The weights of the atoms that hold rows, and the variables that stand for all the others.
//!
//! With N rows in k clusters, the density of ln u, the cut and the weights θ is in proportion to
//!
//! ```text
//! prior(cut) · uᴺ · Π θ^size e^(−uθ) kept(θ) · rest
//! ```
//!
//! where `rest` is Lᴷ⁻ᵏ K!/((K − k)! totalᵏ) for K atoms with the Laplace transform L(u), and
//! e^(−ψ(u)) for a Poisson process with the exponent ψ.

use std::collections::BTreeMap;

use crm_core::Weight;
use crm_math::NumericError;
use crm_math::special::{ln_1m_exp, ln_add_exp, ln_beta, ln_gamma};
use crm_math::tables::LazyTable;
use rand::distr::Open01;
use rand::{Rng, RngExt};
use rand_distr::{Gamma, StandardNormal};

use super::accepts;
use super::prior::{Cut, FinitePrior};

const TABLE_TOLERANCE: f64 = 1e-8;

#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub size: usize,
    pub weight: Weight,
    /// The log density of the kept intensity in ln θ.
    ln_kept: f64,
}

#[derive(Debug)]
pub struct Weights<'a> {
    prior: &'a FinitePrior,
    pub atoms: Vec<Atom>,
    rows: f64,
    ln_u: f64,
    cut: Cut,
    /// ln L, or −ψ.
    ln_transform: f64,
    /// The log of the rate of the gamma laws that weights are proposed from.
    ln_rate: f64,
    /// The log importance of a typical new atom, and ln Γ(1 − d), which that leaves out.
    ln_birth: f64,
    ln_normalizer: f64,
    /// For each point of the lattice, ln ψ against ln u.
    tables: BTreeMap<i64, (Cut, LazyTable<'a>)>,
    /// The first integral that failed.
    pub failure: Option<NumericError>,
    spare: Vec<Atom>,
}

impl<'a> Weights<'a> {
    pub fn new(prior: &'a FinitePrior, sizes: &[usize]) -> Result<Self, NumericError> {
        let (cut, rows) = (
            prior.cut(prior.first_index().0)?,
            sizes.iter().sum::<usize>() as f64,
        );
        let limit = prior.process.support().limit().ln();
        let ln_room = match prior.ln_taper_rate {
            f64::NEG_INFINITY => cut.ln_floor.max(0.0),
            ln_rate => (-ln_rate).min(limit + ln_1m_exp(cut.ln_floor - limit)) - 1.0,
        };
        let mut weights = Self {
            prior,
            atoms: Vec::new(),
            rows,
            ln_u: rows.ln() - ln_add_exp(ln_room, cut.ln_floor),
            cut,
            ln_transform: 0.0,
            ln_rate: 0.0,
            ln_birth: 0.0,
            ln_normalizer: ln_gamma(1.0 - prior.process.discount()),
            tables: BTreeMap::new(),
            failure: None,
            spare: Vec::new(),
        };
        let weight = |size: usize| {
            Weight::from_ln(ln_add_exp(
                cut.ln_floor,
                ln_room + (size as f64 / rows).ln(),
            ))
        };
        weights.atoms = sizes
            .iter()
            .map(|&size| weights.atom(&cut, size, weight(size)))
            .collect();
        weights.ln_transform = weights.cut_and_transform(cut.index, weights.ln_u).1;
        weights.prepare_births();
        Ok(weights)
    }

    fn atom(&self, cut: &Cut, size: usize, weight: Weight) -> Atom {
        let mut ln_kept = self.prior.process.ln_density(weight) + weight.ln();
        if ln_kept > f64::NEG_INFINITY {
            ln_kept += self.prior.ln_share(cut, weight);
        }
        Atom {
            size,
            weight,
            ln_kept,
        }
    }

    /// An atom's factor of the density, in ln θ.
    fn ln_term(atom: &Atom, ln_u: f64) -> f64 {
        let ln_scaled = ln_u + atom.weight.ln();
        atom.size as f64 * ln_scaled - ln_scaled.exp() + atom.ln_kept
    }

    fn cut_and_transform(&mut self, index: f64, ln_u: f64) -> (Cut, f64) {
        let prior = self.prior;
        let mut cut_at = |index| {
            let cut = if index == self.cut.index {
                Ok(self.cut)
            } else {
                prior.cut(index)
            };
            cut.unwrap_or_else(|error| {
                self.failure.get_or_insert(error);
                self.cut
            })
        };
        if prior.is_sticks() {
            let cut = cut_at(index);
            return (cut, prior.ln_stick_transform(&cut, ln_u));
        }
        let centre = if prior.ln_taper_rate.is_finite() {
            self.rows.ln() + prior.ln_taper_rate
        } else {
            0.0
        };
        let (cut, table) = self.tables.entry(index as i64).or_insert_with(|| {
            let cut = cut_at(index);
            let ln_exponent = move |ln_u| prior.ln_exponent(&cut, ln_u).unwrap_or(f64::NAN);
            (cut, LazyTable::new(ln_exponent, centre, TABLE_TOLERANCE))
        });
        let ln_exponent = table.value(ln_u);
        if ln_exponent.is_nan() {
            self.failure
                .get_or_insert(NumericError::NotANumber { at: ln_u });
        }
        let ln_transform = match prior.atoms {
            Some(_) => ln_1m_exp((ln_exponent - cut.ln_total).min(-TABLE_TOLERANCE)),
            None => -ln_exponent.exp(),
        };
        (*cut, ln_transform)
    }

    fn ln_rest(&self, cut: &Cut, ln_transform: f64) -> f64 {
        let used = self.atoms.len() as f64;
        let rest = |atoms: f64| (atoms - used) * ln_transform - used * cut.ln_total;
        cut.ln_prior + self.prior.atoms.map_or(ln_transform, rest)
    }

    /// The log of the factor by which `rest` grows when a cluster joins so many `others`.
    fn ln_room(&self, others: usize) -> f64 {
        let room = |atoms: f64| {
            (atoms - others as f64).max(0.0).ln() - self.cut.ln_total - self.ln_transform
        };
        self.prior.atoms.map_or(0.0, room)
    }

    /// The log weight with which a row opens a cluster beside so many `others`.
    pub fn ln_new_weight(&self, others: usize) -> f64 {
        self.ln_room(others) + self.ln_birth + self.ln_normalizer - self.ln_u
    }

    fn prepare_births(&mut self) {
        self.ln_rate = ln_add_exp(self.ln_u, self.prior.ln_taper_rate);
        let (ln_floor, ln_limit) = (self.cut.ln_floor, self.prior.process.support().limit().ln());
        let ln_typical = ln_add_exp(ln_floor, -0.5 - self.ln_rate)
            .min(ln_add_exp(ln_floor, ln_limit) - 2f64.ln());
        self.ln_birth = self.ln_importance(&self.atom(&self.cut, 1, Weight::from_ln(ln_typical)));
    }

    /// The log of an atom's density over that of its proposal, a gamma law above the floor, up to a constant.
    fn ln_importance(&self, atom: &Atom) -> f64 {
        let ln_floor = if atom.size == 1 {
            self.cut.ln_floor
        } else {
            f64::NEG_INFINITY
        };
        let ln_part = if ln_floor > atom.weight.ln() - 37.0 {
            ln_1m_exp(ln_floor - atom.weight.ln())
        } else {
            0.0
        };
        let (ln_excess, shape) = (
            self.ln_rate + atom.weight.ln() + ln_part,
            atom.size as f64 - self.prior.process.discount(),
        );
        Self::ln_term(atom, self.ln_u) - (shape * ln_excess - ln_excess.exp() - ln_part)
    }

    /// For an atom with one row: the log of its true weight as a new cluster, over the one that is proposed.
    pub fn ln_birth_ratio(&self, atom: &Atom) -> f64 {
        self.ln_importance(atom) - self.ln_birth
    }

    /// An atom with `size` rows, and a weight from about its conditional law.
    pub fn propose<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Atom {
        let ln_excess =
            ln_gamma_variate(size as f64 - self.prior.process.discount(), rng) - self.ln_rate;
        let ln_weight = if size == 1 {
            ln_add_exp(self.cut.ln_floor, ln_excess)
        } else {
            ln_excess
        };
        self.atom(&self.cut, size, Weight::from_ln(ln_weight))
    }

    /// Divides `whole` in a ratio from Beta(`sizes`).
    pub fn propose_split<R: Rng + ?Sized>(
        &self,
        whole: &Atom,
        sizes: [usize; 2],
        rng: &mut R,
    ) -> [Atom; 2] {
        let shares = sizes.map(|size| ln_gamma_variate(size as f64, rng));
        let ln_unit = whole.weight.ln() - ln_add_exp(shares[0], shares[1]);
        [0, 1].map(|side| {
            self.atom(
                &self.cut,
                sizes[side],
                Weight::from_ln(ln_unit + shares[side]),
            )
        })
    }

    pub fn merged(&self, [a, b]: [Atom; 2]) -> Atom {
        self.atom(
            &self.cut,
            a.size + b.size,
            Weight::from_ln(ln_add_exp(a.weight.ln(), b.weight.ln())),
        )
    }

    /// The prior's part of the log acceptance ratio of that split, among so many clusters before it.
    pub fn ln_split_ratio(&self, whole: &Atom, [a, b]: [Atom; 2], clusters: usize) -> f64 {
        self.ln_room(clusters) + ln_beta(a.size as f64, b.size as f64) + a.ln_kept + b.ln_kept
            - whole.ln_kept
    }

    /// Moves the weights, u and the cut, given the clusters' sizes.
    pub fn update<R: Rng + ?Sized>(&mut self, rng: &mut R) {
        let support = self.prior.process.support();
        let walks = rng.random_ratio(1, 4);
        for at in 0..self.atoms.len() {
            let old = self.atoms[at];
            let (new, ln_ratio) = if walks {
                // Where the proposals fit badly, as beside a pole of the density, a random walk gets there.
                let from = support.coordinate(old.weight);
                let [old_slope, (weight, ln_slope)] =
                    [from, from + step(1.5 / (old.size as f64).sqrt(), rng)]
                        .map(|z| support.weight_and_ln_slope(z));
                let new = self.atom(&self.cut, old.size, weight);
                let ln_jacobian = ln_slope - weight.ln() - old_slope.1 + old.weight.ln();
                (
                    new,
                    Self::ln_term(&new, self.ln_u) - Self::ln_term(&old, self.ln_u) + ln_jacobian,
                )
            } else {
                let new = self.propose(old.size, rng);
                (new, self.ln_importance(&new) - self.ln_importance(&old))
            };
            if accepts(ln_ratio, rng) {
                self.atoms[at] = new;
            }
        }
        // The data fix u θ, so u moves far only together with the weights.
        let spread = 1.5 / (self.atoms.len() as f64).sqrt();
        let (shift, follows) = (
            step(2.0 * spread, rng),
            f64::from(self.prior.is_sticks()) * self.prior.process.discount(),
        );
        self.try_move([shift, -shift, follows * shift], rng);
        if walks {
            self.try_move([step(1.5 / self.rows.sqrt(), rng), 0.0, 0.0], rng);
        }
        if self.prior.is_sticks() && (walks || follows > 0.0) {
            self.try_move(
                [
                    0.0,
                    0.0,
                    step(2.0 * self.prior.first_index().1.min(spread), rng),
                ],
                rng,
            );
        } else if walks && self.prior.is_series() {
            self.try_move(
                [0.0, 0.0, step(self.prior.first_index().1, rng).round()],
                rng,
            );
        }
        self.prepare_births();
    }

    /// A Metropolis step that adds these to ln u, to each ln θ, and to the cut's index.
    fn try_move<R: Rng + ?Sized>(&mut self, [of_u, of_weights, of_cut]: [f64; 3], rng: &mut R) {
        let ln_u = self.ln_u + of_u;
        let (cut, ln_transform) = self.cut_and_transform(self.cut.index + of_cut, ln_u);
        let mut ln_ratio =
            self.ln_rest(&cut, ln_transform) - self.ln_rest(&self.cut, self.ln_transform);
        let mut moved = std::mem::take(&mut self.spare);
        moved.clear();
        for old in &self.atoms {
            let weight = if of_weights == 0.0 {
                old.weight
            } else {
                Weight::from_ln(old.weight.ln() + of_weights)
            };
            let new = self.atom(&cut, old.size, weight);
            ln_ratio += match of_u + of_weights {
                0.0 => new.ln_kept - old.ln_kept,
                _ => Self::ln_term(&new, ln_u) - Self::ln_term(old, self.ln_u),
            };
            moved.push(new);
        }
        if accepts(ln_ratio, rng) {
            (self.ln_u, self.cut, self.ln_transform) = (ln_u, cut, ln_transform);
            self.ln_rate = ln_add_exp(ln_u, self.prior.ln_taper_rate);
            std::mem::swap(&mut self.atoms, &mut moved);
        }
        self.spare = moved;
    }
}

/// A symmetric step of about `size`, or now and then a far shorter or longer one.
fn step<R: Rng + ?Sized>(size: f64, rng: &mut R) -> f64 {
    let factor = [0.2, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 4.0][rng.random_range(0..8)];
    size * factor * rng.sample::<f64, _>(StandardNormal)
}

/// The logarithm of a Gamma(`shape`) variate, which is finite even where that would underflow.
pub fn ln_gamma_variate<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    if shape < 1.0 {
        return ln_gamma_variate(shape + 1.0, rng) + rng.sample::<f64, _>(Open01).ln() / shape;
    }
    Gamma::new(shape, 1.0).map_or(f64::NAN, |law| rng.sample(law).ln())
}
