//! How a vocabulary grows with the number of documents, with and without a discount.

use crm_core::{Error, GammaPoisson, GammaProcess, Poisson, Process};
use rand::SeedableRng;
use rand::rngs::StdRng;

fn main() -> Result<(), Error> {
    let mut rng = StdRng::seed_from_u64(1);
    println!("discount  documents  expected words  simulated");
    for discount in [0.0, 0.5] {
        // Documents of 100 words, on average.
        let prior = GammaProcess::new(100.0, 1.0, discount)?;
        for documents in [10, 100, 1000, 10_000] {
            let expected = Process::new(prior)?.features(Poisson, documents)?;
            let mut words = 0;
            for entry in GammaPoisson::new(prior).observe(documents, &mut rng)? {
                words = words.max(entry?.feature + 1);
            }
            println!("{discount:>8} {documents:>10} {expected:>15.0} {words:>10}");
        }
    }
    Ok(())
}
