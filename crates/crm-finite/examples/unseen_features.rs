//! How many features, of those that no observation has shown, will the next one have?

use crm_finite::crm_core::{Bernoulli, BetaProcess};
use crm_finite::{Error, NonNested};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn main() -> Result<(), Error> {
    let (mass, concentration, level) = (3.0, 2.0, 5000);
    let (observations, seen) = (40, 19);
    let prior = NonNested::new(BetaProcess::new(mass, concentration, 0.0)?)?.law(level)?;
    let unseen = prior
        .posterior(&Bernoulli, observations, 0)?
        .expect("beta is conjugate to Bernoulli");

    let (mut rng, draws) = (StdRng::seed_from_u64(1), 1000);
    let total: f64 = (0..draws * (level - seen))
        .map(|_| rng.sample(&unseen).value())
        .sum();
    println!("with {level} atoms: {:.3}", total / draws as f64);
    println!(
        "with infinitely many: {:.3}",
        mass * concentration / (concentration + observations as f64)
    );
    Ok(())
}
