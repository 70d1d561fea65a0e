//! Settings that are refused name their field.

use delta_mix::{Error, FamilyKind, Settings};

fn refusal(json: &str) -> Error {
    serde_json::from_str::<Settings>(json)
        .unwrap()
        .build()
        .unwrap_err()
}

#[test]
fn a_setting_that_does_not_apply_is_named() {
    for (json, expected) in [
        (r#"{"rates": [0.5]}"#, "rates"),
        (r#"{"filter": "exact", "start": 0}"#, "start"),
        (r#"{"filter": "exact", "nodes": 3}"#, "nodes"),
        (r#"{"filter": "fixed", "prior_sd": 1}"#, "prior_sd"),
        (
            r#"{"filter": "fixed", "nodes": 2, "rates": [0.5]}"#,
            "nodes",
        ),
        (r#"{"centre": 1}"#, "centre"),
        (r#"{"family": "poisson", "noise": 1}"#, "noise"),
    ] {
        assert!(
            matches!(refusal(json), Error::NotApplicable { name, .. } if name == expected),
            "{json}"
        );
    }
}

#[test]
fn a_setting_out_of_range_is_named() {
    for (json, expected) in [
        (r#"{"hazard": 1.5}"#, "hazard"),
        (r#"{"nodes": 0}"#, "nodes"),
        (r#"{"filter": "fixed", "nodes": 1000000000000}"#, "nodes"),
        (r#"{"noise": 0}"#, "noise"),
        (r#"{"filter": "fixed", "rates": [0.5, 0]}"#, "rates"),
        (
            r#"{"filter": "fixed", "family": "bernoulli", "start": 2}"#,
            "start",
        ),
        (
            r#"{"filter": "fixed", "family": "variance", "start": -1}"#,
            "start",
        ),
        (
            r#"{"family": "bernoulli", "prior_mean": 0.1, "prior_sd": 0.4}"#,
            "prior_sd",
        ),
    ] {
        assert!(
            matches!(refusal(json), Error::Parameter(error) if error.name == expected),
            "{json}"
        );
    }
}

#[test]
fn kinds_are_read_from_their_names() {
    for &family in FamilyKind::ALL {
        assert_eq!(family.to_string().parse(), Ok(family));
    }
    assert!(matches!(
        "normal".parse::<FamilyKind>(),
        Err(Error::UnknownName { .. })
    ));
}
