use crm_math::random::Lanes;
use crm_math::special::{gammainc, kolmogorov, ln_gamma, ndtr};
use rand::SeedableRng;
use rand::rngs::StdRng;

const DRAWS: usize = 200_000;

/// P(ln X ≤ x) for X ~ Gamma(shape, 1).
fn ln_gamma_cdf(shape: f64, x: f64) -> f64 {
    match x {
        ..-600.0 => (shape * x - ln_gamma(shape + 1.0)).exp(),
        _ if shape > 1e8 => ndtr((x - shape.ln()) * shape.sqrt()),
        _ => gammainc(shape, x.exp()),
    }
}

#[test]
fn log_gamma_variates_have_their_law_at_every_shape() {
    let mut lanes = Lanes::new(&mut StdRng::seed_from_u64(1));
    let groups: [&[f64]; 8] = [
        &[1e-9],
        &[1e-3],
        &[0.049],
        &[0.3],
        &[1.0],
        &[17.5],
        &[1e12],
        &[0.01, 0.9, 3.0],
    ];
    for group in groups {
        let shapes: Vec<f64> = group.iter().copied().cycle().take(DRAWS).collect();
        let mut values = shapes.clone();
        lanes.ln_gammas(&mut values);
        let mut uniforms: Vec<f64> = shapes
            .iter()
            .zip(values)
            .map(|(&shape, x)| ln_gamma_cdf(shape, x))
            .collect();
        uniforms.sort_by(f64::total_cmp);
        let gaps = uniforms
            .iter()
            .enumerate()
            .map(|(i, u)| (u - (i as f64 + 0.5) / DRAWS as f64).abs());
        assert!(
            kolmogorov(gaps.fold(0.0, f64::max) * (DRAWS as f64).sqrt()) > 1e-3,
            "{group:?}"
        );
        // The distance is blind to the far right tail, which at tiny shapes is all that matters.
        let in_tail = uniforms.iter().filter(|&&u| u > 0.998).count();
        assert!(in_tail.abs_diff(400) < 80, "{group:?}: {in_tail}");
    }
}
