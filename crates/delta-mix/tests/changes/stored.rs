//! Storing an online detector.

use delta_mix::changes::OnlineDetector;
use serde_json::{Value, json};

use crate::series::{bump, feed, noisy};

fn after(values: &[f64]) -> OnlineDetector {
    let mut detector = OnlineDetector::new();
    feed(&mut detector, values);
    detector
}

fn to_json(detector: &OnlineDetector) -> String {
    serde_json::to_string(detector).unwrap()
}

#[test]
fn a_run_resumed_at_every_step_is_the_same_run() {
    let mut values = bump(1);
    (values[0], values[50], values[101], values[150]) = (f64::NAN, 1e300, f64::NAN, f64::MIN);
    let (mut whole, mut resumed) = (OnlineDetector::new(), OnlineDetector::new());
    let mut found = 0;
    for value in values {
        resumed = serde_json::from_str(&to_json(&resumed)).unwrap();
        let change = whole.step(value).unwrap();
        assert_eq!(resumed.step(value).unwrap(), change);
        found += usize::from(change.is_some());
    }
    assert_eq!(found, 2);
    assert_eq!(to_json(&resumed), to_json(&whole));
}

#[test]
fn the_state_does_not_grow() {
    let size = |length| to_json(&after(&noisy(2, length, |_| 0.0))).len();
    assert!(size(50_000) < size(300) + 1000);
}

/// The file was stored by the first release, after 30 values near 0 and 21 near 10, one missing.
#[test]
fn a_state_from_the_first_release_still_opens() {
    let mut detector: OnlineDetector = serde_json::from_str(include_str!("detector.json")).unwrap();
    assert_eq!(detector.steps(), 51);
    let changes = feed(&mut detector, &noisy(3, 40, |row| [10.0, 20.0][row / 20]));
    assert_eq!(
        changes
            .iter()
            .map(|change| change.index)
            .collect::<Vec<_>>(),
        [71]
    );
}

#[test]
fn a_damaged_state_is_refused() {
    let sound = serde_json::to_value(after(&bump(4))).unwrap();
    for (place, damage, message) in [
        ("/sensitivity", json!(-1.0), "sensitivity is -1.0"),
        ("/family", json!("poisson"), "other settings"),
        ("/window/5/0", json!(0), "out of order"),
        ("/window/255/0", json!(300), "cannot have seen"),
        ("/last_alarm", json!(301), "future"),
        ("/last_change/index", json!(299), "future"),
    ] {
        let mut state: Value = sound.clone();
        *state.pointer_mut(place).unwrap() = damage;
        let error = serde_json::from_value::<OnlineDetector>(state).unwrap_err();
        assert!(error.to_string().contains(message), "{place}: {error}");
    }
}
