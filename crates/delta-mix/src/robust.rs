//! Statistics that a few wild values cannot move.

/// The value that has `share` of the others below it, or 0 if there are none. Reorders `values`.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    *values
        .select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp)
        .1
}

pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// At most `most` of the numbers below `count`, in order, spread evenly but in step with no season.
pub fn spread_out(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let taken = count.min(most);
    let stride = count as f64 / taken.max(1) as f64;
    (0..taken).map(move |i| {
        ((i as f64 + (0.618_033_988_75 * i as f64).fract() * (1.0 - 1.0 / stride)) * stride)
            as usize
    })
}
