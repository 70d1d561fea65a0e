//! Step-by-step agreement with independent computations.

use delta_mix::Settings;
use serde::Deserialize;

use crate::{assert_close, table};

#[derive(Deserialize)]
struct Trace {
    #[serde(flatten)]
    settings: Settings,
    values: Vec<f64>,
    estimate: Vec<f64>,
    ln_predictive: Vec<f64>,
    #[serde(default)]
    last_weights: Vec<f64>,
}

#[test]
fn filters_match_the_reference_traces() {
    let traces: Vec<Trace> = table(include_str!("reference/filter-traces.jsonl"));
    assert_eq!(traces.len(), 6);
    for trace in traces {
        let mut stepped = trace.settings.build().unwrap();
        let mut sliced = stepped.clone();
        let mut estimates = vec![0.0; trace.values.len()];
        let ln_likelihood = sliced.run(&trace.values, &mut estimates).unwrap();
        assert_close(ln_likelihood, trace.ln_predictive.iter().sum(), 1e-9);
        for (step, &value) in trace.values.iter().enumerate() {
            stepped.step(value).unwrap();
            assert_close(stepped.estimate().unwrap(), trace.estimate[step], 1e-9);
            assert_close(estimates[step], trace.estimate[step], 1e-9);
            assert_close(
                stepped.ln_predictive().unwrap(),
                trace.ln_predictive[step],
                1e-9,
            );
        }
        for filter in [stepped, sliced] {
            for (node, &weight) in filter.nodes().zip(&trace.last_weights) {
                assert_close(node.weight, weight, 1e-9);
            }
        }
    }
}
