//! Times a sweep of the Gaussian mixture, for `scripts/compare_sklearn.py`.
//!
//! It reads rows of numbers from standard input and starts from 30 components, with moves off. It
//! prints the median seconds of an iteration, and how many components still hold data.

use std::error::Error;
use std::io;
use std::time::Instant;

use crm_infer::mixture::GaussianMixture;
use crm_infer::nalgebra::DMatrix;

fn main() -> Result<(), Box<dyn Error>> {
    let text = io::read_to_string(io::stdin())?;
    let values: Vec<f64> = text
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    let rows = text.lines().count().max(1);
    let data = DMatrix::from_row_slice(rows, values.len() / rows, &values);

    let model = GaussianMixture::default()
        .with_moves(false)
        .with_max_iterations(12)?;
    let mut ends = Vec::new();
    let fit = model.fit_observed(&data, |_| ends.push(Instant::now()))?;
    let mut times: Vec<_> = ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
    times.sort();
    let median = times
        .get(times.len() / 2)
        .ok_or("the fit needed no sweep")?;
    println!("{} {}", median.as_secs_f64(), fit.clusters().len());
    Ok(())
}
