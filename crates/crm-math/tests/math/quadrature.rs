use crm_math::NumericError;
use crm_math::quadrature::{Cumulative, ln_gamma_expectation, ln_integral};
use crm_math::special::{ln_1m_exp_neg_exp, ln_gamma};
use crm_math::tables::{Accuracy, InverseTable};

const LINE: [f64; 3] = [f64::NEG_INFINITY, 0.0, f64::INFINITY];

#[test]
fn slow_tails_are_followed_to_their_end() {
    for shape in [1e-9, 0.05, 1.0, 7.0] {
        let ln_value = ln_integral(|z| shape * z - z.exp(), &LINE, 1.0, 1e-12).unwrap();
        assert!((ln_value - ln_gamma(shape)).abs() < 1e-11, "shape {shape}");
    }
}

#[test]
fn a_divergent_or_undefined_integral_is_an_error() {
    assert!(matches!(
        ln_integral(|_| 0.0, &LINE, 1.0, 1e-9),
        Err(NumericError::NoConvergence { .. })
    ));
    assert!(matches!(
        ln_integral(|z| z.ln() - z, &LINE, 1.0, 1e-9),
        Err(NumericError::NotANumber { .. })
    ));
}

#[test]
fn a_gamma_expectation_finds_mass_far_from_the_mean() {
    // E e^(−sG) = (1 + s)^(−K).
    for (shape, s) in [(1.0, 1e6), (60.0, 1.0), (5000.0, 0.1), (9e15, 1e-14)] {
        let ln_value = ln_gamma_expectation(|g| -s * g, shape, &[], 1e-10).unwrap();
        assert!(
            (ln_value + shape * f64::ln_1p(s)).abs() < 1e-9,
            "shape {shape}"
        );
    }
}

#[test]
fn a_running_integral_and_its_inverse_are_accurate_everywhere() {
    let running = Cumulative::new(|z| z - z.exp(), -35.0, &[0.0], |_| 1e-13).unwrap();
    for z in (-600..20).map(|i| f64::from(i) / 10.0) {
        assert!(
            (running.ln_value(z) - ln_1m_exp_neg_exp(z)).abs() < 1e-12,
            "at {z}"
        );
        assert!(
            (running.inverse(ln_1m_exp_neg_exp(z)) - z).abs() < 1e-10,
            "at {z}"
        );
    }
}

#[test]
fn an_inverse_table_is_accurate_sorted_or_not() {
    let accuracy = Accuracy {
        argument: 1e-14,
        absolute: 0.0,
        relative: 1e-15,
    };
    let table = InverseTable::new(f64::sinh, -3.0, 12.0, accuracy).unwrap();
    let exact: Vec<f64> = (-299..1200).map(|i| f64::from(i) / 100.0).collect();
    let mut sorted: Vec<f64> = exact.iter().map(|z| z.sinh()).collect();
    let mut one_by_one = sorted.clone();
    table.in_place(&mut one_by_one);
    assert!(
        one_by_one
            .iter()
            .zip(&exact)
            .all(|(ours, z)| (ours - z).abs() < 1e-12)
    );
    table.sorted_in_place(&mut sorted);
    for (z, from_run) in exact.into_iter().zip(sorted) {
        assert!(
            (table.value(z.sinh()) - z).abs() < 1e-12 && (from_run - z).abs() < 1e-12,
            "at {z}"
        );
    }
}
