//! `crm discover`.

use serde_json::{Value, json};

use crate::harness::Folder;

/// The report on `file`, without the account of how it was read.
fn figures(file: &str, flags: &str) -> Value {
    let mut report = Folder::with(file).json(&format!("discover in.csv --ahead 5 {flags}"));
    report["read_as"].take();
    report
}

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
    let report = |file: &str| figures(file, "--process gamma");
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
    for file in [
        "species,site,count\nowl,a,2\nNA,a,1\nOwl,b,1\njay,c,0\n",
        "Abundance,observer,Site ID,species_name\n2,Al,a,owl\n1,Al,a,NA\n1,Bo,b,owl\n0,Bo,c,jay\n",
        "site,owl,NA,jay\na,2,1,0\nb,1,,0\nc,0,0,0\n",
        "species,a,b,c,Total\nowl,2,1,0,3\nNA,1,0,0,1\njay,0,0,0,0\n",
        "species,1,2,3\nowl,2,1,0\nwren,1,0,0\n",
    ] {
        assert_eq!(report(file), expected, "{file}");
    }
}

#[test]
fn a_sample_of_individuals_reads_the_same_in_each_form() {
    let expected = figures("species,count\nowl,3\njay,1\nwren,1\ntit,2\n", "");
    assert_eq!(
        (&expected["observations"], &expected["features"]),
        (&json!(7), &json!(4))
    );
    for (file, flags) in [
        ("species\nowl\njay\nowl\ntit\nwren\nowl\ntit\n", ""),
        ("count,species\n1,2\n2,1\n3,1\n", ""),
        ("j,n_j\n1,2\n2,1\n3,1\n", "--format frequencies"),
        ("3\n1\n1\n2\n", "--format counts"),
    ] {
        assert_eq!(figures(file, flags), expected, "{file}");
    }
}

#[test]
fn prose_is_paragraphs_of_words() {
    let book = "The owl saw the jay, and\nthe jay’s nest too.\n\nAn OWL flew by in 1900, or\nso the wren said.\n";
    let report = Folder::with(book).json("discover in.csv");
    assert_eq!(
        (&report["observations"], &report["features"]),
        (&json!(2), &json!(16))
    );
    assert_eq!(
        (&report["read_as"]["format"], &report["ahead"]),
        (&json!("text"), &json!(2))
    );
    assert_eq!(figures(&book.replace("\n\n", "\n"), "")["observations"], 4);
}

#[test]
fn a_file_that_could_be_read_two_ways_names_the_flag() {
    for (file, flag) in [
        ("j,n_j\n1,118\n2,74\n3,44\n", "--format"),
        ("label,value\nowl,3\njay,1\nwren,1\n", "--format"),
        (",x,y,z\np,1,0,2\nq,0,4,1\n", "--features-in"),
    ] {
        Folder::with(file).assert_fails("discover in.csv", 2, &[flag]);
    }
    let features = |flags| figures(",x,y,z\np,1,0,2\nq,0,4,1\n", flags)["features"].clone();
    assert_eq!(
        [
            features("--features-in rows"),
            features("--features-in columns")
        ],
        [2, 3]
    );
}

#[test]
fn case_tells_names_apart_only_if_asked() {
    let features =
        |flags| figures("site,species\na,Oak\nb,oak\nb,elm\n", flags)["features"].clone();
    assert_eq!([features(""), features("--keep-case")], [2, 3]);
}

#[test]
fn the_curve_passes_through_what_was_seen_and_what_is_forecast() {
    let report = simulated("--process beta --mass 10 --discount 0.5 -n 100")
        .json("discover in.csv --ahead 300");
    let curve = report["curve"].as_array().unwrap();
    let at = |count: u64| {
        curve
            .iter()
            .find(|point| point["observations"] == count)
            .unwrap()["features"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(at(100), report["features"].as_f64().unwrap());
    assert!((at(400) - at(100) - report["forecast"]["mean"].as_f64().unwrap()).abs() < 1e-9);
    assert!(
        report["total"].is_null() && (0.8..1.0).contains(&report["coverage"].as_f64().unwrap())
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
