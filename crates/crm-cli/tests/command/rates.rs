use crate::harness::Folder;

const MODEL: &str = "rates --hazard 0.01 --noise 1 --prior-sd 3";

/// One rule's long-run error in [`MODEL`], in closed form.
fn error_of(rate: f64) -> f64 {
    let (stays, variance) = (0.99, 9.0);
    let r = (1.0 - rate) * stays;
    variance - 2.0 * variance * rate * stays / (1.0 - r)
        + rate / (2.0 - rate) * (1.0 + variance * (1.0 + r) / (1.0 - r))
}

#[test]
fn one_rate_minimizes_the_closed_form_and_two_do_better() {
    let folder = Folder::with("");
    let one = folder.json(MODEL);
    let rate = one["rates"][0].as_f64().unwrap();
    let error = one["mean_squared_error"].as_f64().unwrap();
    assert!((error - error_of(rate)).abs() < 1e-12);
    assert!(error < error_of(rate - 1e-4) && error < error_of(rate + 1e-4));

    let two = folder.json(&format!("{MODEL} --nodes 2 --plot out.svg"));
    let number = |name: &str| two[name].as_f64().unwrap();
    assert_eq!(two["rates"].as_array().unwrap().len(), 2);
    assert!(number("exact_mean_squared_error") < number("mean_squared_error"));
    assert!(number("mean_squared_error") < error);
    assert!(
        folder
            .plot_texts("out.svg")
            .contains(&"exact filter".into())
    );
}

#[test]
fn bad_flags_are_named() {
    let folder = Folder::with("");
    folder.assert_fails(
        "rates --hazard 2 --noise 1 --prior-sd 1",
        2,
        &["--hazard", "2"],
    );
    folder.assert_fails("rates --hazard 0.1 --noise 1", 2, &["--prior-sd"]);
    folder.assert_fails(&format!("{MODEL} --nodes 0"), 2, &["--nodes", "from 1 to"]);
}
