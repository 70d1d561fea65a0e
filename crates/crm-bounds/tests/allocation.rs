//! Filling a buffer allocates nothing. This test has its own binary because it replaces the allocator.

use crm_bounds::crm_core::{Bernoulli, BetaProcess, GammaProcess};
use crm_bounds::{Method, Prior};
use rand::SeedableRng;
use rand::rngs::StdRng;

#[test]
fn filling_a_buffer_allocates_nothing() {
    let dirichlet = Prior::normalized(GammaProcess::new(3.0, 1.0, 0.0).unwrap()).unwrap();
    let beta = Prior::new(BetaProcess::new(3.0, 0.5, 0.4).unwrap(), Bernoulli).unwrap();
    let (mut rng, mut weights) = (StdRng::seed_from_u64(1), [0f32; 2000]);
    for prior in [dirichlet, beta] {
        for approximation in Method::ALL
            .into_iter()
            .filter_map(|method| prior.approximation(method).ok())
        {
            let sampler = approximation.sampler(500).unwrap();
            let mut draw = sampler.buffer();
            let allocations = allocation_counter::measure(|| {
                for _ in 0..200 {
                    sampler.fill(&mut rng, &mut draw);
                    draw.normalize().unwrap();
                    draw.weights_into(&mut weights);
                }
            });
            assert_eq!(allocations.count_total, 0, "{}", approximation.name());
        }
    }
}
