//! The SSE2 version of a step, which a machine with AVX2 never chooses.

use crm_traits::family::ConjugateFamily;
use fearless_simd::Level;

use super::{Chunk, FourStreams, Layout, OneStream, Pass, fieldwise};
use crate::Filter;
use crate::family::{Bernoulli, Gaussian, Mean, Poisson, Variance};

/// Steps a filter in both layouts with SSE2, and beside it with the best instructions.
fn compare<F: ConjugateFamily>(mut best: Filter<F>, values: &[f64]) {
    let simd = Level::new().as_sse2().unwrap();
    let mut single = best.clone();
    let mut group = [fieldwise!(value in best.stream => [value; 4])];
    let widen = |chunk: &Chunk<f64>| Chunk {
        slots: fieldwise!(values in chunk.slots => values.map(|value| [value; 4])),
        exponent: [[0.0; 4]; 4],
    };
    let mut chunks: Vec<_> = best.chunks.iter().map(widen).collect();
    let (one, four) = (OneStream(simd), FourStreams(simd));
    let mut passes = [Pass::new(one.load(0.0))];
    for &value in values {
        best.step(value).unwrap();
        let (model, stream) = (&best.model, std::slice::from_mut(&mut single.stream));
        model.step(one, stream, &mut single.chunks, &[value], &mut passes);
        model.step(four, &mut group, &mut chunks, &[[value; 4]], &mut passes);

        let lane = fieldwise!(lanes in group[0] => lanes[3]);
        assert_eq!(lane.ln_predictive(), single.ln_predictive());
        // Without fused multiplication the rounding differs.
        for pair in [
            (single.estimate(), best.estimate()),
            (single.ln_predictive(), best.ln_predictive()),
        ] {
            match pair {
                (Some(a), Some(b)) => assert!((a - b).abs() < 1e-9, "{a} is not {b}"),
                (a, b) => assert_eq!(a, b),
            }
        }
    }
}

/// `shape` makes the family's values from a noisy level that changes every 50 steps.
fn compare_filters<F: ConjugateFamily>(family: F, shape: fn(f64) -> f64) {
    let level = |time: u32| f64::from(time / 50 % 3 * 4) + 2.0 * f64::from(time * time).sin();
    let mut values: Vec<_> = (0..300).map(level).map(shape).collect();
    values[120] = f64::NAN;
    let adaptive = Filter::adaptive(family.clone());
    compare(adaptive.clone().with_nodes(6).unwrap(), &values);
    compare(adaptive, &values);
    compare(Filter::fixed(family, &[0.8, 0.2, 0.025]).unwrap(), &values);
}

#[test]
fn sse2_agrees_with_the_best_instructions() {
    compare_filters(Gaussian::new(), |x| x);
    compare_filters(Mean::new(), |x| x);
    compare_filters(Variance::new(), |x| x);
    compare_filters(Poisson::new(), |x| x.abs().round());
    compare_filters(Bernoulli::new(), |x| f64::from(x > 4.0));
}
