//! `crm discover`.

use serde_json::json;

use crate::harness::Folder;

fn simulated(prior: &str) -> Folder {
    Folder::with(Folder::with("").output(&format!("simulate {prior} --seed 1")))
}

#[test]
fn simulated_data_give_back_their_process() {
    for (process, shape) in [("beta", "concentration"), ("gamma", "rate")] {
        let folder = simulated(&format!(
            "--process {process} --mass 50 --{shape} 5 --discount 0.5 -n 400"
        ));
        let report = folder.json("discover in.csv --ahead 1200 --plot out.svg");
        assert_eq!(
            (&report["process"], &report["observations"]),
            (&json!(process), &json!(400))
        );
        let number = |group: &str, name: &str| report[group][name].as_f64().unwrap();
        assert!((number("parameters", "discount") - 0.5).abs() < 0.03);
        assert!((number("parameters", shape) / 5.0 - 1.0).abs() < 0.3);
        // Φ(1600) − Φ(400) is close to 500 (√321 − √81) for both.
        assert!((number("forecast", "mean") / 4500.0 - 1.0).abs() < 0.08);
        assert!(
            number("forecast", "low") < number("forecast", "mean")
                && number("forecast", "mean") < number("forecast", "high")
        );
        assert!(folder.plot_texts("out.svg").contains(&"forecast".into()));
    }
}

#[test]
fn a_no_break_space_makes_no_other_name() {
    let rows = "plot 1,red oak\nplot\u{a0}1,elm\nplot 2,red\u{202f}oak\nplot 3,ash\n";
    let report = Folder::with(format!("site,species\n{rows}")).json("discover in.csv --ahead 5");
    assert_eq!(
        (&report["observations"], &report["features"]),
        (&json!(3), &json!(3))
    );
}

#[test]
fn counts_repeated_rows_and_column_order_all_mean_the_same() {
    let report = |file: &str| Folder::with(file).json("discover in.csv --ahead 5 --process gamma");
    let expected = report("observation,feature,count\na,owl,2\na,NA,1\nb,owl,1\nc,jay,0\n");
    assert_eq!(
        (&expected["observations"], &expected["features"]),
        (&json!(3), &json!(2))
    );
    assert_eq!(
        report("site,species\na,owl\nb,owl\na,NA\nc,\na,owl\n"),
        expected
    );
    assert_eq!(
        report("Count;Feature;Observation\n2;owl;a\n1;NA;a\n1;owl;b\n;;c\n"),
        expected
    );
}

#[test]
fn skipped_numbers_count_only_if_they_could_be_empty_observations() {
    let observations = |folder: &Folder, flags| {
        folder.json(&format!("discover in.csv --ahead 9 {flags}"))["observations"]
            .as_u64()
            .unwrap()
    };
    let sparse = simulated("--process beta --mass 1 --concentration 50 -n 500");
    assert!((490..=500).contains(&observations(&sparse, "")));
    assert_eq!(observations(&sparse, "-n 600"), 600);
    let with_points = sparse
        .read("in.csv")
        .replace(',', ".0,")
        .replacen(".0", "", 2);
    assert_eq!(
        observations(&Folder::with(with_points), ""),
        observations(&sparse, "")
    );

    let rows = (0..60)
        .filter(|id| id % 3 != 2)
        .flat_map(|id| (0..9).map(move |k| format!("{id},w{}\n", id * k)));
    assert_eq!(
        observations(&Folder::with(rows.collect::<String>()), ""),
        40
    );
}

#[test]
fn bad_flags_and_files_are_named() {
    let folder = Folder::with("observation,feature\na,x\nb,y\n");
    for (flags, named) in [
        ("--ahead -1", "--ahead"),
        ("--ahead 1 -n 1", "--observations"),
        ("--ahead 1 --columns 1", "--columns"),
    ] {
        folder.assert_fails(&format!("discover in.csv {flags}"), 2, &[named]);
    }
    for (rows, parts) in [
        ("a,x,1\nb,y,-2\n", &["line 3", "column 3", "-2"][..]),
        ("a,x,1\nb,y,0.5\n", &["line 3", "0.5"]),
        ("a,x,1\n,y,1\n", &["line 3", "column 1"]),
        ("a,x,0\n", &["no feature"]),
    ] {
        Folder::with(format!("observation,feature,count\n{rows}")).assert_fails(
            "discover in.csv --ahead 1",
            1,
            parts,
        );
    }
}
