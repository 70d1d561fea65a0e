//! The filters, the bank, the error analysis and the fits, as a user sees them.

mod traces;

/// The lines of a reference table. `reference/README.md` says how they were computed.
fn table<T: serde::de::DeserializeOwned>(text: &str) -> Vec<T> {
    let rows = text.lines().map(|line| serde_json::from_str(line).unwrap());
    rows.collect()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let error = (found - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{found:?} is not {expected:?}"
    );
}
