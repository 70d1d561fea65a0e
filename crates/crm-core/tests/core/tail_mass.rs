use std::sync::Arc;

use crm_core::{BetaProcess, GammaProcess, InverseTail, LevyMeasure, Process, Weight};

use crate::DensityOnly;

/// Each row's measure, log weight and tail mass.
fn rows() -> impl Iterator<Item = (Arc<dyn LevyMeasure>, f64, f64)> {
    include_str!("../data/tail-mass.jsonl").lines().map(|line| {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let number = |key: &str| row[key].as_f64().unwrap();
        let measure: Arc<dyn LevyMeasure> = match row["process"].as_str().unwrap() {
            "gamma" => Arc::new(
                GammaProcess::new(number("mass"), number("rate"), number("discount")).unwrap(),
            ),
            _ => Arc::new(
                BetaProcess::new(number("mass"), number("concentration"), number("discount"))
                    .unwrap(),
            ),
        };
        (measure, number("ln_weight"), number("tail_mass"))
    })
}

fn assert_matches(process: Process, ln_weight: f64, tail_mass: f64, tolerance: f64) {
    let ours = process.tail_mass(Weight::from_ln(ln_weight)).unwrap();
    assert!(
        (ours / tail_mass - 1.0).abs() < tolerance,
        "{process:?} at {ln_weight}: {ours:e}"
    );
    let mut from_table = [tail_mass];
    InverseTail::new(process.clone())
        .unwrap()
        .tabulated(2.0 * tail_mass)
        .unwrap()
        .sorted_in_place(&mut from_table);
    for ours in [
        process.inverse_tail_mass(tail_mass).unwrap().ln(),
        from_table[0],
    ] {
        assert!(
            (ours - ln_weight).abs() < tolerance,
            "{process:?} at {ln_weight}: {ours:e}"
        );
    }
}

#[test]
fn the_tail_mass_and_its_inverse_match_the_reference() {
    for (measure, ln_weight, tail_mass) in rows() {
        assert_matches(Process::new(measure).unwrap(), ln_weight, tail_mass, 1e-12);
    }
}

#[test]
fn so_do_those_from_the_density_alone() {
    for (measure, ln_weight, tail_mass) in rows() {
        assert_matches(
            Process::new(DensityOnly(measure)).unwrap(),
            ln_weight,
            tail_mass,
            1e-12 * (2.0 - ln_weight.min(0.0) / 10.0),
        );
    }
}

#[test]
fn the_fast_inverse_inverts_the_tail_mass_in_the_corners() {
    for (mass, shape, d) in crate::closed_forms::corners() {
        let gamma = Process::new(GammaProcess::new(mass, shape, d).unwrap()).unwrap();
        let beta = Process::new(BetaProcess::new(mass, shape - d, d).unwrap()).unwrap();
        for process in [gamma, beta] {
            let cold = InverseTail::new(process.clone()).unwrap();
            for inverse in [cold.clone().tabulated(1e12).unwrap(), cold] {
                for tail_mass in (-120..200).map(|i| 1.11f64.powi(i)) {
                    let z = inverse.coordinate(tail_mass).unwrap();
                    let ln_tail = process.ln_tail_mass(z).unwrap();
                    // Newton's next step is the error in z.
                    let error = (ln_tail - tail_mass.ln()) * (ln_tail - process.at(z).1).exp();
                    assert!(
                        error.abs() < 1e-12 * (1.0 + z.abs() / 30.0) / shape.min(1.0),
                        "{process:?} at {tail_mass:e}: {error:e}"
                    );
                }
            }
        }
    }
}
