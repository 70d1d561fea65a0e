//! The ways of stepping many values agree with single steps.

use delta_mix::{Bank, Error, FamilyKind, FilterKind, Settings};

use crate::{after, assert_close, every_kind, json, knowing, own_stream, values_of};

#[test]
fn a_bank_equals_single_filters_to_the_bit() {
    const STREAMS: usize = 37;
    for blank in every_kind().filter(|settings| settings.filter != FilterKind::Exact) {
        for nodes in [1, 4, 6] {
            let settings = Settings {
                nodes: Some(nodes),
                ..blank.clone()
            };
            let mut streams: Vec<_> = (0..STREAMS as u64)
                .map(|seed| values_of(&own_stream(blank.family, 0.05, 80, seed)))
                .collect();
            streams[1][..7].fill(f64::NAN);
            streams[2][..30].fill(1.0);
            streams[36][40] = f64::NAN;
            if blank.family != FamilyKind::Bernoulli {
                streams[3][1] = 1e300;
            }
            let mut bank = Bank::new(&settings.build().unwrap(), STREAMS).unwrap();
            for time in 0..80 {
                bank.step(
                    &streams
                        .iter()
                        .map(|values| values[time])
                        .collect::<Vec<_>>(),
                )
                .unwrap();
            }
            let outputs: Vec<_> = bank.estimates().zip(bank.ln_predictives()).collect();
            for (index, values) in streams.iter().enumerate() {
                let single = after(&settings, values);
                assert_eq!(json(&bank.filter(index).unwrap()), json(&single));
                assert_eq!(outputs[index], (single.estimate(), single.ln_predictive()));
            }
            assert!(bank.filter(STREAMS).is_none());
        }
    }
}

#[test]
fn threads_change_nothing() {
    let values = values_of(&own_stream(FamilyKind::Gaussian, 0.05, 3100, 1));
    let mut serial = Bank::new(&Settings::default().build().unwrap(), 3001).unwrap();
    let mut parallel = serial.clone();
    for row in values.windows(3001).take(20) {
        serial.step(row).unwrap();
        parallel.par_step(row).unwrap();
    }
    assert!(serial.estimates().eq(parallel.estimates()));
}

#[test]
fn a_bank_refuses_what_it_cannot_take() {
    let counts = Settings {
        family: FamilyKind::Poisson,
        ..Settings::default()
    };
    let mut bank = Bank::new(&counts.build().unwrap(), 2).unwrap();
    assert!(matches!(
        bank.step(&[1.0]),
        Err(Error::Length {
            found: 1,
            expected: 2,
            ..
        })
    ));
    assert!(matches!(
        bank.step(&[1.0, 1.5]),
        Err(Error::Value { value: 1.5, .. })
    ));
    assert_eq!(
        json(&bank.filter(0).unwrap()),
        json(&counts.build().unwrap())
    );
    assert!(Bank::new(&counts.build().unwrap(), usize::MAX).is_err());
    let exact = Settings {
        filter: FilterKind::Exact,
        ..counts
    };
    assert!(matches!(
        Bank::new(&exact.build().unwrap(), 2),
        Err(Error::NotApplicable { .. })
    ));
}

#[test]
fn a_slice_gives_what_single_steps_give() {
    for &family in FamilyKind::ALL {
        let mut values = values_of(&own_stream(family, 0.02, 3000, 2));
        values[1100] = f64::NAN;
        if family != FamilyKind::Bernoulli {
            (values[1600], values[2100]) = (500.0, 1e300);
        }
        for nodes in [1, 2, 3, 4, 7, 13] {
            let known = knowing(family, 0.02);
            let settings = Settings {
                filter: FilterKind::Fixed,
                nodes: Some(nodes),
                start: known.prior_mean,
                prior_mean: None,
                prior_sd: None,
                ..known
            };
            let (mut stepped, mut sliced) = (settings.build().unwrap(), settings.build().unwrap());
            for values in values.chunks(1000) {
                let mut estimates = [0.0; 1000];
                let ln_likelihood = sliced.run(values, &mut estimates).unwrap();
                let mut sum = 0.0;
                for (&value, estimate) in values.iter().zip(estimates) {
                    stepped.step(value).unwrap();
                    sum += stepped.ln_predictive().unwrap_or(0.0);
                    assert_close(estimate, stepped.estimate().unwrap(), 1e-9);
                }
                assert_close(ln_likelihood, sum, 1e-11);
                assert_close(
                    sliced.ln_predictive().unwrap(),
                    stepped.ln_predictive().unwrap(),
                    1e-9,
                );
                assert_eq!(sliced.steps(), stepped.steps());
            }
        }
    }
}
