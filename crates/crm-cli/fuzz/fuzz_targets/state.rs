//! A state that loads can be stepped, and gives no NaN.
#![no_main]

use crm_cli_fuzz::state;
use crm_cli_fuzz::watch::Watch;
use delta_mix::Filter;

const VALUES: [f64; 5] = [1.0, 0.0, f64::NAN, 7.0, 1.0];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = state::decode(data);
    // A right checksum lets the fuzzer reach what lies behind it.
    let checksum = crc32fast::hash(data);
    let head = format!(r#"{{"format":"crm-state","version":1,"crc32":{checksum},"state":"#);
    let Ok(contents) = state::decode([head.as_bytes(), data, b"}"].concat().as_slice()) else {
        return;
    };
    for (_, mut watch) in contents.streams::<Watch>().unwrap_or_default() {
        for value in VALUES.repeat(4) {
            if let Ok(Some(change)) = watch.step(Some("t"), value) {
                assert!(!change.probability.is_nan());
                watch.time_of(change.index);
            }
        }
    }
    for (_, mut filter) in contents.streams::<Filter>().unwrap_or_default() {
        for value in VALUES {
            if filter.step(value).is_ok() {
                let outputs = [filter.estimate(), filter.sd(), filter.ln_predictive()];
                assert!(!outputs.into_iter().flatten().any(f64::is_nan));
                assert!(!filter.run_length().is_nan());
            }
        }
    }
});
