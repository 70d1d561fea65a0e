//! A state that loads can be stepped, and gives no NaN.
#![no_main]

use std::io::Cursor;

use crm_cli_fuzz::envelope::{self, Format};
use crm_cli_fuzz::watch::{Marks, Watch};
use delta_mix::{Filter, Tracker};

const FORMAT: Format = Format {
    name: "crm-state",
    noun: "state file",
    version: 2,
};
const MARKS: Marks = Marks {
    time: Some("t"),
    seconds: None,
    label: None,
    passed_over: 1,
};
const VALUES: [f64; 5] = [1.0, 0.0, f64::NAN, 7.0, 1.0];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = envelope::read::<serde_json::Value>(Cursor::new(data), FORMAT);
    if let Ok(mut watch) = serde_json::from_slice::<Watch>(data) {
        for value in VALUES.repeat(4) {
            for alert in watch.step(MARKS, &[value]).unwrap_or_default() {
                assert!(alert.index <= alert.detected_at);
                watch.time_of(alert.index);
            }
        }
    }
    if let Ok(mut tracker) = serde_json::from_slice::<Tracker>(data) {
        for value in VALUES.repeat(4) {
            let _ = (
                tracker.step(value),
                tracker.forecast(),
                tracker.run_length(),
            );
        }
    }
    if let Ok(mut filter) = serde_json::from_slice::<Filter>(data) {
        for value in VALUES {
            if filter.step(value).is_ok() {
                let outputs = [filter.estimate(), filter.sd(), filter.ln_predictive()];
                assert!(!outputs.into_iter().flatten().any(f64::is_nan));
                assert!(!filter.run_length().is_nan());
            }
        }
    }
});
