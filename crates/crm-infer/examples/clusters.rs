//! Finds the kinds of customer in made-up till records, and flags a purchase that fits none.

use crm_infer::Error;
use crm_infer::mixture::GaussianMixture;
use crm_infer::nalgebra::{DMatrix, dmatrix};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

fn main() -> Result<(), Error> {
    // The mean and standard deviation of the hour, the cents spent and the minutes in the shop.
    let commuter = [(8.0, 0.7), (600.0, 150.0), (3.0, 0.8)];
    let lunch = [(12.5, 0.8), (1400.0, 300.0), (8.0, 2.0)];
    let weekly = [(16.0, 2.0), (9500.0, 2200.0), (35.0, 8.0)];
    let kinds = [commuter, commuter, commuter, lunch, lunch, weekly];
    let mut rng = StdRng::seed_from_u64(1);
    let data = DMatrix::from_fn(60_000, 3, |row, column| {
        let (mean, sd) = kinds[row % kinds.len()][column];
        mean + sd * rng.sample::<f64, _>(StandardNormal)
    });

    let fit = GaussianMixture::default().fit(&data)?;
    println!(
        "{:?}, with {} sticks and a truncation error of {:.1e}",
        fit.stop(),
        fit.level(),
        fit.truncation_error()
    );
    for (label, cluster) in fit.clusters().iter().enumerate() {
        let (share, mean) = (100.0 * cluster.weight, &cluster.mean);
        println!(
            "{label}: {share:.0}% come at {:.1} h, spend {:.0} and stay {:.0} min",
            mean[0], mean[1], mean[2]
        );
    }

    // The second purchase has no time in the shop, and the third is odd.
    let today = dmatrix![8.2, 550.0, 2.5; 12.1, 1500.0, f64::NAN; 8.0, 30_000.0, 2.0];
    for prediction in fit.predict(&today)?.into_iter().flatten() {
        println!("{prediction:.3?}");
    }
    Ok(())
}
