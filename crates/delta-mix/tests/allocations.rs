//! A filter with a set number of nodes is small, and a step allocates nothing.

use delta_mix::Filter;
use delta_mix::family::Gaussian;

#[test]
fn steps_and_their_outputs_allocate_nothing() {
    let fixed = Filter::fixed(Gaussian::new(), &[0.9, 0.5, 0.2, 0.1, 0.01]).unwrap();
    for mut filter in [Filter::adaptive(Gaussian::new()), fixed] {
        let counted = allocation_counter::measure(|| {
            for step in 0..10_000 {
                filter
                    .step(f64::from(step / 100) + f64::from(step).sin())
                    .unwrap();
                assert!(filter.estimate().is_some() && filter.sd().is_some());
                assert!(filter.run_length() >= 1.0);
            }
        });
        assert_eq!(counted.count_total, 0);
    }
}

#[test]
fn the_default_filter_takes_under_a_kilobyte() {
    let counted = allocation_counter::measure(|| {
        std::hint::black_box(Box::leak(Box::new(Filter::adaptive(Gaussian::new()))));
    });
    assert!((1..1000).contains(&counted.bytes_current), "{counted:?}");
}
