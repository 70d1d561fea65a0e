//! Many steps in one call.

use crm_traits::family::ConjugateFamily;
use num_traits::AsPrimitive;

use super::Filter;
use crate::Error;
use crate::engine::BLOCK;

impl<F: ConjugateFamily> Filter<F> {
    /// Steps through `values`, and writes the estimate after each to `estimates`: NaN while there
    /// is none. Returns the sum of the log predictive densities, which is the log likelihood.
    ///
    /// A fixed filter that learns nothing is several times faster here than step by step. Its
    /// results then differ by rounding.
    ///
    /// # Errors
    /// If the slices differ in length, or as [`step`](Self::step). A bad value is found before any
    /// step is taken.
    pub fn run<T: AsPrimitive<f64>>(
        &mut self,
        values: &[T],
        estimates: &mut [f64],
    ) -> Result<f64, Error> {
        crate::check_length("estimates", estimates.len(), values.len())?;
        self.model.check_all(values)?;
        let mut ln_likelihood = 0.0;
        let mut block = [0.0; BLOCK];
        for (values, estimates) in values.chunks(BLOCK).zip(estimates.chunks_mut(BLOCK)) {
            let block = &mut block[..values.len()];
            for (wide, value) in block.iter_mut().zip(values) {
                *wide = value.as_();
            }
            ln_likelihood += self.run_block(block, estimates)?;
        }
        Ok(ln_likelihood)
    }

    fn run_block(&mut self, values: &[f64], estimates: &mut [f64]) -> Result<f64, Error> {
        let (rounds, outputs) = (values.as_chunks().0, estimates.as_chunks_mut().0);
        let fast = self
            .model
            .run_rules(&mut self.stream, &mut self.chunks, rounds, outputs);
        let (mut sum, done) = fast.map_or((0.0, 0), |sum| (sum, 4 * rounds.len()));
        self.steps = self.steps.saturating_add(done as u64);
        for (&value, estimate) in values.iter().zip(estimates).skip(done) {
            self.step_f64(value)?;
            *estimate = self.estimate().unwrap_or(f64::NAN);
            sum += self.ln_predictive().unwrap_or(0.0);
        }
        Ok(sum)
    }
}
