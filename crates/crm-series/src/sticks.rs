//! Stick-breaking.

use std::sync::Arc;

use crm_core::sampling::{Atoms, Terms};
use crm_core::{Approximation, Error, PitmanYor};
use crm_math::random::Lanes;
use crm_math::vector::{accumulate, exp_m1, ln_1p_exp, ln_normal, map_in_place};
use crm_traits::{Leftover, Representation};
use fearless_simd::{Level, dispatch, f64x8};

use crate::{BLOCK, blocks};

/// pₖ = Uₖ ∏ (1 − Uⱼ) over j < k, with Uⱼ ~ Beta(1 − d, α + jd) (Sethuraman, 1994; Pitman and Yor,
/// 1997).
///
/// A draw holds the first K sticks as they are, so that it can be extended; their sum is below 1.
/// The error bounds are for those weights after [`Draw::normalize`](crate::Draw::normalize).
///
/// ```
/// use crm_series::crm_core::PitmanYor;
/// use crm_series::{Approximation, StickBreaking};
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let sampler = StickBreaking::new(PitmanYor::dirichlet(5.0)?).sampler(100)?;
/// let mut draw = StdRng::seed_from_u64(1).sample(&sampler);
/// draw.normalize()?;
/// assert!((draw.weights().iter().sum::<f64>() - 1.0).abs() < 1e-12);
/// # Ok::<(), crm_series::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StickBreaking(PitmanYor);

impl StickBreaking {
    /// The sticks of a Dirichlet or Pitman-Yor process.
    pub fn new(process: PitmanYor) -> Self {
        Self(process)
    }

    /// The process.
    pub fn process(&self) -> PitmanYor {
        self.0
    }

    /// Draws ln U into `ln_taken` and −ln(1 − U) into `shrinks`, for the sticks from `first` on.
    fn break_sticks(&self, rng: &mut Lanes, first: u64, ln_taken: &mut [f64], shrinks: &mut [f64]) {
        let (alpha, d) = (self.0.concentration(), self.0.discount());
        if d == 0.0 {
            rng.exponentials(shrinks);
            let gap = alpha.recip();
            shrinks.iter_mut().for_each(|shrink| *shrink *= gap);
            ln_taken.copy_from_slice(shrinks);
            return dispatch!(Level::new(), simd => {
                map_in_place(simd, ln_taken, #[inline(always)] |shrink: f64x8<_>| -exp_m1(-shrink));
                map_in_place(simd, ln_taken, #[inline(always)] |x: f64x8<_>| ln_normal(x));
            });
        }
        ln_taken.fill(1.0 - d);
        for (shape, stick) in shrinks.iter_mut().zip(first..) {
            *shape = alpha + stick as f64 * d;
        }
        rng.ln_gammas(ln_taken);
        rng.ln_gammas(shrinks);
        for (taken, left) in ln_taken.iter_mut().zip(&mut *shrinks) {
            (*taken, *left) = (*left - *taken, *taken - *left);
        }
        dispatch!(Level::new(), simd => {
            map_in_place(simd, ln_taken, #[inline(always)] |ln_odds: f64x8<_>| -ln_1p_exp(ln_odds));
            map_in_place(simd, shrinks, #[inline(always)] |x: f64x8<_>| ln_1p_exp(x));
        });
    }
}

impl Representation for StickBreaking {
    fn name(&self) -> &'static str {
        "stick-breaking"
    }

    fn leftover(&self) -> Leftover {
        Leftover::Sticks {
            concentration: self.0.concentration(),
            discount: self.0.discount(),
        }
    }
}

impl Approximation for StickBreaking {
    fn terms(&self, _: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(*self))
    }
}

impl Terms for StickBreaking {
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        // The log length that is left before each stick of a block, and after its last.
        let mut ln_left = [atoms.clock; BLOCK + 1];
        for ((first, count), block) in blocks(from, to).zip(atoms.grow(to - from).chunks_mut(BLOCK))
        {
            self.break_sticks(rng, first, block, &mut ln_left[1..=count]);
            accumulate(ln_left[0], -1.0, &mut ln_left[1..=count]);
            block
                .iter_mut()
                .zip(&ln_left)
                .for_each(|(ln_weight, ln_left)| *ln_weight += ln_left);
            ln_left[0] = ln_left[count];
        }
        atoms.clock = ln_left[0];
    }
}
