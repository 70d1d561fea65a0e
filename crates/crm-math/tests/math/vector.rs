//! The vector kernels against `std`, at every instruction set and width.

use crm_math::vector::{self, available_levels, map_in_place};
use fearless_simd::{dispatch, f64x2, f64x4, f64x8};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn close(ours: f64, exact: f64) -> bool {
    let allowed = 4.0 * f64::EPSILON * exact.abs() + 2.0 * f64::from_bits(1);
    ours == exact
        || (ours.is_nan() && exact.is_nan())
        || (exact.is_finite() && (ours - exact).abs() <= allowed)
}

macro_rules! assert_matches_std {
    ($kernel:ident, $exact:path, $inputs:expr) => {
        assert_matches_std!($kernel, $exact, $inputs, f64x2, f64x4, f64x8)
    };
    ($kernel:ident, $exact:path, $inputs:expr, $($width:ident),+) => {
        for level in available_levels() {$(
            let mut values = $inputs.to_vec();
            dispatch!(level, simd => map_in_place(simd, &mut values, vector::$kernel::<_, $width<_>>));
            for (&x, ours) in $inputs.iter().zip(values) {
                assert!(close(ours, $exact(x)), "{}({x:e}) = {ours:e} on {level:?}", stringify!($kernel));
            }
        )+}
    };
}

fn some(values: impl Strategy<Value = f64>) -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(values, 0..40)
}

fn near_zero() -> impl Strategy<Value = f64> {
    (-1.0..1.0, -60..0).prop_map(|(x, power): (f64, i32)| x * 2f64.powi(power))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn exp(inputs in some(prop_oneof![9 => -708.0..708.0, 1 => -760.0..720.0, 1 => prop::num::f64::ANY])) {
        assert_matches_std!(exp, f64::exp, inputs);
    }

    #[test]
    fn exp_m1(inputs in some(prop_oneof![-800.0..709.0, -2.0..2.0, near_zero()])) {
        assert_matches_std!(exp_m1, f64::exp_m1, inputs);
    }

    #[test]
    fn ln(inputs in some(prop_oneof![9 => 0.0..4.0, 1 => prop::num::f64::ANY])) {
        assert_matches_std!(ln, f64::ln, inputs);
    }

    #[test]
    fn ln_1p_exp(inputs in some(prop_oneof![-800.0..800.0, -3.0..3.0])) {
        assert_matches_std!(ln_1p_exp, crm_math::special::ln_1p_exp, inputs);
    }

    #[test]
    fn ln_1p(inputs in some(prop_oneof![-0.999_999..3.0, 0.0..1e300, near_zero()])) {
        assert_matches_std!(ln_1p, f64::ln_1p, inputs);
    }
}

#[test]
fn running_sums_match_a_loop() {
    for length in 0..30 {
        let mut sums: Vec<f64> = (1..=length).map(f64::from).collect();
        vector::accumulate(5.0, -2.0, &mut sums);
        assert!(
            sums.into_iter()
                .eq((1..=length).map(|n| f64::from(5 - n * (n + 1))))
        );
    }
}

#[test]
fn the_edges_of_the_range() {
    let edges = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        709.78,
        709.79,
        -745.0,
        -745.2,
        5e-324,
        f64::MAX,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    assert_matches_std!(exp, f64::exp, edges);
    assert_matches_std!(ln, f64::ln, edges);
}
