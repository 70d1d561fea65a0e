//! Finds when a service's response time changed: first looking back, then as the values arrive.
//!
//! Run it with `cargo run -p delta-mix --example find_changes`.

use delta_mix::changes::{Detector, Error, OnlineDetector};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

/// A day of response times in milliseconds, one a minute.
fn response_times() -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(1);
    let minute = |minute: u32| {
        let level = match minute {
            // One request timed out, and later the monitor was down.
            200 => 3000.0,
            640..670 => f64::NAN,
            ..420 => 80.0,
            // A release made it slower, a leak made it worse, and a restart cured both.
            420..900 => 92.0,
            900..1200 => 92.0 + 0.2 * f64::from(minute - 900),
            1200.. => 80.0,
        };
        level + 4.0 * rng.sample::<f64, _>(StandardNormal)
    };
    (0..1440).map(minute).collect()
}

fn main() -> Result<(), Error> {
    let times = response_times();

    let found = Detector::new().detect(&times)?;
    println!("Looking back:");
    for (change, segment) in found.changes.iter().zip(&found.segments[1..]) {
        println!(
            "  minute {} ({} to {}): from {:.0} to {:.0} ms, then {:+.1} ms an hour",
            change.index,
            change.earliest,
            change.latest,
            change.before[0],
            change.after[0],
            60.0 * segment.fits[0].slope,
        );
    }
    println!("  outliers at minutes {:?}", found.outliers);

    println!("As the values arrive:");
    let mut detector = OnlineDetector::new();
    for time in times {
        if let Some(change) = detector.step(time)? {
            println!(
                "  at minute {}: a change began at minute {}",
                change.detected_at, change.index
            );
        }
    }
    Ok(())
}
