//! Exact data from any normalised measure.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crm_core::sampling::check_atoms;
use crm_core::{Error, Poisson, Process, Usage, check_count};
use crm_math::random::Lanes;
use crm_math::roots;
use crm_math::special::{ln_1m_exp, ln_1m_exp_neg_exp, ln_add_exp};
use crm_traits::LevyMeasure;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use crate::size_biased::UsedAtoms;

/// The atom that each observation of a normalised measure chooses, with no truncation. Atoms are
/// numbered from 0 as they appear.
///
/// The choices are the first events of Poisson processes whose rates are the weights, so they need
/// only the atoms with an event before some late time. Memory follows the observations; for the gamma
/// process, [`ChineseRestaurant`](crm_core::ChineseRestaurant) needs less.
///
/// ```
/// use crm_superpose::crm_core::BetaProcess;
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let choices = crm_superpose::choices(BetaProcess::new(2.0, 1.0, 0.3)?, 100, &mut StdRng::seed_from_u64(1))?;
/// assert_eq!((choices.len(), choices[0]), (100, 0));
/// # Ok::<(), crm_superpose::Error>(())
/// ```
///
/// # Errors
/// As for [`Process::new`], or if the observations are near [`MAX_ATOMS`](crm_core::sampling::MAX_ATOMS).
pub fn choices<R: Rng + ?Sized>(
    measure: impl LevyMeasure,
    observations: u64,
    rng: &mut R,
) -> Result<Vec<u64>, Error> {
    let (process, n) = (
        Process::new(measure)?,
        check_count("observations", observations)?,
    );
    // Fewer than N of this many atoms turn up less than once in 1e20 draws.
    let ln_atoms = check_atoms(n + 10.0 * n.sqrt() + 50.0)?.ln();
    let ln_used = |ln_end| {
        process
            .ln_scaled_integral(&Usage::new(&Poisson, ln_end), 0.0, 1e-8)
            .unwrap_or(f64::NAN)
    };
    let ln_end = roots::of_rising(|ln_end| ln_used(ln_end) - ln_atoms, 0.0, 1e-3)?;

    let (used, mut lanes) = (
        UsedAtoms::new(&process, std::sync::Arc::new(Poisson), ln_end)?,
        Lanes::new(rng),
    );
    let mut ln_weights = vec![0.0; used.count(&mut lanes)];
    used.weight.add_ln_weights(&mut lanes, &mut ln_weights);
    let first_event = |ln_weight: f64| {
        let ln_chance = ln_1m_exp_neg_exp(ln_weight + ln_end) - lanes.sample::<f64, _>(Exp1);
        let ln_wait = if ln_chance < -40.0 {
            ln_chance
        } else {
            (-ln_1m_exp(ln_chance)).ln()
        };
        Event {
            ln_time: ln_wait - ln_weight,
            ln_weight,
            label: None,
        }
    };
    let mut events: BinaryHeap<Event> = ln_weights.into_iter().map(first_event).collect();

    let (mut choices, mut labels) = (Vec::with_capacity(observations as usize), 0..);
    for _ in 0..observations {
        let mut event = events.peek_mut().ok_or(Error::EmptyDraw)?;
        event.label = event.label.or_else(|| labels.next());
        choices.extend(event.label);
        event.ln_time = ln_add_exp(
            event.ln_time,
            lanes.sample::<f64, _>(Exp1).ln() - event.ln_weight,
        );
    }
    Ok(choices)
}

/// An atom's next event. The soonest is the greatest.
struct Event {
    ln_time: f64,
    ln_weight: f64,
    label: Option<u64>,
}

impl Ord for Event {
    fn cmp(&self, other: &Self) -> Ordering {
        other.ln_time.total_cmp(&self.ln_time)
    }
}

impl PartialOrd for Event {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Event {}
