//! Sparse random graphs from a generalised gamma process, as in
//! [Caron and Fox (2017)](https://arxiv.org/abs/1401.1137).
//!
//! Each atom is a node, and a Poisson number of edges, with the square of the total weight as its mean,
//! each choose two nodes by their weights. With a discount d the nodes grow as the (1 + d)/2 power of the
//! edges, so the graph is sparse.
//!
//! Run it with `cargo run --release -p crm-bounds --example sparse_graph`.

use std::collections::HashSet;

use crm_bounds::crm_core::GammaProcess;
use crm_bounds::{Method, Prior};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::Poisson;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = StdRng::seed_from_u64(1);
    println!("mass    atoms   nodes   edges  density");
    for mass in [20.0, 60.0, 180.0] {
        // The ends of the edges are observations of the normalised measure. The plan allows for twice as
        // many as are expected.
        let prior = Prior::normalized(GammaProcess::new(mass, 1.0, 0.2)?)?;
        let choice = prior.choose(Method::InverseLevy, (4.0 * mass * mass) as u64, 0.01)?;
        let draw = rng.sample(choice.sampler()?);
        let (ends, count) = (
            draw.choices()?,
            Poisson::new((2.0 * draw.ln_total_mass()).exp())?,
        );
        let pairs = (0..rng.sample(count) as u64).map(|_| [rng.sample(&ends), rng.sample(&ends)]);
        let edges: HashSet<_> = pairs.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        let nodes = edges.iter().flatten().collect::<HashSet<_>>().len();
        let density = 2.0 * edges.len() as f64 / (nodes * nodes) as f64;
        println!(
            "{mass:4} {:8} {nodes:7} {:7} {density:8.4}",
            choice.level,
            edges.len()
        );
    }
    Ok(())
}
