//! Watches a service's errors per minute. It flags each minute that is far above its forecast, and
//! says when the usual rate itself has moved.

use delta_mix::family::Poisson;
use delta_mix::{Error, Filter};

const MISSING: f64 = f64::NAN;
/// A bad release goes out at minute 30, and is rolled back at minute 45.
#[rustfmt::skip]
const ERRORS: [f64; 60] = [
    3., 5., 2., 4., 4., 1., 3., 6., 2., 3., 4., 2., 5., 3., MISSING,
    MISSING, 2., 4., 3., 5., 1., 3., 4., 2., 3., 5., 4., 2., 3., 4.,
    15., 18., 13., 21., 16., 14., 19., 17., 15., 20., 16., 13., 18., 17., 15.,
    4., 2., 3., 5., 3., 2., 4., 1., 3., 4., 2., 5., 3., 3., 4.,
];

fn main() -> Result<(), Error> {
    let mut filter = Filter::adaptive(Poisson::new());
    let mut has_moved = false;
    for (minute, errors) in ERRORS.into_iter().enumerate() {
        if minute > 0 {
            let high = filter.forecast(0.98)?.high;
            if errors > high {
                println!("minute {minute}: {errors} errors, where at most {high} were expected");
            }
        }
        filter.step(errors)?;
        let had_moved = std::mem::replace(&mut has_moved, filter.change_probability(5) > 0.95);
        if has_moved
            && !had_moved
            && let (Some(rate), Some(sd)) = (filter.estimate(), filter.sd())
        {
            let minutes = filter.run_length();
            println!(
                "minute {minute}: the rate is now {rate:.1} ± {sd:.1}, for the last {minutes:.0} min"
            );
        }
    }
    Ok(())
}
