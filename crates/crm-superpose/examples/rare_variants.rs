//! Which variants each tenfold growth of a cohort would find, under a beta process with a discount.

use crm_superpose::crm_core::{Bernoulli, BetaProcess};
use crm_superpose::{Approximation, Draw, Error, SizeBiased};
use rand::SeedableRng;
use rand::rngs::StdRng;

fn main() -> Result<(), Error> {
    // Round k holds the variants that genome k is the first to carry.
    let rounds = SizeBiased::new(BetaProcess::new(500.0, 1.0, 0.3)?, Bernoulli)?;
    let (mut rng, mut draw) = (StdRng::seed_from_u64(1), Draw::default());
    println!("genomes  new variants  their median frequency");
    for genomes in [10, 100, 1000, 10_000, 100_000, 1_000_000] {
        let known = draw.len();
        rounds.sampler(genomes)?.extend(&mut rng, &mut draw)?;
        let mut new = draw.weights().split_off(known);
        new.sort_by(f64::total_cmp);
        println!(
            "{genomes:>7} {:>13} {:>23.1e}",
            new.len(),
            new[new.len() / 2]
        );
    }
    Ok(())
}
