//! Whether Markov chains agree, and how much they have told.
//!
//! Both figures are those of [Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021)](https://arxiv.org/abs/1903.08008),
//! on the ranks of chains that are split in halves.

use crm_math::special::ndtri;

/// The diagnostics of one quantity. Both are NaN if it is constant, or a chain has under four draws.
///
/// ```
/// use crm_infer::diagnostics::Mixing;
///
/// let stuck = Mixing::of(&[[1.0, 2.0, 1.5, 1.2], [5.0, 6.0, 5.5, 5.2]]);
/// assert!(stuck.r_hat > 1.1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mixing {
    /// R̂: the greater of the quantity's and that of its distance from the median. Under 1.01, the chains agree.
    pub r_hat: f64,
    /// The number of independent draws that would tell as much.
    pub effective_size: f64,
}

impl Mixing {
    /// From each chain's values of the quantity. All are cut to the length of the shortest.
    pub fn of(chains: &[impl AsRef<[f64]>]) -> Self {
        let half = chains
            .iter()
            .map(|chain| chain.as_ref().len() / 2)
            .min()
            .unwrap_or(0);
        let values: Vec<f64> = chains
            .iter()
            .flat_map(|chain| &chain.as_ref()[..2 * half])
            .copied()
            .collect();
        if half < 2 || values.iter().all(|&value| value == values[0]) {
            return Self {
                r_hat: f64::NAN,
                effective_size: f64::NAN,
            };
        }
        let median = *values
            .clone()
            .select_nth_unstable_by(values.len() / 2, f64::total_cmp)
            .1;
        let folded: Vec<f64> = values.iter().map(|value| (value - median).abs()).collect();
        let [bulk, tails] = [&values, &folded].map(|values| Halves::new(values, half));
        Self {
            r_hat: bulk.r_hat().max(tails.r_hat()),
            effective_size: bulk.effective_size(),
        }
    }
}

/// Normal scores in runs of one length, each about its own mean.
struct Halves {
    scores: Vec<f64>,
    length: usize,
    /// The variance within a run, and its estimate from all of them.
    within: f64,
    pooled: f64,
}

impl Halves {
    fn new(values: &[f64], length: usize) -> Self {
        let mut order: Vec<_> = (0..values.len()).collect();
        order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
        let (mut scores, mut below) = (vec![0.0; values.len()], 0);
        for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
            let score = ndtri(
                (below as f64 + 0.5 * equal.len() as f64 + 0.125) / (values.len() as f64 + 0.25),
            );
            equal.iter().for_each(|&at| scores[at] = score);
            below += equal.len();
        }
        let (mut means, variances): (Vec<f64>, Vec<f64>) =
            scores.chunks_mut(length).map(centre).unzip();
        let within = variances.iter().sum::<f64>() / variances.len() as f64;
        Self {
            scores,
            length,
            within,
            pooled: within * (1.0 - (length as f64).recip()) + centre(&mut means).1,
        }
    }

    fn r_hat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// Sums the autocorrelations in pairs while those are positive and fall: Geyer's rule.
    fn effective_size(&self) -> f64 {
        let total = self.scores.len() as f64;
        let correlation = |lag: usize| {
            let products = self
                .scores
                .chunks(self.length)
                .map(|run| run.iter().zip(&run[lag..]).map(|(a, b)| a * b).sum::<f64>());
            1.0 - (self.within - products.sum::<f64>() / total) / self.pooled
        };
        let (mut time, mut last) = (-1.0, f64::MAX);
        // Past this lag the chains have told next to nothing anyway.
        let pairs = (1..self.length.min(10_000))
            .step_by(2)
            .map(|lag| correlation(lag - 1) + correlation(lag));
        for pair in pairs.take_while(|&pair| pair > 0.0) {
            last = pair.min(last);
            time += 2.0 * last;
        }
        total / time.max(total.log10().recip())
    }
}

/// Takes their mean from `values`. Returns it, and their variance.
fn centre(values: &mut [f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter_mut().for_each(|value| *value -= mean);
    (
        mean,
        values.iter().map(|value| value * value).sum::<f64>() / (count - 1.0),
    )
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use rand_distr::StandardNormal;

    use super::*;

    fn chain(seed: u64, shift: f64, width: f64, memory: f64) -> Vec<f64> {
        let (mut rng, mut last) = (StdRng::seed_from_u64(seed), 0.0);
        let next = |_| {
            last = memory * last + rng.sample::<f64, _>(StandardNormal);
            shift + width * last
        };
        (0..200_000).map(next).collect()
    }

    #[test]
    fn r_hat_notices_a_chain_that_is_shifted_or_wider() {
        let r_hat = |shift, width| {
            Mixing::of(&[
                chain(1, 0.0, 1.0, 0.0),
                chain(2, 0.0, 1.0, 0.0),
                chain(3, shift, width, 0.0),
            ])
            .r_hat
        };
        assert!((r_hat(0.0, 1.0) - 1.0).abs() < 0.001);
        assert!(r_hat(0.7, 1.0) > 1.03 && r_hat(0.0, 2.0) > 1.03);
    }

    #[test]
    fn the_effective_size_is_that_of_an_autoregression() {
        for memory in [0.0, 0.5, 0.9] {
            let size = Mixing::of(&[1, 2].map(|seed| chain(seed, 0.0, 1.0, memory))).effective_size;
            assert!(
                (size / 400_000.0 * (1.0 + memory) / (1.0 - memory) - 1.0).abs() < 0.15,
                "{size}"
            );
        }
    }
}
