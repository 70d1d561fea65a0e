use crm_math::special::*;

#[test]
fn every_function_matches_its_high_precision_values() {
    for line in include_str!("../data/special.txt").lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let mut a: Vec<f64> = numbers
            .split(' ')
            .map(|number| number.parse().unwrap())
            .collect();
        let exact = a.pop().unwrap();
        let ours = match name {
            "ln_gamma" => ln_gamma(a[0]),
            "ln_gamma_ratio" => ln_gamma_ratio(a[0], a[1]),
            "ln_beta" => ln_beta(a[0], a[1]),
            "stirling_error" => stirling_error(a[0]),
            "harmonic" => harmonic_sums(a[0], a[1]).0,
            "harmonic_squares" => harmonic_sums(a[0], a[1]).1,
            "digamma" => digamma(a[0]),
            "trigamma" => trigamma(a[0]),
            "gammainc" => gammainc(a[0], a[1]),
            "ln_gamma_cdf" => ln_gamma_cdf(a[0], a[1]),
            "betainc" => betainc(a[0], a[1], a[2]),
            "ndtr" => ndtr(a[0]),
            "exp_excess" => exp_excess(a[0]),
            "upper_gamma" => UpperGamma::new(a[0]).ln_value(a[1]),
            "upper_beta" => {
                UpperBeta::new(a[0], a[1]).ln_value(-ln_1p_exp(-a[2]), -ln_1p_exp(a[2]))
            }
            _ => panic!("no such function: {name}"),
        };
        // An absolute error in a logarithm is a relative one in the integral.
        let allowed = if name.starts_with("upper") {
            5e-13 + 1e-15 * exact.abs()
        } else if name == "ln_gamma_cdf" {
            2e-9
        } else {
            1e-12 * exact.abs()
        };
        assert!((ours - exact).abs() <= allowed, "{line}: got {ours:e}");
    }
}
