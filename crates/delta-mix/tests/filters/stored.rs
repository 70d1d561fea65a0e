//! A stored filter goes on as it would have.

use delta_mix::{Filter, Settings};
use serde_json::{Value, json as value};

use crate::{after, every_kind, json, own_stream, values_of};

#[test]
fn a_resumed_filter_is_the_same_to_the_bit() {
    for settings in every_kind() {
        let mut values = values_of(&own_stream(settings.family, 0.05, 400, 1));
        (values[0], values[57]) = (f64::NAN, f64::NAN);
        for split in [0, 1, 2, 58, 301] {
            let mut resumed: Filter =
                serde_json::from_str(&json(&after(&settings, &values[..split]))).unwrap();
            values[split..]
                .iter()
                .for_each(|&value| resumed.step(value).unwrap());
            assert_eq!(json(&resumed), json(&after(&settings, &values)));
        }
    }
}

#[test]
fn a_damaged_filter_is_refused() {
    let sound =
        serde_json::to_value(after(&Settings::default(), &[1.0, 2.0, 4.0, 3.0, 2.0])).unwrap();
    for (place, damage) in [
        ("/hazard", value!(2.0)),
        ("/filter/adaptive/nodes", value!(3)),
        ("/family/gaussian/noise", value!(-1.0)),
        ("/nodes", value!([])),
        ("/nodes/0/weight", value!(0.999)),
        ("/nodes/1/posterior/dispersion", value!(0.0)),
        ("/nodes/1/posterior/rate", value!(-1.0)),
        ("/stream/memory/age", value!(-6.0)),
        ("/stream/memory/mean", Value::Null),
    ] {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(place).unwrap() = damage;
        assert!(
            serde_json::from_value::<Filter>(damaged).is_err(),
            "{place}"
        );
    }
}

/// Add to this file when the stored form gains a field. Never change a line of it.
#[test]
fn filters_stored_by_earlier_releases_open_whole() {
    let lines = include_str!("reference/stored-filters.jsonl").lines();
    assert!(lines.clone().count() >= 5);
    for line in lines {
        let mut filter: Filter = serde_json::from_str(line).unwrap();
        assert_eq!(json(&filter), line);
        filter.step(1.0).unwrap();
        assert!(filter.estimate().is_some_and(f64::is_finite));
    }
}
