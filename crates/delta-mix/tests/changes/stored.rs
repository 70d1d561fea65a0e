//! Storing an online detector.

use delta_mix::Tracker;
use delta_mix::changes::OnlineDetector;
use serde_json::{Value, json};

use crate::series::{bump, feed, noisy, rng, traffic};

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
fn the_state_stops_growing() {
    let size = |length| to_json(&after(&noisy(2, length, |_| 0.0))).len();
    assert!(size(60_000) < size(OnlineDetector::WINDOW) * 5 / 4);
}

#[test]
fn a_long_seasonal_run_resumes_exactly() {
    let series = traffic(&mut rng(1), 12_000, &[(11_500, 0.3)]);
    let (mut whole, mut resumed) = (OnlineDetector::new(), OnlineDetector::new());
    let (mut tracker, mut resumed_tracker) = (Tracker::new(), Tracker::new());
    let mut last = None;
    for (row, &value) in series.iter().enumerate() {
        if row % 1499 == 7 {
            resumed = serde_json::from_str(&to_json(&resumed)).unwrap();
            let text = serde_json::to_string(&resumed_tracker).unwrap();
            resumed_tracker = serde_json::from_str(&text).unwrap();
        }
        let time = 1800.0 * row as f64;
        let alerts = whole.observe(Some(time), &[value]).unwrap();
        assert_eq!(resumed.observe(Some(time), &[value]).unwrap(), alerts);
        last = alerts
            .last()
            .filter(|alert| alert.probability.is_some())
            .map(|alert| alert.index)
            .or(last);
        tracker.step_at(time, value).unwrap();
        resumed_tracker.step_at(time, value).unwrap();
        assert_eq!(tracker.forecast(), resumed_tracker.forecast());
    }
    assert_eq!(last, Some(11_500));
}

#[test]
fn a_state_without_its_cache_learns_the_model_again() {
    let values = noisy(5, 340, |row| if row < 320 { 0.0 } else { 6.0 });
    let mut state = serde_json::to_value(after(&values[..300])).unwrap();
    *state.pointer_mut("/columns/0/0/cache").unwrap() = Value::Null;
    let changes = feed(&mut serde_json::from_value(state).unwrap(), &values[300..]);
    assert_eq!(changes.iter().map(|c| c.index).collect::<Vec<_>>(), [320]);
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
        ("/family", json!("poisson"), "cannot have seen"),
        ("/steps", json!(299), "cannot have seen"),
        ("/columns/0/0/indices/0/1", json!(-1.0), "out of order"),
        ("/columns/0/0/times/0/2", json!(u64::MAX), "too long"),
        ("/columns/0/0/cache/0/anchor/at", json!(301), "does not fit"),
        (
            "/columns/0/0/cache/0/model/noise",
            json!([]),
            "does not fit",
        ),
        ("/last_change/index", json!(299), "future"),
    ] {
        let mut state: Value = sound.clone();
        *state.pointer_mut(place).unwrap() = damage;
        let error = serde_json::from_value::<OnlineDetector>(state).unwrap_err();
        assert!(error.to_string().contains(message), "{place}: {error}");
    }
}
